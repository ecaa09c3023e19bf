#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/fitting/descent/learner.hpp>
#include <hashcrbm/fitting/fit_report.hpp>
#include <limits>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// One setting, trained on several folds in step, so that they share one stopping point and it
/// rests on all their held-out rows.
template <Trainable Model>
class Trial {
 public:
  explicit Trial(std::vector<Learner<Model>> learners)
      : report_{.setting = learners.front().setting()}, learners_(std::move(learners)) {}

  /// Does nothing once it has stopped. The held-out rows score the epoch only if `is_scored`.
  void run_epoch(ThreadPool& pool, bool is_scored) {
    if (!running()) {
      return;
    }
    std::vector<double> losses(learners_.size());
    std::vector<std::optional<double>> scores(learners_.size());
    pool.for_each(learners_.size(), [&](std::size_t fold) {
      losses[fold] = learners_[fold].run_epoch(pool);
      scores[fold] = is_scored ? learners_[fold].model().held_out_score(pool) : std::nullopt;
    });
    ++report_.epochs_run;
    loss_ = 0;
    double score = 0;
    for (std::size_t fold = 0; fold < learners_.size(); ++fold) {
      loss_ += losses[fold] / static_cast<double>(learners_.size());
      score += scores[fold].value_or(0) / static_cast<double>(learners_.size());
    }
    const auto is_finite = [](auto& learner) { return learner.model().result().is_finite(); };
    if (!std::isfinite(loss_ + score) ||
        !std::all_of(learners_.begin(), learners_.end(), is_finite)) {
      // It diverged. An earlier epoch still counts if held-out rows have scored it.
      weights_.resize(report_.held_out_score ? weights_.size() : 0);
      stop();
    } else if (!scores.front()) {
      keep_weights();
    } else {
      record(score);
    }
  }

  [[nodiscard]] bool running() const { return !learners_.empty(); }

  /// Frees everything but the best weights.
  void stop() { learners_.clear(); }

  /// The best held-out score so far, or infinity.
  [[nodiscard]] double score() const {
    return report_.held_out_score.value_or(std::numeric_limits<double>::infinity());
  }

  /// The score it would reach by gaining twice as much again as in the second half of its epochs.
  [[nodiscard]] double extrapolated_score() const {
    return scores_.size() < min_epochs_to_extrapolate
               ? 0
               : 3 * score() - 2 * scores_[scores_.size() / 2 - 1];
  }

  [[nodiscard]] double training_loss() const { return loss_; }
  [[nodiscard]] const TrialReport& report() const { return report_; }

  /// Each fold's weights at the best epoch. None if training diverged before one was known.
  [[nodiscard]] std::vector<typename Model::Weights>& weights() { return weights_; }

 private:
  /// A gain of less than this share of the first epoch's score is not worth waiting for.
  static constexpr double min_gain = 1e-3;
  /// The least patience, in steps, since an epoch of a small data set is only a few.
  static constexpr int patience_steps = 100;
  /// Plain SGD has no averaging to smooth its score, and long plateaus.
  static constexpr int sgd_patience_steps = 3000;
  /// Before this many epochs, a setting's score says too little about where it will end.
  static constexpr std::size_t min_epochs_to_extrapolate = 4;

  void keep_weights() {
    report_.best_epoch = report_.epochs_run;
    weights_.resize(learners_.size());
    for (std::size_t fold = 0; fold < learners_.size(); ++fold) {
      weights_[fold] = learners_[fold].model().result();
    }
  }

  void record(double new_score) {
    if (new_score < score()) {
      report_.held_out_score = new_score;
      keep_weights();
    }
    scores_.push_back(score());
    if (score() < scores_[last_gain_ - 1] - min_gain * scores_.front()) {
      last_gain_ = scores_.size();
    }
    const int steps = report_.setting.descent == Descent::sgd ? sgd_patience_steps : patience_steps;
    const auto least = to_size(std::max(2, steps / learners_.front().steps_per_epoch()));
    if (scores_.size() - last_gain_ >= std::max(least, last_gain_ / 4)) {
      stop();
    }
  }

  TrialReport report_;
  std::vector<Learner<Model>> learners_;
  std::vector<typename Model::Weights> weights_;
  std::vector<double> scores_;  // The best so far, after each epoch.
  std::size_t last_gain_ = 1;   // The epoch of the last gain that was worth waiting for.
  double loss_ = 0;
};

}  // namespace hashcrbm::detail
