#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <hashcrbm/core/archive.hpp>

namespace hashcrbm::detail {

/// The layers that a factor can join, as positions in `Layers`.
namespace layer {
inline constexpr std::size_t visible = 0;
inline constexpr std::size_t hidden = 1;
inline constexpr std::size_t past = 2;
inline constexpr std::size_t style = 3;
inline constexpr std::size_t count = 4;
}  // namespace layer

/// A matrix for each layer.
template <Real Scalar>
using Layers = std::array<Matrix<Scalar>, layer::count>;

/// The parameters of a factored conditional RBM: Gaussian units v and binary ones h, given the past
/// u and a style y. A layer's state x puts the load (xW)f on factor f, and a factor's energy is the
/// product of its loads:
///
///     E = ‖v‖²/2 − Σf (vWᵛ)f (hWʰ)f (uWᵘ)f (yWʸ)f
///
/// The factors are in equal groups. The first lacks v, the second h and the third u: the three-way
/// factors of Taylor and Hinton (2009). A layer's load is 1 on a factor that lacks it. A fourth
/// group, if there is one, has all four layers (Mocanu et al. 2015). u and y each end in a constant
/// 1, so the factors hold the biases too.
template <Real Scalar>
struct FactoredRBM {
  Layers<Scalar> weights;  ///< Units × factors. 0 where a factor lacks the layer.
  std::int32_t group_size = 0;

  [[nodiscard]] Index units(std::size_t which) const { return weights[which].rows(); }
  [[nodiscard]] Index factors() const { return weights.front().cols(); }

  /// The columns, of a matrix with one for each factor, of the factors that lack a layer.
  [[nodiscard]] auto lacking(std::size_t which, Matrix<Scalar>& by_factor) const {
    return by_factor.middleCols(static_cast<Index>(which) * group_size,
                                which == layer::style ? 0 : group_size);
  }

  /// The load of each row of `states` on each factor.
  [[nodiscard]] Matrix<Scalar> loads(std::size_t which, const Matrix<Scalar>& states) const {
    Matrix<Scalar> result = states * weights[which];
    lacking(which, result).setOnes();
    return result;
  }

  /// Adds Σᵢ sharesᵢ ∂E/∂W over the rows i of `states`. With h at its means given the rest, that is
  /// also the gradient of the free energy.
  void add_gradient(const Layers<Scalar>& states, const Vector<Scalar>& shares,
                    Layers<Scalar>& gradient) const {
    Layers<Scalar> all;
    for (std::size_t which = 0; which < layer::count; ++which) {
      all[which] = loads(which, states[which]);
    }
    for (std::size_t which = 0; which < layer::count; ++which) {
      Matrix<Scalar> others = shares.replicate(1, factors());
      for (std::size_t other = 1; other < layer::count; ++other) {
        others.array() *= all[(which + other) % layer::count].array();
      }
      lacking(which, others).setZero();
      gradient[which].noalias() -= states[which].transpose() * others;
    }
  }

  [[nodiscard]] bool is_finite() const {
    Scalar sum = 0;
    for (const Matrix<Scalar>& matrix : weights) {
      sum += matrix.sum();
    }
    return std::isfinite(sum);
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.group_size);
    for (auto& matrix : self.weights) {
      archive(matrix);
      archive.require(self.group_size > 0 && matrix.cols() == self.factors() &&
                          self.factors() >= Index{3} * self.group_size,
                      "the factors' shapes disagree");
    }
  }
};

/// A `FactoredRBM` given a batch of pasts and styles: for each row an RBM with biases [a b] and a
/// coupling Wᵛ diag(g) Wʰᵀ of its own, where the gates g are the product of those two layers'
/// loads. `factored` must outlive it.
template <Real Scalar>
class GatedRBM {
 public:
  GatedRBM(const FactoredRBM<Scalar>& factored, const Matrix<Scalar>& past,
           const Matrix<Scalar>& styles)
      : factored_(&factored),
        gates_(
            factored.loads(layer::past, past).cwiseProduct(factored.loads(layer::style, styles))) {}

  [[nodiscard]] Index visible() const { return factored_->units(layer::visible); }
  [[nodiscard]] Index hidden() const { return factored_->units(layer::hidden); }

  /// [a b] for each row. The bias of h comes from the factors that lack v, and vice versa.
  [[nodiscard]] Matrix<Scalar> activations() const {
    const Index size = factored_->group_size;
    const Layers<Scalar>& weights = factored_->weights;
    Matrix<Scalar> both(gates_.rows(), hidden() + visible());
    both << gates_.leftCols(size) * weights[layer::hidden].leftCols(size).transpose(),
        gates_.middleCols(size, size) * weights[layer::visible].middleCols(size, size).transpose();
    return both;
  }

  void add_hidden_input(const Matrix<Scalar>& v, Matrix<Scalar>& field) const {
    send(layer::visible, v, layer::hidden, field);
  }

  void add_visible_input(const Matrix<Scalar>& h, Matrix<Scalar>& field) const {
    send(layer::hidden, h, layer::visible, field);
  }

 private:
  /// Only the groups after the first two have both layers.
  void send(std::size_t from, const Matrix<Scalar>& states, std::size_t to,
            Matrix<Scalar>& field) const {
    const Index shared = factored_->factors() - Index{2} * factored_->group_size;
    Matrix<Scalar> loads = states * factored_->weights[from].rightCols(shared);
    loads.array() *= gates_.rightCols(shared).array();
    field.noalias() += loads * factored_->weights[to].rightCols(shared).transpose();
  }

  const FactoredRBM<Scalar>* factored_;
  Matrix<Scalar> gates_;
};

}  // namespace hashcrbm::detail
