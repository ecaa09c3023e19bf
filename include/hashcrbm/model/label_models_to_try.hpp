#pragma once

#include <hashcrbm/label_models/boosting/boosted_tables.hpp>
#include <hashcrbm/label_models/kernel/kernel_machine.hpp>
#include <hashcrbm/label_models/tree/label_tree.hpp>
#include <hashcrbm/model/given_parts.hpp>
#include <hashcrbm/model/options.hpp>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// The library's own label models that suit the data and the options, and then the user's.
template <Real Scalar>
std::vector<typename AnyLabelModel<Scalar>::Pointer> label_models_to_try(
    std::span<const LabelledRows<Scalar>> folds, const Options& options,
    const GivenParts<Scalar>& parts) {
  using Any = AnyLabelModel<Scalar>;
  const bool holds_out = !folds.front().held_out.empty();
  const bool tries_all = options.tune && holds_out && !options.inputs;
  // Without held-out rows, use the kernel only on dense data, of which a linear model may be unable
  // to reproduce even a few rows.
  const Inputs only = options.inputs.value_or(
      !holds_out && folds.back().X.is_dense() ? Inputs::kernel : Inputs::features);
  const auto tries = [&](Inputs inputs) {
    return parts.has_library_models && (tries_all || inputs == only);
  };
  const TreeOptions tree{options.tune, options.dropout, options.weight_decay};
  std::vector<typename Any::Pointer> models;
  if (tries(Inputs::features)) {
    models.push_back(Any::of(LabelTree<Scalar>(tree)));
  }
  if (tries(Inputs::tables)) {
    models.push_back(Any::of(BoostedTables<Scalar>()));
  }
  if (tries(Inputs::kernel)) {
    models.push_back(Any::of(KernelMachine<Scalar>(tree)));
  }
  models.insert(models.end(), parts.label_models.begin(), parts.label_models.end());
  return models;
}

}  // namespace hashcrbm::detail
