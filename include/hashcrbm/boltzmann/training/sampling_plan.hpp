#pragma once

#include <algorithm>
#include <hashcrbm/boltzmann/sampling_options.hpp>
#include <hashcrbm/fitting/descent/plan.hpp>
#include <span>
#include <utility>
#include <vector>

// What the fit of a model that is trained by sampling will try.
namespace hashcrbm::detail {

struct SamplingPlan {
  Folds folds;  ///< With none, the first setting is trained on all the rows, at a falling rate.
  Plan race;
  int max_epochs = 1;
  bool refits = false;  ///< Whether the winner is then trained again, on all the rows.
};

inline int sampling_batch_size(const SamplingOptions& options, std::size_t rows) {
  return options.batch_size.value_or(static_cast<int>(std::clamp<std::size_t>(rows / 16, 32, 128)));
}

/// The distinct settings that are left of `candidates` once the options have had their say.
inline std::vector<Setting> sampling_settings(std::span<const Setting> candidates,
                                              const SamplingOptions& options, std::size_t rows) {
  std::vector<Setting> settings;
  for (Setting setting : candidates) {
    setting.learning_rate = options.learning_rate.value_or(setting.learning_rate);
    setting.input_rate = options.input_rate;
    setting.dropout = options.dropout.value_or(setting.dropout);
    setting.weight_decay = options.weight_decay.value_or(setting.weight_decay);
    setting.batch_size = sampling_batch_size(options, rows);
    if (std::count(settings.begin(), settings.end(), setting) == 0) {
      settings.push_back(setting);
    }
  }
  return settings;
}

/// For a conditional model, which stops early.
inline SamplingPlan plan_to_predict(std::span<const Setting> candidates,
                                    const SamplingOptions& options, const Grouping& grouping) {
  const TuningPolicy& policy = tuning_policy;
  const std::size_t rows = grouping.training_rows;
  const std::size_t wanted = (policy.rows_to_choose_by * policy.usual_parts - 1) / rows + 1;
  Folds folds =
      folds_to_stop(grouping, candidates.size() > 1 ? std::min(wanted, policy.usual_parts) : 1,
                    options.early_stopping, options.seed);
  const std::size_t count = folds.count;
  const int epochs = options.max_epochs.value_or(200);
  return {.folds = std::move(folds),
          .race = {.folds = count,
                   .max_epochs = epochs,
                   .settings = sampling_settings(candidates, options, rows)},
          .max_epochs = epochs,
          .refits = count > 1};
}

/// For a model with no input. Its likelihood is too costly to follow, so each setting is judged
/// once, after a short fit.
inline SamplingPlan plan_for_density(std::span<const Setting> candidates,
                                     const SamplingOptions& options, std::size_t rows) {
  const TuningPolicy& policy = tuning_policy;
  std::vector<Setting> settings = sampling_settings(candidates, options, rows);
  const std::size_t steps_per_epoch = (rows - 1) / to_size(settings.front().batch_size) + 1;
  const int epochs = options.max_epochs.value_or(
      static_cast<int>((policy.density_steps - 1) / steps_per_epoch + 1));
  const bool chooses = options.early_stopping && settings.size() > 1 &&
                       rows >= policy.min_rows_to_judge_a_density &&
                       epochs >= policy.min_epochs_to_overfit;
  return {.folds = folds_to_stop(Grouping(rows), 1, chooses, options.seed),
          .race = {.max_epochs = static_cast<int>(epochs * policy.share_to_try_a_density),
                   .settings = std::move(settings),
                   .stops_early = false},
          .max_epochs = epochs,
          .refits = true};
}

}  // namespace hashcrbm::detail
