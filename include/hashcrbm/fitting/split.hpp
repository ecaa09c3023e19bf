#pragma once

#include <algorithm>
#include <hashcrbm/fitting/grouping.hpp>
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
  /// Whether a row stands for those that have its inputs. Only those count in what the open model
  /// learns from held-out rows, since repeats would pass for more evidence.
  std::vector<bool> is_judged;

  /// Holds nothing out if `folds` is 0. A unit of most of the rows is never held out, since too
  /// little would be left to train on.
  Folds(const Grouping& grouping, const Groups& units, std::size_t folds, std::size_t parts,
        std::uint64_t seed)
      : training_rows(grouping.training_rows),
        order(first_ids(units.of_row.size())),
        part_of_row(order.size(), nowhere),
        is_judged(order.size()) {
    for (const Id row : grouping.inputs.representatives()) {
      is_judged[row] = true;
    }
    Random(seed).shuffle(order);
    std::size_t placed = 0;
    for (const Id first : folds > 0 ? Ids(order) : Ids()) {
      const Ids unit = units.rows[units.of_row[first]];
      if (grouping.has_validation()) {
        part_of_row[first] = first < training_rows ? nowhere : 0;
        placed = 1;
      } else if (part_of_row[first] == nowhere && 2 * unit.size() <= order.size()) {
        for (const Id row : unit) {
          part_of_row[row] = static_cast<Id>(placed % std::max(parts, folds));
        }
        ++placed;
      }
    }
    count = std::min(folds, placed);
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
