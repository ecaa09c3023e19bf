#pragma once

#include <hashcrbm/tables/columns/schema.hpp>
#include <hashcrbm/tables/table.hpp>
#include <hashcrbm/tables/values/name_index.hpp>
#include <hashcrbm/tables/values/unicode_rules.hpp>
#include <optional>
#include <string>
#include <vector>

namespace hashcrbm {
namespace detail {

/// What is left of a column's name without its case, and without the "# " that NumPy puts first.
inline std::string name_key(std::string_view name) {
  return folded(name.substr(name.starts_with("# ") ? 2 : 0));
}

/// Finds a table's columns by name. A name may differ in case, unless case is all that tells two
/// columns apart: the label "Red" is never read from the input "red".
class ColumnFinder {
 public:
  /// `names` are all that may be looked for.
  ColumnFinder(const Table& table, const std::vector<std::string>& names)
      : table_(&table), in_table_(table.columns().size()), expected_(table.columns().size()) {
    for (Id column = 0; column < table.columns().size(); ++column) {
      ++in_table_[by_key_.insert(name_key(table.columns()[column].name), column)];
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
    const auto column = by_key_.find(name_key(name));
    return column && in_table_[*column] == 1 && expected_[*column] == 1 ? column : std::nullopt;
  }

  /// The same for a column that must be there. `role` is what the message calls it.
  [[nodiscard]] Id get(const std::string& name, std::string_view role) const {
    if (const auto column = find(name)) {
      return *column;
    }
    bool is_utf8 = may_be_utf8(name);
    for (const Column& column : table_->columns()) {
      is_utf8 = is_utf8 && may_be_utf8(column.name);
    }
    table_->fail("it has no column for the ", role, " ", excerpt(name),
                 table_->numbered() ? ": a LIBSVM file needs a model that was trained on one"
                 : is_utf8          ? ""
                           : ": the names differ in encoding, so save every file as UTF-8");
  }

 private:
  void expect(const std::string& name) {
    if (const auto column = by_key_.find(name_key(name))) {
      ++expected_[*column];
    }
  }

  const Table* table_;
  NameIndex by_key_;  // The first column of each name.
  // By that column: how many of the table's names, and of those expected, differ only in case.
  std::vector<Id> in_table_;
  std::vector<Id> expected_;
};

}  // namespace detail

/// The columns that have these names, which may differ in case. Throws `FileError` for one that is
/// not there, and calls it by `role`.
inline std::vector<Id> find_columns(const Table& table, const std::vector<std::string>& names,
                                    std::string_view role = "name") {
  std::vector<Id> columns;
  if (!names.empty()) {
    const detail::ColumnFinder finder(table, names);
    for (const std::string& name : names) {
      columns.push_back(finder.get(name, role));
    }
  }
  return columns;
}

}  // namespace hashcrbm
