#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/options/setting.hpp>
#include <hashcrbm/training/trainable_rbm.hpp>
#include <utility>

namespace hashcrbm {

/// Owns a model's weights while it trains, and moves them against a gradient.
///
/// `Descent::adaptive` divides each step by the root of the gradient's running mean square, as
/// RMSProp does, with three differences.
///
/// - A whole column of the input weights shares one mean square. Rare features then take small
///   steps, which generalises better, and a step touches only the inputs that its batch has.
/// - Hidden units are centred: the step is the one for the energy −vWᵛʰ(h − ½). Otherwise Wᵛʰ
///   would spend its steps on being a second visible bias.
/// - The result is a running average of the weights, which removes the noise of the last steps.
template <Real Scalar>
class Optimizer {
 public:
  Optimizer(ConditionalRBM<Scalar> start, const Setting& setting, std::size_t training_rows)
      : setting_(setting),
        decay_(static_cast<Scalar>(setting.weight_decay / static_cast<double>(training_rows))),
        current_(std::move(start)),
        average_(current_),
        column_square_(Row::Zero(current_.bias.size())),
        bias_square_(column_square_),
        coupling_square_(Matrix<Scalar>::Zero(current_.visible(), current_.hidden())) {}

  /// The weights at which to take the next gradient.
  [[nodiscard]] const ConditionalRBM<Scalar>& current() const { return current_; }

  /// The weights to predict with, as of the last `settle`.
  [[nodiscard]] const ConditionalRBM<Scalar>& result() const { return average_; }

  /// Lets the learning rate fall in a line to 0 over this many steps.
  void anneal_over(Index steps) { fall_per_step_ = 1 / static_cast<double>(steps + 1); }

  void step(const Gradient<Scalar>& gradient, ThreadPool& pool) {
    ++steps_;
    if (setting_.descent == Descent::sgd) {
      column_rates_.setConstant(current_.bias.size(), rate());
      current_.bias -= rate() * gradient.bias;
      current_.coupling -= rate() * (gradient.coupling + decay_ * current_.coupling);
    } else {
      adapt_column_rates(gradient, pool);
      step_centred(gradient, pool);
    }
    column_rates_ *= static_cast<Scalar>(setting_.input_rate);
    pool.for_ranges(std::ssize(gradient.inputs), range, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        current_.input_weights.row(gradient.inputs[detail::to_size(i)]).array() -=
            column_rates_ * gradient.input_weights.row(i).array();
      }
    });
    unsettled_rows_ += std::ssize(gradient.inputs);
    if (unsettled_rows_ >= 4 * current_.inputs()) {
      settle(pool);
    }
  }

  /// Catches up with weight decay and averaging. Both touch every weight, so `step` puts them off
  /// until the steps since have cost several times as much.
  void settle(ThreadPool& pool) {
    const auto steps = static_cast<Scalar>(steps_ - settled_steps_);
    if (steps == 0) {
      return;
    }
    const Row kept = (-steps * decay_ * column_rates_).max(Scalar{-10}).exp();
    // The average remembers about the last sixth of all steps.
    const Scalar age = static_cast<Scalar>(settled_steps_) / static_cast<Scalar>(steps_);
    const Scalar share = setting_.descent == Descent::sgd ? 1 : 1 - std::pow(age, Scalar{6});
    pool.for_ranges(current_.inputs(), range, [&](Index begin, Index end) {
      for (Index input = begin; input < end; ++input) {
        // Adding and removing `tiny` rounds to 0 a weight that would decay into the denormals.
        auto weights = current_.input_weights.row(input).array();
        auto average = average_.input_weights.row(input).array();
        weights = (weights * kept + tiny) - tiny;
        average += share * (weights - average);
      }
    });
    average_.bias += share * (current_.bias - average_.bias);
    average_.coupling += share * (current_.coupling - average_.coupling);
    settled_steps_ = steps_;
    unsettled_rows_ = 0;
  }

 private:
  using Row = Eigen::Array<Scalar, 1, Eigen::Dynamic>;

  static constexpr Index range = 256;
  static constexpr auto tiny = static_cast<Scalar>(1e-14);

  [[nodiscard]] Scalar rate() const {
    return static_cast<Scalar>(setting_.learning_rate *
                               std::max(0.0, 1 - fall_per_step_ * static_cast<double>(steps_)));
  }

  /// Updates a running mean square: the plain mean at first, later that of recent steps.
  void observe(auto&& mean, const auto& square) const {
    mean += (square + tiny - mean) / static_cast<Scalar>(std::min<Index>(steps_, 1000));
  }

  void adapt_column_rates(const Gradient<Scalar>& gradient, ThreadPool& pool) {
    const Index inputs = std::ssize(gradient.inputs);
    sums_.setZero(inputs / range + 1, current_.bias.size());
    pool.for_ranges(inputs, range, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        sums_.row(begin / range) += gradient.input_weights.row(i).cwiseAbs2();
      }
    });
    const auto count = static_cast<Scalar>(std::max<Index>(current_.inputs(), 1));
    observe(column_square_, sums_.colwise().sum().array() / count);
    column_rates_ = rate() / column_square_.sqrt();
  }

  void step_centred(const Gradient<Scalar>& gradient, ThreadPool& pool) {
    const Scalar coupling_rate = Scalar{3} * rate();
    observe(bias_square_, gradient.bias.array().square());
    current_.bias.array() -= rate() * gradient.bias.array() / bias_square_.sqrt();
    const Index hidden = current_.hidden();
    pool.for_ranges(current_.visible(), 64, [&](Index begin, Index end) {
      Row change(hidden);
      for (Index unit = begin; unit < end; ++unit) {
        auto weights = current_.coupling.row(unit).array();
        auto square = coupling_square_.row(unit).array();
        change = gradient.coupling.row(unit).array() - gradient.bias(hidden + unit) / 2 +
                 decay_ * weights;
        observe(square, change.square());
        change *= coupling_rate * square.rsqrt();
        weights = (weights - change + tiny) - tiny;
        current_.bias(hidden + unit) += change.sum() / 2;
      }
    });
  }

  Setting setting_;
  Scalar decay_;
  double fall_per_step_ = 0;
  ConditionalRBM<Scalar> current_;
  ConditionalRBM<Scalar> average_;
  Row column_square_;
  Row bias_square_;
  Matrix<Scalar> coupling_square_;
  Row column_rates_;
  Matrix<Scalar> sums_;
  Index steps_ = 0;
  Index settled_steps_ = 0;
  Index unsettled_rows_ = 0;
};

}  // namespace hashcrbm
