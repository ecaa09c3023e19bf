#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/descent/learner.hpp>
#include <hashcrbm/report/fit_report.hpp>
#include <hashcrbm/report/progress.hpp>
#include <limits>
#include <utility>
#include <vector>

namespace hashcrbm {

/// One setting, trained on several folds in step, so that they share one stopping point and it
/// rests on all their held-out rows.
template <Real Scalar, Objective<Scalar> O>
class Trial {
 public:
  explicit Trial(std::vector<Learner<Scalar, O>> learners)
      : report_{.setting = learners.front().setting()}, learners_(std::move(learners)) {}

  void run_epoch(ThreadPool& pool) {
    std::vector<double> losses(learners_.size());
    std::vector<std::optional<double>> scores(learners_.size());
    pool.for_each(learners_.size(), [&](std::size_t fold) {
      losses[fold] = learners_[fold].run_epoch(pool);
      scores[fold] = learners_[fold].held_out_score(pool);
    });
    ++report_.epochs_run;
    loss_ = 0;
    double score = 0;
    for (std::size_t fold = 0; fold < learners_.size(); ++fold) {
      loss_ += losses[fold] / static_cast<double>(learners_.size());
      score += scores[fold].value_or(0) / static_cast<double>(learners_.size());
    }
    const auto is_finite = [](const auto& learner) { return learner.result().is_finite(); };
    if (!std::isfinite(loss_ + score) || !std::ranges::all_of(learners_, is_finite)) {
      // It diverged. An earlier epoch still counts if held-out rows have vouched for it.
      weights_.resize(report_.held_out_score ? weights_.size() : 0);
      stop();
    } else if (!scores.front()) {
      keep_weights();
    } else {
      judge(score);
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
  [[nodiscard]] double promise() const {
    constexpr std::size_t epochs_to_tell = 4;
    return scores_.size() < epochs_to_tell ? 0 : 3 * score() - 2 * scores_[scores_.size() / 2 - 1];
  }

  [[nodiscard]] double training_loss() const { return loss_; }
  [[nodiscard]] const TrialReport& report() const { return report_; }

  /// Each fold's weights at the best epoch. None if training diverged before one was known.
  [[nodiscard]] std::vector<ConditionalRBM<Scalar>>& weights() { return weights_; }

 private:
  void keep_weights() {
    report_.best_epoch = report_.epochs_run;
    weights_.resize(learners_.size());
    for (std::size_t fold = 0; fold < learners_.size(); ++fold) {
      weights_[fold] = learners_[fold].result();
    }
  }

  void judge(double new_score) {
    if (new_score < score()) {
      report_.held_out_score = new_score;
      keep_weights();
    }
    scores_.push_back(score());
    // A score that creeps towards 0, or towards anything else, is not worth waiting for.
    if (score() < scores_[last_gain_ - 1] - 1e-3 * scores_.front()) {
      last_gain_ = scores_.size();
    }
    // Patience is at least 100 steps, since an epoch of a small data set is only a few.
    // Plain SGD has no averaging to smooth its score, and long plateaus.
    const int steps = report_.setting.descent == Descent::sgd ? 3000 : 100;
    const auto least = detail::to_size(std::max(2, steps / learners_.front().steps_per_epoch()));
    if (scores_.size() - last_gain_ >= std::max(least, last_gain_ / 4)) {
      stop();
    }
  }

  TrialReport report_;
  std::vector<Learner<Scalar, O>> learners_;
  std::vector<ConditionalRBM<Scalar>> weights_;
  std::vector<double> scores_;  // The best so far, after each epoch.
  std::size_t last_gain_ = 1;   // The epoch of the last gain that was worth waiting for.
  double loss_ = 0;
};

/// Trains `trials` side by side, an epoch at a time, and stops each once it no longer improves or
/// no longer promises to catch the leader. Returns the leader's position.
template <Real Scalar, Objective<Scalar> O>
std::size_t race(std::vector<Trial<Scalar, O>>& trials, int max_epochs, ThreadPool& pool,
                 detail::ProgressTracker& progress) {
  using Entry = Trial<Scalar, O>;
  const auto leader = [&]() -> Entry& {
    return *std::ranges::min_element(trials, {}, &Entry::score);
  };
  for (int done = 0; done < max_epochs && std::ranges::any_of(trials, &Entry::running); ++done) {
    pool.for_each(trials.size(), [&](std::size_t i) {
      if (trials[i].running()) {
        trials[i].run_epoch(pool);
      }
    });
    for (Entry& trial : trials) {
      if (trial.promise() > leader().score()) {
        trial.stop();
      }
    }
    const double epochs = done + 1.0;
    const double guess = leader().report().held_out_score ? epochs / (epochs + 8) : 0;
    const bool over = std::ranges::none_of(trials, &Entry::running);
    progress.epoch(over ? 1 : std::max(guess, epochs / max_epochs), leader().training_loss(),
                   leader().report().held_out_score);
  }
  std::ranges::for_each(trials, &Entry::stop);
  detail::require(!leader().weights().empty(),
                  "training diverged: lower the learning rate, or scale the features");
  return detail::to_size(&leader() - trials.data());
}

}  // namespace hashcrbm
