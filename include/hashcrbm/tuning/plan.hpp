#pragma once

#include <algorithm>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/options/options.hpp>
#include <hashcrbm/options/sampling_options.hpp>
#include <hashcrbm/tuning/policy.hpp>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// What a fit will try, given the options and the size of the data.
struct Plan {
  std::size_t folds = 1;       ///< Their models are averaged.
  std::size_t race_folds = 1;  ///< On how many of those folds the settings compete.
  std::size_t parts = 0;       ///< A fold holds out one of this many parts of the rows. 0: none.
  std::size_t landmarks = 0;   ///< For `Inputs::kernel`.
  int max_epochs = 1;
  std::vector<Setting> settings = {};
};

/// A plan with up to `folds` folds, and no settings yet.
inline Plan plan_folds(std::size_t rows, std::size_t folds, bool early_stopping, int max_epochs) {
  const TuningPolicy& policy = tuning_policy;
  Plan plan{.max_epochs = max_epochs};
  if (early_stopping && rows >= policy.min_rows_to_hold_out) {
    plan.folds = std::min(rows, folds);
    plan.race_folds = rows <= policy.max_rows_to_race_all_folds ? plan.folds : 1;
    plan.parts = std::max({plan.folds == 1 ? policy.parts_of_one_fold : policy.min_parts_of_folds,
                           plan.folds, rows / policy.max_held_out_rows});
  }
  return plan;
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

/// For a `HashCRBM`.
template <Real Scalar>
Plan make_plan(const Options& options, const Features<Scalar>& X) {
  const TuningPolicy& policy = tuning_policy;
  const std::size_t rows = to_size(X.rows());
  const int usual_folds = rows <= policy.max_rows_for_five_folds    ? 5
                          : rows <= policy.max_rows_for_three_folds ? 3
                                                                    : 1;
  Plan plan = plan_folds(rows, to_size(options.folds.value_or(options.tune ? usual_folds : 1)),
                         options.early_stopping, options.max_epochs);

  plan.landmarks = std::clamp<std::size_t>(
      policy.max_landmark_entries / to_size(X.cols() + 1), 1,
      rows <= policy.max_rows_all_landmarks ? rows : policy.usual_landmarks);
  const bool kernel_pays = rows <= (X.is_dense() ? policy.max_dense_rows_for_kernel
                                                 : policy.max_sparse_rows_for_kernel) &&
                           plan.landmarks >= std::min(rows, policy.min_landmarks);
  const bool with_kernel = options.inputs ? options.inputs == Inputs::kernel : kernel_pays;

  const auto batch_size = static_cast<int>(
      std::clamp<std::size_t>(rows / policy.min_steps_per_epoch, 2,
                              std::clamp(rows / policy.max_steps_per_epoch, policy.usual_batch_size,
                                         policy.max_batch_size)));
  for (Setting setting :
       usual_settings(options.descent, options.inputs != Inputs::kernel, with_kernel)) {
    setting.learning_rate = options.learning_rate.value_or(setting.learning_rate);
    setting.dropout = options.dropout.value_or(setting.dropout);
    setting.weight_decay = options.weight_decay.value_or(setting.weight_decay);
    setting.batch_size = options.batch_size.value_or(batch_size);
    if (std::count(plan.settings.begin(), plan.settings.end(), setting) == 0) {
      plan.settings.push_back(setting);
    }
  }
  if (!options.tune || plan.parts == 0) {
    const Inputs wanted = with_kernel && X.is_dense() && rows < policy.max_rows_for_untried_kernel
                              ? Inputs::kernel
                              : plan.settings.front().inputs;
    std::erase_if(plan.settings, [&](const Setting& setting) { return setting.inputs != wanted; });
    plan.settings.resize(1);
  }
  return plan;
}

inline int sampling_batch_size(const SamplingOptions& options, std::size_t rows) {
  return options.batch_size.value_or(static_cast<int>(std::clamp<std::size_t>(rows / 16, 32, 128)));
}

/// For a model that is trained by sampling. Only the dropout is ever chosen.
inline Plan make_plan(const SamplingOptions& options, std::size_t rows, bool chooses_dropout) {
  Plan plan = plan_folds(rows, 1, options.early_stopping, options.max_epochs.value_or(200));
  for (const double dropout : {0.0, 0.2, 0.5}) {
    plan.settings.push_back({.learning_rate = options.learning_rate.value_or(0.002),
                             .input_rate = options.input_rate,
                             .dropout = options.dropout.value_or(dropout),
                             .weight_decay = options.weight_decay.value_or(0.1),
                             .batch_size = sampling_batch_size(options, rows)});
    if (!chooses_dropout || options.dropout || plan.parts == 0) {
      break;
    }
  }
  return plan;
}

/// The training rows and the held-out rows of one fold.
inline std::pair<std::vector<Id>, std::vector<Id>> split_rows(std::size_t rows, std::size_t parts,
                                                              std::size_t fold,
                                                              std::uint64_t seed) {
  std::vector<Id> order = first_ids(rows);
  Random(seed).shuffle(order);
  std::vector<Id> training;
  std::vector<Id> held_out;
  for (std::size_t i = 0; i < rows; ++i) {
    (parts > 0 && i % parts == fold ? held_out : training).push_back(order[i]);
  }
  return {std::move(training), std::move(held_out)};
}

}  // namespace hashcrbm::detail
