#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/options/setting.hpp>
#include <hashcrbm/report/held_out.hpp>
#include <optional>
#include <tuple>
#include <vector>

namespace hashcrbm {

/// How one setting fared.
struct TrialReport {
  Setting setting;
  std::int32_t epochs_run = 0;
  std::int32_t best_epoch = 0;  ///< The stopping point.
  /// The Brier score at the best epoch: the mean squared error of the held-out rows' label
  /// probabilities. Empty if no rows were held out, or if training diverged at once.
  std::optional<double> held_out_score = std::nullopt;
  double weight = 0;  ///< Its share of the RBMs' posterior. 0 if it was not chosen.

  static void fields(auto& self, Archive auto& archive) {
    archive(self.setting, self.epochs_run, self.best_epoch, self.held_out_score, self.weight);
  }
};

namespace detail {

inline void rank_trials(std::vector<TrialReport>& trials) {
  std::ranges::sort(trials, {}, [](const TrialReport& trial) {
    return std::tuple(-trial.weight, trial.held_out_score.value_or(HUGE_VAL), trial.setting);
  });
}

}  // namespace detail

/// What `fit` tried, and what it chose.
struct FitReport {
  /// Every setting tried, by falling weight and then by score. There is at least one.
  std::vector<TrialReport> trials;
  double vote_share = 0;            ///< The share of the posterior that goes to a `NeighbourVote`.
  std::uint64_t folds = 0;          ///< Each has a model of one chosen setting, or of both.
  std::uint64_t held_out_rows = 0;  ///< How many rows the choice rests on.
  /// Of the chosen settings together, each row predicted by models that did not train on it. The
  /// choice flatters these a little, and averaging the folds usually gains more than that.
  std::optional<HeldOutScores> held_out;

  static void fields(auto& self, Archive auto& archive) {
    archive(self.trials, self.vote_share, self.folds, self.held_out_rows, self.held_out);
    archive.require(!self.trials.empty(), "the report has no trials");
  }
};

}  // namespace hashcrbm
