#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/descent/optimizer.hpp>
#include <utility>
#include <vector>

namespace hashcrbm {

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
    rbm.visible_bias()(label) = static_cast<Scalar>(std::log(frequency / (1 - frequency))) -
                                rbm.coupling.row(label).sum() / 2;
    ++label;
  }
  return rbm;
}

/// Mini-batch descent of one objective, an epoch at a time. `X` must outlive it.
template <Real Scalar, Objective<Scalar> O>
class Learner {
 public:
  Learner(const Features<Scalar>& X, Ids rows, O objective, ConditionalRBM<Scalar> start,
          const Setting& setting, Random random)
      : features_(&X),
        rows_(rows.begin(), rows.end()),
        objective_(std::move(objective)),
        setting_(setting),
        optimizer_(std::move(start), setting, rows.size()),
        random_(random),
        batch_(X.cols(), X.storage()) {}

  /// Lets the learning rate fall in a line to 0 over this many epochs.
  void anneal_over(int epochs) { optimizer_.anneal_over(Index{epochs} * steps_per_epoch()); }

  /// Visits every row once, and returns their mean loss.
  double run_epoch(ThreadPool& pool) {
    objective_.shuffle(rows_, random_);
    // Batches of equal size: a last one of a few rows would take a full step on their noise.
    const std::size_t count = rows_.size();
    const std::size_t batches = detail::to_size(steps_per_epoch());
    double loss = 0;
    for (std::size_t i = 0; i < batches; ++i) {
      const Ids rows(rows_.data() + count * i / batches, rows_.data() + count * (i + 1) / batches);
      draw_batch(rows);
      loss += backpropagate_(objective_, optimizer_.current(), batch_, rows, gradient_, pool);
      optimizer_.step(gradient_, pool);
    }
    optimizer_.settle(pool);
    return loss / static_cast<double>(batches);
  }

  std::optional<double> held_out_score(ThreadPool& pool) {
    return objective_.held_out_score(result(), *features_, pool);
  }

  [[nodiscard]] int steps_per_epoch() const {
    return static_cast<int>((std::ssize(rows_) - 1) / setting_.batch_size + 1);
  }

  [[nodiscard]] const Setting& setting() const { return setting_; }
  [[nodiscard]] const ConditionalRBM<Scalar>& result() const { return optimizer_.result(); }

 private:
  void draw_batch(Ids rows) {
    batch_.clear();
    for (const Id row : rows) {
      batch_.push_back(setting_.dropout > 0 ? dropped_out(features_->row(row))
                                            : features_->row(row));
    }
  }

  /// Hides a random share of the row, and scales up the rest to keep its expectation.
  FeatureRow<Scalar> dropped_out(FeatureRow<Scalar> row) {
    const auto threshold = static_cast<std::uint64_t>(setting_.dropout * 0x1p16);
    const auto gain = static_cast<Scalar>(1 / (1 - setting_.dropout));
    const bool dense = batch_.is_dense();
    columns_.resize(row.size());
    values_.resize(row.size());
    std::size_t size = 0;
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < row.size(); ++i) {
      bits = i % 4 == 0 ? random_.bits() : bits >> 16U;
      const bool kept = (bits & 0xFFFFU) >= threshold;
      columns_[size] = row.columns[i];
      values_[size] = row.values[i] * gain * static_cast<Scalar>(kept);
      size += static_cast<std::size_t>(kept) | static_cast<std::size_t>(dense);
    }
    return {Ids(columns_).first(size), std::span(values_).first(size)};
  }

  const Features<Scalar>* features_;
  std::vector<Id> rows_;
  O objective_;
  Setting setting_;
  Optimizer<Scalar> optimizer_;
  Random random_;
  Backpropagation<Scalar> backpropagate_;
  Gradient<Scalar> gradient_;
  Features<Scalar> batch_;
  std::vector<Id> columns_;
  std::vector<Scalar> values_;
};

}  // namespace hashcrbm
