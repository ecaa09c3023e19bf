#pragma once

#include <cstddef>
#include <hashcrbm/fitting/row_groups.hpp>
#include <vector>

namespace hashcrbm::detail {

/// How often each label set is stored: once for each training row that has no unknown label.
struct StoredCounts {
  std::vector<Id> of_set;
  /// The stored sets that a held-out row of each group must not see, ascending and with repeats:
  /// those of the group's rows, and of the copies that are held out with it.
  Lists<Id> of_group;

  /// Leaves out the rows that are related to a group for which `is_left_out`, unless that is empty.
  StoredCounts(const RowGroups& groups, const Labels& Y, Ids set_of_row, std::size_t sets,
               const std::vector<bool>& is_left_out = {})
      : of_set(sets) {
    const auto rows_of_set = Lists<Id>::grouped(sets, [&](auto put) {
      for (Id row = 0; row < groups.training_rows(); ++row) {
        if (Y.unknown(row).empty() && (is_left_out.empty() || !(is_left_out[groups.group(row)] ||
                                                                is_left_out[groups.home(row)]))) {
          put(set_of_row[row], row);
        }
      }
    });
    of_group = Lists<Id>::grouped(groups.groups().size(), [&](auto put) {
      for (Id set = 0; set < sets; ++set) {
        of_set[set] = static_cast<Id>(rows_of_set[set].size());
        for (const Id row : rows_of_set[set]) {
          put(groups.group(row), set);
          if (groups.home(row) != groups.group(row)) {
            put(groups.home(row), set);
          }
        }
      }
    });
  }
};

}  // namespace hashcrbm::detail
