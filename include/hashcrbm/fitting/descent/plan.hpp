#pragma once

#include <algorithm>
#include <hashcrbm/fitting/policy.hpp>
#include <hashcrbm/fitting/split.hpp>
#include <hashcrbm/model/options.hpp>
#include <utility>
#include <vector>

// What the fit of an RBM will try, given the options and the size of the data.
namespace hashcrbm::detail {

struct Plan {
  std::size_t folds = 1;
  int max_epochs = 1;
  std::vector<Setting> settings = {};
  bool stops_early = true;  ///< Otherwise held-out rows judge only the last epoch.
};

/// Rows to stop a descent by.
inline Folds folds_to_stop(const Grouping& grouping, std::size_t folds, bool early_stopping,
                           std::uint64_t seed) {
  const TuningPolicy& policy = tuning_policy;
  const std::size_t rows = grouping.training_rows;
  const std::size_t parts = std::max(folds == 1 ? policy.parts_to_stop : policy.usual_parts,
                                     rows / policy.max_rows_to_stop);
  const bool holds_out =
      early_stopping && (rows >= Grouping::fewest_inputs || grouping.has_validation());
  return {grouping, grouping.units_or_single_rows(), holds_out ? folds : 0, parts, seed};
}

/// `setting`, but with whatever the options say of a descent.
inline Setting descent_setting(Setting setting, const Options& options, std::size_t rows) {
  const TuningPolicy& policy = tuning_policy;
  const std::size_t largest =
      std::clamp(rows / policy.max_steps_per_epoch, policy.usual_batch_size, policy.max_batch_size);
  setting.descent = options.descent;
  setting.learning_rate = options.learning_rate.value_or(setting.learning_rate);
  setting.batch_size = options.batch_size.value_or(
      static_cast<int>(std::clamp<std::size_t>(rows / policy.min_steps_per_epoch, 2, largest)));
  return setting;
}

/// For the closed model. No one regulariser serves: dropout helps redundant features and ruins
/// decisive ones. The first setting is the compromise for when there is no choosing.
inline Plan make_plan(const Options& options, const Folds& folds) {
  Plan plan{.folds = std::max<std::size_t>(folds.count, 1), .max_epochs = options.max_epochs};
  const std::vector<double> rates = options.descent == Descent::sgd
                                        ? std::vector{0x1p-4, 0x1p-6, 0x1p-8, 0x1p-10}
                                        : std::vector{Setting{}.learning_rate};
  for (const auto& [dropout, decay] : {std::pair(0.2, 0.3), {0.0, 0.03}, {0.5, 1.0}}) {
    for (const double rate : rates) {
      const Setting setting =
          descent_setting({.learning_rate = rate,
                           .dropout = options.dropout.value_or(dropout),
                           .weight_decay = options.weight_decay.value_or(decay)},
                          options, folds.training_rows);
      if (std::count(plan.settings.begin(), plan.settings.end(), setting) == 0) {
        plan.settings.push_back(setting);
      }
    }
  }
  plan.settings.resize(options.tune && folds.count > 0 ? plan.settings.size() : 1);
  return plan;
}

}  // namespace hashcrbm::detail
