#pragma once

#include <concepts>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/fitting/descent/optimizer.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// An energy model in training. It owns its weights and their gradient.
///
/// - `shuffle` orders the rows for an epoch.
/// - `differentiate` computes the gradient of the mean loss of a batch, and returns that loss.
/// - `blocks` shows the weights and the gradient to the optimiser.
/// - `result` is the averaged weights, to predict with.
/// - `held_out_score` scores them on the rows that it holds out, if any. Lower is better.
template <class M>
concept Trainable =
    requires(M& model, Ids rows, std::vector<Id>& order, Random& random, ThreadPool& pool) {
      model.shuffle(order, random);
      { model.differentiate(rows, random, pool) } -> std::same_as<double>;
      { model.blocks() } -> std::convertible_to<typename Optimizer<typename M::Scalar>::Blocks>;
      { model.result() } -> std::same_as<const typename M::Weights&>;
      { model.held_out_score(pool) } -> std::same_as<std::optional<double>>;
    };

/// The plain trainer: mini-batch descent of one model under one setting, an epoch at a time. It
/// chooses nothing, not even when to stop.
template <Trainable Model>
class Learner {
 public:
  Learner(Model model, Ids rows, const Setting& setting, Random random)
      : model_(std::move(model)),
        rows_(rows.begin(), rows.end()),
        setting_(setting),
        optimizer_(setting, rows.size()),
        random_(random) {}

  /// Lets the learning rate fall in a line to 0 over this many epochs.
  void anneal_over(int epochs) { optimizer_.anneal_over(Index{epochs} * steps_per_epoch()); }

  /// Visits every row once, and returns their mean loss.
  double run_epoch(ThreadPool& pool) {
    model_.shuffle(rows_, random_);
    // Batches of equal size: a last one of a few rows would take a full step on their noise.
    const auto batches = static_cast<std::uint64_t>(steps_per_epoch());
    const auto start = [&](std::uint64_t i) { return rows_.data() + rows_.size() * i / batches; };
    double loss = 0;
    for (std::uint64_t i = 0; i < batches; ++i) {
      loss += model_.differentiate(Ids(start(i), start(i + 1)), random_, pool);
      optimizer_.step(model_.blocks(), pool);
    }
    optimizer_.settle(model_.blocks(), pool);
    return loss / static_cast<double>(batches);
  }

  [[nodiscard]] int steps_per_epoch() const {
    return static_cast<int>((std::ssize(rows_) - 1) / setting_.batch_size + 1);
  }

  [[nodiscard]] const Setting& setting() const { return setting_; }
  [[nodiscard]] Model& model() { return model_; }

 private:
  Model model_;
  std::vector<Id> rows_;
  Setting setting_;
  Optimizer<typename Model::Scalar> optimizer_;
  Random random_;
};

}  // namespace hashcrbm::detail
