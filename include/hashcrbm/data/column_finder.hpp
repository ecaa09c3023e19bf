#pragma once

#include <hashcrbm/data/name_index.hpp>
#include <hashcrbm/data/schema.hpp>
#include <hashcrbm/data/table.hpp>
#include <hashcrbm/data/text.hpp>
#include <optional>
#include <string>
#include <vector>

namespace hashcrbm::detail {

/// Finds a table's columns by name. A name may differ in case, unless case is all that tells two
/// columns apart: the label "Red" is never read from the input "red".
class ColumnFinder {
 public:
  /// `names` are all that may be looked for.
  ColumnFinder(const Table& table, const std::vector<std::string>& names)
      : table_(&table), in_table_(table.columns().size()), expected_(table.columns().size()) {
    for (Id column = 0; column < table.columns().size(); ++column) {
      ++in_table_[by_lower_case_.insert(lower_case(table.columns()[column].name), column)];
    }
    for (const std::string& name : names) {
      expect(name);
    }
  }

  /// For the columns of the file that `schema` came from.
  ColumnFinder(const Table& table, const Schema& schema) : ColumnFinder(table, schema.left_out()) {
    for (const InputColumn& input : schema.inputs()) {
      expect(input.name);
    }
    if (const auto& tags = schema.tag_column()) {
      expect(tags->name);
    } else {
      for (const std::string& name : schema.label_names()) {
        expect(name);
      }
    }
  }

  [[nodiscard]] std::optional<Id> find(const std::string& name) const {
    if (const auto exact = table_->find(name)) {
      return exact;
    }
    const auto column = by_lower_case_.find(lower_case(name));
    return column && in_table_[*column] == 1 && expected_[*column] == 1 ? column : std::nullopt;
  }

 private:
  void expect(const std::string& name) {
    if (const auto column = by_lower_case_.find(lower_case(name))) {
      ++expected_[*column];
    }
  }

  const Table* table_;
  NameIndex by_lower_case_;  // The first column of each name.
  // By that column: how many of the table's names, and of those expected, differ only in case.
  std::vector<Id> in_table_;
  std::vector<Id> expected_;
};

}  // namespace hashcrbm::detail
