#pragma once

#include <algorithm>
#include <hashcrbm/core/groups.hpp>
#include <vector>

namespace hashcrbm::detail {

/// What decides which rows may judge which.
struct Grouping {
  /// With fewer, what held-out rows say is chance, and a model cannot spare them.
  static constexpr std::size_t fewest_inputs = 30;

  Groups inputs;  ///< The rows that have the same inputs.
  /// Rows that must not be used to judge each other, since a model that has learned one has learned
  /// all: the user's groups, or else `inputs`.
  Groups units;
  bool are_given = false;     ///< Whether the units are the user's.
  std::size_t training_rows;  ///< Any after them are the user's validation rows, each by itself.

  /// Each row alone.
  explicit Grouping(std::size_t rows) : inputs(rows), units(rows), training_rows(rows) {}

  /// `given` is empty, or has each row's group as in `Labels::set_groups`.
  Grouping(const FeatureView& X, Ids given, std::size_t validation_rows = 0)
      : inputs(Groups::of_inputs(X, validation_rows)),
        units(given.empty() ? inputs : Groups::of_keys(given)),
        are_given(!given.empty()),
        training_rows(to_size(X.rows()) - validation_rows) {}

  [[nodiscard]] bool has_validation() const { return training_rows < inputs.of_row.size(); }

  [[nodiscard]] bool can_hold_out() const {
    return has_validation() || (inputs.size() >= fewest_inputs && units.size() > 1);
  }

  /// For where rows must be held out all the same. So few inputs are all that there are, such as
  /// those of a truth table, and new rows will have them too.
  [[nodiscard]] Groups units_or_single_rows() const {
    return are_given || can_hold_out() ? units : Groups(training_rows);
  }

  /// A training row for each distinct input.
  [[nodiscard]] std::vector<Id> distinct_rows() const {
    std::vector<Id> rows = inputs.representatives();
    std::erase_if(rows, [&](Id row) { return row >= training_rows; });
    return rows;
  }
};

}  // namespace hashcrbm::detail
