#pragma once

#include <concepts>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/id_set.hpp>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/core/thread_pool.hpp>
#include <hashcrbm/crbm/conditional_rbm.hpp>
#include <optional>
#include <vector>

namespace hashcrbm::detail {

/// The mean gradient of a loss over a mini-batch, laid out like `ConditionalRBM`.
template <Real Scalar>
struct Gradient {
  std::vector<Id> inputs;        ///< The inputs that occur in the batch. The others' gradient is 0.
  Matrix<Scalar> input_weights;  ///< A row for each of `inputs`, then perhaps spare ones.
  RowVector<Scalar> bias;
  Matrix<Scalar> coupling;
};

/// A loss on the training rows, as a function of their activations and of the coupling.
///
/// `differentiate` is given the activations [a b] of `rows`. It overwrites each row of them with
/// the derivative of that row's loss, sets `coupling` to the sum of the derivatives by Wᵛʰ, and
/// returns the sum of the losses.
///
/// `shuffle` orders the rows for an epoch.
///
/// `held_out_score` is the validation loss on the rows of `X` that it holds out, if any.
template <class O, class Scalar>
concept Objective =
    Real<Scalar> &&
    requires(O& objective, const ConditionalRBM<Scalar>& rbm, Ids rows, Matrix<Scalar>& activations,
             Matrix<Scalar>& coupling, const Features<Scalar>& X, ThreadPool& pool,
             std::vector<Id>& order, Random& random) {
      objective.shuffle(order, random);
      { objective.differentiate(rbm, rows, activations, coupling, pool) } -> std::same_as<double>;
      { objective.held_out_score(rbm, X, pool) } -> std::same_as<std::optional<double>>;
    };

/// Takes a batch forward to its activations, and an objective's derivatives back to the weights.
template <Real Scalar>
class Backpropagation {
 public:
  /// Returns the mean loss of `rows`, whose inputs are `batch`, and writes its gradient.
  template <Objective<Scalar> O>
  double operator()(O& objective, const ConditionalRBM<Scalar>& rbm, const Features<Scalar>& batch,
                    Ids rows, Gradient<Scalar>& gradient, ThreadPool& pool) {
    activations_ = rbm.bias.replicate(batch.rows(), 1);
    pool.for_ranges(batch.rows(), batch.is_dense() ? 64 : 16, [&](Index begin, Index end) {
      add_product(batch, rbm.input_weights, activations_, begin, end);
    });
    const double loss = objective.differentiate(rbm, rows, activations_, gradient.coupling, pool);

    const auto count = static_cast<Scalar>(batch.rows());
    Matrix<Scalar>& delta = activations_;
    delta /= count;
    gradient.coupling /= count;
    gradient.bias.setZero(delta.cols());
    for (Index row = 0; row < delta.rows(); ++row) {
      gradient.bias += delta.row(row);
    }
    if (batch.is_dense()) {
      dense_input_gradient(batch, delta, gradient, pool);
    } else {
      sparse_input_gradient(batch, delta, gradient, pool);
    }
    return loss / static_cast<double>(count);
  }

 private:
  static void dense_input_gradient(const Features<Scalar>& batch, const Matrix<Scalar>& delta,
                                   Gradient<Scalar>& gradient, ThreadPool& pool) {
    gradient.inputs = first_ids(to_size(batch.cols()));
    gradient.input_weights.resize(batch.cols(), delta.cols());
    pool.for_ranges(batch.cols(), 192, [&](Index begin, Index end) {
      gradient.input_weights.middleRows(begin, end - begin).noalias() =
          as_matrix(batch).middleCols(begin, end - begin).transpose() * delta;
    });
  }

  /// Costs in proportion to the batch's entries, however many features there are.
  void sparse_input_gradient(const Features<Scalar>& batch, const Matrix<Scalar>& delta,
                             Gradient<Scalar>& gradient, ThreadPool& pool) {
    occurring_.clear();
    for (Index row = 0; row < batch.rows(); ++row) {
      occurring_.insert(batch.row(row).columns);
    }
    const Ids inputs = occurring_.sorted();
    gradient.inputs.assign(inputs.begin(), inputs.end());
    position_.resize(to_size(batch.cols()));
    for (Id i = 0; i < inputs.size(); ++i) {
      position_[inputs[i]] = i;
    }
    const auto count = static_cast<Index>(inputs.size());
    const Features<Scalar> by_input =
        batch.transposed(count, [&](Id column) { return position_[column]; });
    if (gradient.input_weights.rows() < count) {
      gradient.input_weights.resize(count + count / 4, delta.cols());
    }
    pool.for_ranges(count, 128, [&](Index begin, Index end) {
      gradient.input_weights.middleRows(begin, end - begin).setZero();
      add_product(by_input, delta, gradient.input_weights, begin, end);
    });
  }

  Matrix<Scalar> activations_;
  IdSet occurring_;
  std::vector<Id> position_;
};

}  // namespace hashcrbm::detail
