#pragma once

#include <algorithm>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/fitting/policy.hpp>
#include <hashcrbm/fitting/split.hpp>
#include <hashcrbm/label_models/tree/tree_trainer.hpp>
#include <hashcrbm/model/options.hpp>
#include <vector>

// What the fit of an open model will try, given the options and the size of the data.
namespace hashcrbm::detail {

/// How many held-out rows θ should learn from. Where labels are rare, most rows say nothing.
inline std::size_t rows_for_theta(Ids set_of_row) {
  std::vector<std::size_t> counts(set_of_row.size());
  std::size_t commonest = 0;
  for (const Id set : set_of_row) {
    commonest = std::max(commonest, ++counts[set]);
  }
  const double varied = 1 - static_cast<double>(commonest) / static_cast<double>(counts.size() + 1);
  return static_cast<std::size_t>(std::min(tuning_policy.varied_rows_for_theta / varied, 1e9));
}

/// The folds whose held-out rows the open model learns from. `theta_rows` is `rows_for_theta`.
inline Folds open_folds(const Options& options, const Grouping& grouping, std::size_t theta_rows) {
  const TuningPolicy& policy = tuning_policy;
  const std::size_t rows = grouping.training_rows;
  const std::size_t parts = std::max(policy.usual_parts, rows / policy.max_rows_in_part);
  const std::size_t enough = std::clamp(std::max(rows / 3, theta_rows), policy.fewest_held_out_rows,
                                        policy.most_held_out_rows);
  const std::size_t usual = options.tune ? std::min(parts, enough * parts / rows + 1) : 1;
  const std::size_t folds = options.folds ? to_size(*options.folds) : usual;
  return {grouping, grouping.units, grouping.can_hold_out() ? folds : 0, parts, options.seed};
}

/// How many stored sets the inverted index gives a row.
inline Id wanted_candidates(const Options& options, std::size_t sets) {
  const std::size_t usual =
      std::max(tuning_policy.usual_candidates, sets <= tuning_policy.few_sets ? sets : 0);
  return static_cast<Id>(options.min_candidates ? to_size(*options.min_candidates) : usual);
}

struct TreePlan {
  std::vector<Setting> kinds;  ///< Of classifier, each at the decay to start from.
  bool climbs = false;         ///< Whether other decays are tried.
  std::size_t landmarks = 0;   ///< For `Inputs::kernel`, or 0 if no kind reads them.

  [[nodiscard]] bool has_choices() const { return climbs || kinds.size() > 1; }
};

template <Real Scalar>
TreePlan plan_tree(const Options& options, const Features<Scalar>& X, bool holds_out) {
  const TuningPolicy& policy = tuning_policy;
  const std::size_t rows = to_size(X.rows());
  const bool tunes = options.tune && holds_out;
  TreePlan plan{.kinds = {}, .climbs = tunes && !options.weight_decay};
  const std::size_t landmarks = std::clamp<std::size_t>(
      policy.max_landmark_entries / to_size(X.cols() + 1), 1,
      rows <= policy.max_rows_all_landmarks ? rows : policy.usual_landmarks);
  const bool kernel_pays =
      rows <= (X.is_dense() || to_size(X.cols()) <= policy.max_columns_of_a_table
                   ? policy.max_dense_rows_for_kernel
                   : policy.max_sparse_rows_for_kernel) &&
      landmarks >= std::min(rows, policy.min_landmarks);
  // Untried, a kernel is for a few dense rows, which a linear model may be unable to reproduce.
  const bool with_kernel = options.inputs ? options.inputs == Inputs::kernel
                                          : kernel_pays && (tunes || (!holds_out && X.is_dense()));
  Setting kind{.dropout = options.dropout.value_or(0),
               .weight_decay = options.weight_decay.value_or(
                   holds_out ? TreeTrainer<Scalar>::usual_decay : policy.untried_decay)};
  if (options.inputs != Inputs::kernel && (tunes || !with_kernel)) {
    plan.kinds.push_back(kind);
    if (tunes) {
      plan.kinds.emplace_back(kind).selects_inputs = true;
    }
  }
  if (with_kernel) {
    plan.kinds.emplace_back(kind).inputs = Inputs::kernel;
    plan.landmarks = landmarks;
  }
  return plan;
}

}  // namespace hashcrbm::detail
