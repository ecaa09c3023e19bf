#pragma once

#include <algorithm>
#include <hashcrbm/boltzmann/sampling_options.hpp>
#include <hashcrbm/fitting/descent/plan.hpp>
#include <span>
#include <utility>
#include <vector>

// What the fit of a model that is trained by sampling will try.
namespace hashcrbm::detail {

/// A sampled model that has settings to choose takes more folds until this many rows are held out.
inline constexpr std::size_t rows_to_choose_by = 1000;

struct SamplingPlan {
  Split split;  ///< With no folds, the first setting is trained on all the rows, at a falling rate.
  Plan trials;
  int max_epochs = 1;
  bool refits = false;  ///< Whether the winner is then trained again, on all the rows.
};

inline int sampling_batch_size(const SamplingOptions& options, std::size_t rows) {
  return options.batch_size.value_or(static_cast<int>(std::clamp<std::size_t>(rows / 16, 32, 128)));
}

/// The distinct settings that are left of `candidates` with the options applied.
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
                                    const SamplingOptions& options, const RowGroups& groups) {
  const std::size_t rows = groups.training_rows();
  const std::size_t wanted = (rows_to_choose_by * Split::usual_parts - 1) / rows + 1;
  Split split =
      early_stopping_split(groups, candidates.size() > 1 ? std::min(wanted, Split::usual_parts) : 1,
                           options.early_stopping, options.seed);
  const std::size_t count = split.folds.size();
  const int epochs = options.max_epochs.value_or(200);
  return {.split = std::move(split),
          .trials = {.folds = count,
                     .max_epochs = epochs,
                     .settings = sampling_settings(candidates, options, rows)},
          .max_epochs = epochs,
          .refits = count > 1};
}

/// For a model with no input. Its likelihood is too costly to follow, so each setting is scored
/// once, after a short fit.
inline SamplingPlan plan_for_density(std::span<const Setting> candidates,
                                     const SamplingOptions& options, std::size_t rows) {
  constexpr std::size_t usual_steps = 5000;
  constexpr double share_for_a_trial = 1.0 / 3;
  // No rows are held out if they are too few to score, or if each is seen too seldom to overfit.
  constexpr std::size_t min_rows = 100;
  constexpr int min_epochs = 30;
  std::vector<Setting> settings = sampling_settings(candidates, options, rows);
  const std::size_t steps_per_epoch = (rows - 1) / to_size(settings.front().batch_size) + 1;
  const int epochs =
      options.max_epochs.value_or(static_cast<int>((usual_steps - 1) / steps_per_epoch + 1));
  const bool chooses =
      options.early_stopping && settings.size() > 1 && rows >= min_rows && epochs >= min_epochs;
  return {.split = early_stopping_split(RowGroups(rows), 1, chooses, options.seed),
          .trials = {.max_epochs = static_cast<int>(epochs * share_for_a_trial),
                     .settings = std::move(settings),
                     .stops_early = false},
          .max_epochs = epochs,
          .refits = true};
}

}  // namespace hashcrbm::detail
