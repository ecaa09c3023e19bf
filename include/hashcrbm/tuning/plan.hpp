#pragma once

#include <algorithm>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/options/options.hpp>
#include <utility>
#include <vector>

namespace hashcrbm {

/// What a fit will try, given the options and the size of the data.
struct Plan {
  std::size_t folds = 1;       ///< Their models are averaged.
  std::size_t race_folds = 1;  ///< On how many of those folds the settings compete.
  std::size_t parts = 0;       ///< A fold holds out one of this many parts of the rows. 0: none.
  std::size_t landmarks = 0;   ///< For `Inputs::kernel`.
  std::vector<Setting> settings;
};

namespace detail {

/// Below this, what held-out rows say is chance, and the model cannot spare them.
inline constexpr std::size_t rows_to_hold_out = 30;
/// About as many as a fold ever needs to hold out.
inline constexpr std::size_t held_out_limit = 4000;

/// With few rows, a model gains most from averaging and a choice needs every held-out row there
/// is. With many, one fold's are plenty.
inline void plan_folds(const Options& options, std::size_t rows, Plan& plan) {
  if (!options.early_stopping || rows < rows_to_hold_out) {
    return;
  }
  const int by_size = rows <= 10'000 ? 5 : 1 + 2 * static_cast<int>(rows <= 50'000);
  plan.folds = std::min(rows, to_size(options.folds.value_or(options.tune ? by_size : 1)));
  plan.race_folds = rows <= 3000 ? plan.folds : 1;
  const std::size_t least_parts = plan.folds == 1 ? 10 : 5;
  plan.parts = std::max({least_parts, plan.folds, rows / held_out_limit});
}

/// No one regulariser serves: dropout helps redundant features and ruins decisive ones. The first
/// setting is the compromise for when there is no choosing, unless the data is dense and tiny.
inline std::vector<Setting> usual_settings(Descent descent, bool with_features, bool with_kernel) {
  std::vector<Setting> settings;
  if (with_features) {
    settings = {{.dropout = 0.2, .weight_decay = 0.3},
                {.dropout = 0, .weight_decay = 0.03},
                {.dropout = 0.5, .weight_decay = 1}};
  }
  if (with_kernel) {
    settings.push_back({.inputs = Inputs::kernel, .learning_rate = 0.001, .weight_decay = 1});
  }
  if (descent == Descent::sgd) {
    for (Setting setting : std::exchange(settings, {})) {
      for (const double rate : {0x1p-4, 0x1p-6, 0x1p-8, 0x1p-10}) {
        setting.descent = descent;
        setting.learning_rate = rate;
        settings.push_back(setting);
      }
    }
  }
  return settings;
}

}  // namespace detail

template <Real Scalar>
Plan make_plan(const Options& options, const Features<Scalar>& X) {
  const std::size_t rows = detail::to_size(X.rows());
  Plan plan;
  detail::plan_folds(options, rows, plan);

  // A kernel pays while its landmarks, which are stored densely, are a fair share of the rows.
  constexpr std::size_t landmark_entries = 1U << 24U;
  plan.landmarks = std::clamp<std::size_t>(landmark_entries / detail::to_size(X.cols() + 1), 1,
                                           rows <= 2048 ? rows : 1024);
  const bool kernel_pays =
      rows <= (X.is_dense() ? 30'000 : 3000) && plan.landmarks >= std::min<std::size_t>(rows, 256);
  const bool with_kernel = options.inputs ? options.inputs == Inputs::kernel : kernel_pays;

  // An epoch needs no more than some thousand steps, and larger ones share more of their work.
  const std::size_t most_rows = std::clamp<std::size_t>(rows / 4096, 64, 256);
  const auto batch_size = static_cast<int>(std::clamp<std::size_t>(rows / 8, 2, most_rows));
  for (Setting setting :
       detail::usual_settings(options.descent, options.inputs != Inputs::kernel, with_kernel)) {
    setting.learning_rate = options.learning_rate.value_or(setting.learning_rate);
    setting.dropout = options.dropout.value_or(setting.dropout);
    setting.weight_decay = options.weight_decay.value_or(setting.weight_decay);
    setting.batch_size = options.batch_size.value_or(batch_size);
    if (std::ranges::find(plan.settings, setting) == plan.settings.end()) {
      plan.settings.push_back(setting);
    }
  }
  if (!options.tune || plan.parts == 0) {
    const auto kernel = std::ranges::find(plan.settings, Inputs::kernel, &Setting::inputs);
    plan.settings = {X.is_dense() && rows < 100 && kernel != plan.settings.end()
                         ? *kernel
                         : plan.settings.front()};
  }
  return plan;
}

/// The training rows and the held-out rows of one fold.
inline std::pair<std::vector<Id>, std::vector<Id>> split_rows(std::size_t rows, std::size_t parts,
                                                              std::size_t fold,
                                                              std::uint64_t seed) {
  std::vector<Id> order = detail::first_ids(rows);
  Random(seed).shuffle(order);
  std::vector<Id> training;
  std::vector<Id> held_out;
  for (std::size_t i = 0; i < rows; ++i) {
    (parts > 0 && i % parts == fold ? held_out : training).push_back(order[i]);
  }
  return {std::move(training), std::move(held_out)};
}

}  // namespace hashcrbm
