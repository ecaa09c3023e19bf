#pragma once

#include <array>
#include <hashcrbm/boltzmann/series/label_layer.hpp>
#include <hashcrbm/boltzmann/training/contrast.hpp>
#include <hashcrbm/fitting/descent/learner.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// A `FactoredRBM` in training. Its loss is the contrastive one of p(v | u, y), and for a label
/// layer also −log p(y | v, u). `examples` has a row for each frame, and must outlive it.
template <Real Number>
class TrainableFactors {
 public:
  using Scalar = Number;
  using Weights = FactoredRBM<Scalar>;

  TrainableFactors(const Layers<Scalar>& examples, LabelLayer<Scalar> labels, const Weights& start,
                   const SamplingOptions& options, std::vector<Id> held_out)
      : examples_(&examples),
        labels_(std::move(labels)),
        input_rate_(options.input_rate),
        contrast_(options, Visible::gaussian, to_size(examples.front().rows())),
        held_out_(std::move(held_out)),
        current_(start),
        average_(start) {}

  static void shuffle(std::vector<Id>& rows, Random& random) { random.shuffle(rows); }

  double differentiate(Ids rows, Random& random, ThreadPool& /*pool*/) {
    for (std::size_t which = 0; which < layer::count; ++which) {
      gradient_[which].setZero(current_.units(which), current_.factors());
    }
    Layers<Scalar> states = select(rows);
    Scalar loss = labels_.add_gradient(current_, states, gradient_);

    using Chains = GibbsChains<Scalar, GatedRBM<Scalar>>;
    const GatedRBM<Scalar> rbm(current_, states[layer::past], states[layer::style]);
    const Matrix<Scalar> activations = rbm.activations();
    const auto add = [&](const Chains& chains, Scalar sign) {
      states[layer::visible] = chains.visible();
      states[layer::hidden] = chains.hidden_means();
      current_.add_gradient(states, Vector<Scalar>::Constant(std::ssize(rows), sign), gradient_);
      loss += sign * chains.free_energy().sum();
    };
    const Chains data(rbm, Visible::gaussian, activations, states[layer::visible]);
    add(data, 1);
    add(contrast_(rbm, activations, data, rows, random), -1);

    const auto count = static_cast<Scalar>(rows.size());
    for (Matrix<Scalar>& matrix : gradient_) {
      matrix /= count;
    }
    return static_cast<double>(loss / count);
  }

  std::array<ParameterBlock<Scalar>, layer::count> blocks() {
    std::array<ParameterBlock<Scalar>, layer::count> all;
    for (std::size_t which = 0; which < layer::count; ++which) {
      all[which] = {.values = entries_of(current_.weights[which]),
                    .average = entries_of(average_.weights[which]),
                    .width = to_size(current_.factors()),
                    .gradient = entries_of(gradient_[which]),
                    .rate = which == layer::past ? input_rate_ : 1};
    }
    return all;
  }

  const Weights& result() { return average_; }

  /// For each channel of the held-out frames, the squared error of its mean. A label layer's log
  /// loss is added twice, since a Gaussian unit's log loss is half its squared error.
  std::optional<double> held_out_score(ThreadPool& /*pool*/) const {
    if (held_out_.empty()) {
      return std::nullopt;
    }
    const Layers<Scalar> states = select(held_out_);
    const GatedRBM<Scalar> rbm(average_, states[layer::past], states[layer::style]);
    const Matrix<Scalar> error =
        contrast_.inference()(rbm, rbm.activations()) - states[layer::visible];
    const Matrix<Scalar> log_p = labels_.log_posterior(average_, states);
    const Scalar log_loss = -states[layer::style].leftCols(log_p.cols()).cwiseProduct(log_p).sum();
    return static_cast<double>((error.squaredNorm() + 2 * log_loss) /
                               static_cast<Scalar>(error.size()));
  }

 private:
  [[nodiscard]] Layers<Scalar> select(Ids rows) const {
    Layers<Scalar> states;
    for (const std::size_t which : {layer::visible, layer::past, layer::style}) {
      const Matrix<Scalar>& all = (*examples_)[which];
      states[which].resize(std::ssize(rows), all.cols());
      for (Index i = 0; const Id row : rows) {
        states[which].row(i++) = all.row(row);
      }
    }
    return states;
  }

  const Layers<Scalar>* examples_;
  LabelLayer<Scalar> labels_;
  double input_rate_;
  Contrast<Scalar> contrast_;
  std::vector<Id> held_out_;
  Weights current_;
  Weights average_;
  Layers<Scalar> gradient_;
};

}  // namespace hashcrbm::detail
