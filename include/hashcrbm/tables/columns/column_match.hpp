#pragma once

#include <concepts>
#include <hashcrbm/tables/columns/column_finder.hpp>
#include <hashcrbm/tables/table.hpp>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace hashcrbm::detail {

/// Pairs the columns that a schema wants with those of a table, by name, and walks the table's
/// rows in time proportional to the cells that matter.
class ColumnMatch {
 public:
  /// `role` is what messages call a wanted column.
  ColumnMatch(const Table& table, const Schema& schema, std::string_view role)
      : table_(&table),
        finder_(table, schema),
        role_(role),
        wanted_as_(table.columns().size(), unwanted) {}

  [[nodiscard]] bool has(const std::string& name) const { return finder_.find(name).has_value(); }

  /// Asks for the column called `name`, and returns it. Wanted columns are numbered from 0, in the
  /// order of these calls.
  Id want(const std::string& name) {
    const Id column = finder_.get(name, role_);
    wanted_as_[column] = static_cast<Id>(columns_.size());
    columns_.push_back(column);
    return column;
  }

  /// Makes `for_each_cell` visit the last wanted column even where it is 0. A table does not store
  /// zeros, but a 0 may stand for a value that has a feature.
  void visit_zeros() {
    with_zeros_.push_back(static_cast<Id>(columns_.size() - 1));
    wanted_as_[columns_.back()] = unwanted;
  }

  /// Calls `visit(wanted, cell)` for the wanted cells of a row, in any order.
  template <std::invocable<Id, Cell> Visit>
  void for_each_cell(std::size_t row, Visit visit) const {
    table_->for_each_stored(row, [&](Cell cell) {
      if (cell.column < wanted_as_.size() && wanted_as_[cell.column] != unwanted) {
        visit(wanted_as_[cell.column], cell);
      }
    });
    for (const Id wanted : with_zeros_) {
      visit(wanted, Cell{columns_[wanted], table_->at(row, columns_[wanted])});
    }
  }

 private:
  static constexpr Id unwanted = std::numeric_limits<Id>::max();

  const Table* table_;
  ColumnFinder finder_;
  std::string_view role_;
  std::vector<Id> wanted_as_;  // By the table's column.
  std::vector<Id> columns_;    // By wanted column.
  std::vector<Id> with_zeros_;
};

}  // namespace hashcrbm::detail
