#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <hashcrbm/crbm/backpropagation.hpp>
#include <hashcrbm/fitting/descent/learner.hpp>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// Small random weights that give each visible unit its frequency.
template <Real Scalar>
ConditionalRBM<Scalar> initial_rbm(Index inputs, Index hidden, std::span<const double> frequencies,
                                   Random& random, double coupling_size = 0.1) {
  auto rbm = ConditionalRBM<Scalar>::zero(inputs, std::ssize(frequencies), hidden);
  const auto draw = [&](double deviation) {
    return static_cast<Scalar>(deviation * random.centred());
  };
  for (Index input = 0; input < inputs; ++input) {
    std::generate_n(&rbm.input_weights(input, 0), hidden, [&] { return draw(0.01); });
  }
  std::generate_n(rbm.coupling.data(), rbm.coupling.size(), [&] { return draw(coupling_size); });

  for (Index label = 0; const double frequency : frequencies) {
    // Hidden units start half on, so each label gets half its row of the coupling as well.
    rbm.bias(hidden + label) = static_cast<Scalar>(std::log(frequency / (1 - frequency))) -
                               as_array(row_span(rbm.coupling, label)).sum() / 2;
    ++label;
  }
  return rbm;
}

/// What training may know of an RBM besides its weights. Either may be empty.
template <Real Scalar>
struct RBMShape {
  RowVector<Scalar> visible_means = {};  ///< μ, to centre the visible units by.
  Matrix<Scalar> connections = {};       ///< 1 where Wᵛʰ has a weight, and 0 where it must stay 0.
};

/// A conditional RBM in training under an `Objective`, with dropout on its inputs. `X` must outlive
/// it.
///
/// For adaptive descent its units are centred (Montavon and Müller 2012): the optimiser sees the
/// weights of the energy −(v − μ)Wᵛʰ(h − ½) − v·b′ − h·a′. Otherwise Wᵛʰ would spend its steps on
/// being a second bias of each layer, and a sampled gradient would be mostly that.
template <Real Number, Objective<Number> O>
class TrainableRBM {
 public:
  using Scalar = Number;
  using Weights = ConditionalRBM<Scalar>;

  TrainableRBM(const Features<Scalar>& X, O objective, Weights start, const Setting& setting,
               RBMShape<Scalar> shape = {})
      : features_(&X),
        objective_(std::move(objective)),
        setting_(setting),
        shape_(std::move(shape)),
        centre_(setting.descent == Descent::adaptive ? Scalar{0.5} : Scalar{0}),
        current_{.rbm = std::move(start), .centred_bias = {}},
        batch_(X.cols(), X.storage()) {
    shift_bias(current_.rbm.bias, current_.rbm.coupling, 1, current_.centred_bias);
    average_ = current_;
  }

  void shuffle(std::vector<Id>& rows, Random& random) { objective_.shuffle(rows, random); }

  double differentiate(Ids rows, Random& random, ThreadPool& pool) {
    batch_.clear();
    for (const Id row : rows) {
      batch_.push_back(setting_.dropout > 0 ? dropped_out(features_->row(row), random)
                                            : features_->row(row));
    }
    const Weights& rbm = uncentred(current_);
    const double loss = backpropagate_(objective_, rbm, batch_, rows, gradient_, pool);
    for (Index unit = 0; unit < rbm.visible(); ++unit) {
      as_array(row_span(gradient_.coupling, unit)) -= centre_ * gradient_.bias(rbm.hidden() + unit);
    }
    for (Index unit = 0; unit < shape_.visible_means.size(); ++unit) {
      gradient_.coupling.row(unit) -=
          shape_.visible_means(unit) * gradient_.bias.head(rbm.hidden());
    }
    if (shape_.connections.size() > 0) {
      gradient_.coupling.array() *= shape_.connections.array();
    }
    return loss;
  }

  std::array<ParameterBlock<Scalar>, 3> blocks() {
    const std::size_t units = to_size(current_.rbm.bias.size());
    return {{{.values = entries_of(current_.rbm.input_weights),
              .average = entries_of(average_.rbm.input_weights),
              .width = units,
              .gradient = entries_of(gradient_.input_weights),
              .rows = Ids(gradient_.inputs),
              .rate = setting_.input_rate},
             {.values = entries_of(current_.centred_bias),
              .average = entries_of(average_.centred_bias),
              .width = units,
              .gradient = entries_of(gradient_.bias),
              .decays = false},
             {.values = entries_of(current_.rbm.coupling),
              .average = entries_of(average_.rbm.coupling),
              .width = to_size(current_.rbm.hidden()),
              .gradient = entries_of(gradient_.coupling),
              .rate = setting_.descent == Descent::adaptive ? setting_.coupling_rate : 1.0}}};
  }

  const Weights& result() { return uncentred(average_); }

  std::optional<double> held_out_score(ThreadPool& pool) {
    return objective_.held_out_score(result(), *features_, pool);
  }

 private:
  struct Centred {
    Weights rbm;  // Its bias is stale until `uncentred` sets it.
    RowVector<Scalar> centred_bias;
  };

  /// Writes `bias`, with `sign` times what each layer's centre sends to the other added.
  void shift_bias(const RowVector<Scalar>& bias, const Matrix<Scalar>& coupling, Scalar sign,
                  RowVector<Scalar>& shifted) const {
    shifted = bias;
    for (Index unit = 0; unit < coupling.rows(); ++unit) {
      shifted(coupling.cols() + unit) += sign * centre_ * as_array(row_span(coupling, unit)).sum();
    }
    for (Index unit = 0; unit < shape_.visible_means.size(); ++unit) {
      shifted.head(coupling.cols()) += sign * shape_.visible_means(unit) * coupling.row(unit);
    }
  }

  const Weights& uncentred(Centred& weights) const {
    shift_bias(weights.centred_bias, weights.rbm.coupling, -1, weights.rbm.bias);
    return weights.rbm;
  }

  /// Hides a random share of the row, and scales up the rest to keep its expectation.
  FeatureRow<Scalar> dropped_out(FeatureRow<Scalar> row, Random& random) {
    const auto threshold = static_cast<std::uint64_t>(setting_.dropout * 0x1p16);
    const auto gain = static_cast<Scalar>(1 / (1 - setting_.dropout));
    const bool dense = batch_.is_dense();
    columns_.resize(row.size());
    values_.resize(row.size());
    std::size_t size = 0;
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < row.size(); ++i) {
      bits = i % 4 == 0 ? random.bits() : bits >> 16U;
      const bool kept = (bits & 0xFFFFU) >= threshold;
      columns_[size] = row.columns[i];
      values_[size] = row.values[i] * gain * static_cast<Scalar>(kept);
      size += static_cast<std::size_t>(kept) | static_cast<std::size_t>(dense);
    }
    return {Ids(columns_).first(size), std::span(values_).first(size)};
  }

  const Features<Scalar>* features_;
  O objective_;
  Setting setting_;
  RBMShape<Scalar> shape_;
  Scalar centre_;  // Of the hidden units.
  Centred current_;
  Centred average_;
  Backpropagation<Scalar> backpropagate_;
  Gradient<Scalar> gradient_;
  Features<Scalar> batch_;
  std::vector<Id> columns_;
  std::vector<Scalar> values_;
};

}  // namespace hashcrbm::detail
