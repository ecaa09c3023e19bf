#pragma once

#include <algorithm>
#include <hashcrbm/core/groups.hpp>
#include <vector>

namespace hashcrbm::detail {

/// The rows, cut at random into parts that each hold whole groups. Fold i holds out part i, and
/// trains on the others.
struct Folds {
  std::size_t count =
      0;  ///< Of the folds, which may be fewer than the parts. 0 if none is held out.
  std::vector<Id> order;  ///< The rows, shuffled.
  std::vector<Id> part_of_row;
  /// Whether a row is the first of its group. Only those count in what the open model learns from
  /// held-out rows, since repeats would pass for more evidence.
  std::vector<bool> is_first;

  /// Holds nothing out if `folds` is 0, or if there are too few groups.
  Folds(const Groups& groups, std::size_t folds, std::size_t parts, std::uint64_t seed)
      : count(groups.are_enough_to_hold_out() ? std::min(folds, groups.size()) : 0),
        order(first_ids(groups.of_row.size())),
        part_of_row(order.size(), nowhere),
        is_first(order.size()) {
    for (const Id row : groups.first_rows()) {
      is_first[row] = true;
    }
    Random(seed).shuffle(order);
    for (std::size_t placed = 0; const Id first : order) {
      if (count > 0 && part_of_row[first] == nowhere) {
        for (const Id row : groups.rows[groups.of_row[first]]) {
          part_of_row[row] = static_cast<Id>(placed % std::max(parts, count));
        }
        ++placed;
      }
    }
  }

  [[nodiscard]] std::vector<Id> training(std::size_t fold) const {
    std::vector<Id> rows = order;
    std::erase_if(rows, [&](Id row) { return part_of_row[row] == fold; });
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
