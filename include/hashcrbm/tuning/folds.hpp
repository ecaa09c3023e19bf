#pragma once

#include <algorithm>
#include <hashcrbm/core/grouping.hpp>
#include <vector>

namespace hashcrbm::detail {

/// The rows, cut at random into parts that each hold whole units. Fold i holds out part i, and
/// trains on the others. The user's validation rows are the only part, and nothing trains on them.
struct Folds {
  /// Of the folds, which may be fewer than the parts. 0 if none is held out.
  std::size_t count = 0;
  std::size_t training_rows = 0;
  std::vector<Id> order;  ///< The rows, shuffled.
  std::vector<Id> part_of_row;
  /// Whether a row is the first to have its inputs. Only those count in what the open model learns
  /// from held-out rows, since repeats would pass for more evidence.
  std::vector<bool> is_first;

  /// Holds nothing out if `folds` is 0, or if there is only one of the `units`.
  Folds(const Grouping& grouping, const Groups& units, std::size_t folds, std::size_t parts,
        std::uint64_t seed)
      : count(std::min(folds, grouping.has_validation() ? 1
                              : units.size() > 1        ? units.size()
                                                        : 0)),
        training_rows(grouping.training_rows),
        order(first_ids(units.of_row.size())),
        part_of_row(order.size(), nowhere),
        is_first(order.size()) {
    for (const Id row : grouping.inputs.first_rows()) {
      is_first[row] = true;
    }
    Random(seed).shuffle(order);
    for (std::size_t placed = 0; const Id first : order) {
      if (count > 0 && grouping.has_validation()) {
        part_of_row[first] = first < training_rows ? nowhere : 0;
      } else if (count > 0 && part_of_row[first] == nowhere) {
        for (const Id row : units.rows[units.of_row[first]]) {
          part_of_row[row] = static_cast<Id>(placed % std::max(parts, count));
        }
        ++placed;
      }
    }
  }

  /// All the training rows if `fold` is `count`.
  [[nodiscard]] std::vector<Id> training(std::size_t fold) const {
    std::vector<Id> rows = order;
    std::erase_if(rows, [&](Id row) {
      return row >= training_rows || (fold < count && part_of_row[row] == fold);
    });
    return rows;
  }

  [[nodiscard]] std::vector<Id> held_out(std::size_t fold) const {
    std::vector<Id> rows = order;
    std::erase_if(rows, [&](Id row) { return part_of_row[row] != fold; });
    return rows;
  }

 private:
  static constexpr Id nowhere = UINT32_MAX;
};

}  // namespace hashcrbm::detail
