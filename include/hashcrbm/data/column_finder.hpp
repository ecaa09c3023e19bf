#pragma once

#include <hashcrbm/data/schema.hpp>
#include <hashcrbm/data/table.hpp>
#include <hashcrbm/data/text.hpp>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

namespace hashcrbm::detail {

/// Finds a table's columns by name. A name may differ in case, unless case is all that tells two
/// columns apart: the label "Red" is never read from the input "red".
class ColumnFinder {
 public:
  /// `names` are all that may be looked for.
  ColumnFinder(const Table& table, std::span<const std::string> names) : table_(&table) {
    for (Id column = 0; column < table.columns().size(); ++column) {
      Namesakes& namesakes = by_lower_case_[lower_case(table.columns()[column].name)];
      ++namesakes.in_table;
      namesakes.column = column;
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
    const auto found = by_lower_case_.find(lower_case(name));
    const bool is_clear =
        found != by_lower_case_.end() && found->second.in_table == 1 && found->second.expected == 1;
    return is_clear ? std::optional(found->second.column) : std::nullopt;
  }

 private:
  struct Namesakes {
    Id in_table = 0;
    Id expected = 0;
    Id column = 0;
  };

  void expect(const std::string& name) { ++by_lower_case_[lower_case(name)].expected; }

  const Table* table_;
  std::unordered_map<std::string, Namesakes> by_lower_case_;
};

}  // namespace hashcrbm::detail
