#pragma once

#include <cstdint>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/options/setting.hpp>
#include <hashcrbm/report/held_out.hpp>
#include <optional>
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
    archive.key_values("TrialReport", [&](auto entry) {
      entry("setting", self.setting);
      entry("epochs_run", self.epochs_run);
      entry("best_epoch", self.best_epoch);
      entry("held_out_score", self.held_out_score);
      entry("weight", self.weight);
    });
  }
};

/// What `fit` tried, and what it chose.
struct FitReport {
  /// Every setting tried, by falling weight and then by score. There is at least one.
  std::vector<TrialReport> trials;
  double vote_share = 0;  ///< The share of the posterior that goes to the nearest rows' label sets.
  std::uint64_t folds = 0;          ///< Each has a model of one chosen setting, or of both.
  std::uint64_t held_out_rows = 0;  ///< How many rows the choice rests on.
  /// Of the chosen settings together, each row predicted by models that did not train on it. The
  /// choice flatters these a little, and averaging the folds usually gains more than that.
  std::optional<HeldOutScores> held_out;

  static void fields(auto& self, Archive auto& archive) {
    archive.key_values("FitReport", [&](auto entry) {
      entry("trials", self.trials);
      entry("vote_share", self.vote_share);
      entry("folds", self.folds);
      entry("held_out_rows", self.held_out_rows);
      entry("held_out", self.held_out);
    });
  }
};

}  // namespace hashcrbm
