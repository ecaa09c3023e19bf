#pragma once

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
  const LabelledRows<Scalar>& all = folds.back();
  const bool holds_out = !folds.front().held_out.empty();
  const bool compares = options.tune && holds_out;
  // Without held-out rows, use the kernel only on dense data, of which a linear model may be unable
  // to reproduce even a few rows.
  const bool has_kernel = options.inputs ? options.inputs == Inputs::kernel
                                         : KernelMachine<Scalar>::is_worth_trying(all) &&
                                               (compares || (!holds_out && all.X.is_dense()));
  const bool has_tree = options.inputs != Inputs::kernel && (compares || !has_kernel);
  // Similarities are dense, and so about four times as quick to read as sparse entries.
  const TreeOptions tree{options.tune, options.dropout, options.weight_decay,
                         has_kernel ? KernelMachine<Scalar>::landmarks(all) / 4 : 1,
                         has_kernel && has_tree};
  std::vector<typename AnyLabelModel<Scalar>::Pointer> models;
  if (parts.has_library_models && has_tree) {
    models.push_back(AnyLabelModel<Scalar>::of(LabelTree<Scalar>(tree)));
  }
  if (parts.has_library_models && has_kernel) {
    models.push_back(AnyLabelModel<Scalar>::of(KernelMachine<Scalar>(tree)));
  }
  models.insert(models.end(), parts.label_models.begin(), parts.label_models.end());
  return models;
}

}  // namespace hashcrbm::detail
