#pragma once

#include <algorithm>
#include <hashcrbm/fitting/groups.hpp>
#include <vector>

namespace hashcrbm::detail {

/// Which rows must be held out together.
struct Grouping {
  /// With fewer distinct inputs, held-out scores are noise, and training needs every row.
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

  /// For a caller that must hold rows out even if `can_hold_out` is false. Data with so few inputs,
  /// such as a truth table, will repeat them in new rows, so each row is then its own unit.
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
