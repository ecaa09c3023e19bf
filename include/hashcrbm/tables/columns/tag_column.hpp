#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/tables/columns/column_cells.hpp>
#include <hashcrbm/tables/columns/spellings.hpp>
#include <hashcrbm/tables/columns/tag_separator.hpp>
#include <hashcrbm/tables/values/unicode_rules.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// One column that lists each row's labels.
namespace hashcrbm::detail {

/// Whether the only label column holds tags or class names, and not the yes and no of one label.
inline bool lists_tags(const ColumnCells& cells, const NameCounts& values) {
  if (cells.column().type != ColumnType::written) {
    return false;
  }
  // Beside "0,0", which no list would be, "1,0" is a number with a decimal comma.
  const bool has_decimal_commas = values.names.find("0,0") || values.names.find("0,00");
  std::size_t classes = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Entry value{.text = values.names[i]};
    const bool is_list = has(value.text, ',') && (!has_decimal_commas || !value.as_flag());
    const bool is_bit_string = value.text.size() > 2 && !has(value.text, '.');
    if (is_list || (!value.is_missing() && !value.as_flag() && !value.as_number())) {
      return true;
    }
    classes +=
        parse_whole(value.text) && (is_bit_string || !value.as_flag()) ? values.counts[i] : 0;
  }
  return classes > 0 && 10 * classes >= values.total;  // Fewer are typos in a flag.
}

/// A cell such as [0, 1, 1] or 011, as a string of 0 and 1. Empty if it is anything else.
inline std::string flags_by_position(std::string_view cell, TagList& list) {
  if (cell.size() > 2 && cell.find_first_not_of("01") == std::string_view::npos) {
    return std::string(cell);
  }
  list.read(cell, cell.find_first_of("|;,") == std::string_view::npos ? " " : "");
  std::string flags;
  for (std::size_t i = 0; i < list.size(); ++i) {
    const std::optional<bool> flag = parse_flag(list[i]);
    if (!flag) {
      return {};
    }
    flags += *flag ? '1' : '0';
  }
  return flags;
}

/// How many labels the cells give by position, or 0 if they give them by name.
inline std::size_t labels_by_position(const NameCounts& values) {
  std::size_t count = 0;
  TagList list;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (is_missing_word(values.names[i])) {
      continue;
    }
    const std::size_t length = flags_by_position(values.names[i], list).size();
    if (length < 2 || (count > 0 && length != count)) {
      return 0;
    }
    count = length;
  }
  return count;
}

/// Numbers by value, then words by their bytes.
inline bool tag_precedes(std::string_view a, std::string_view b) {
  const double x = parse_number(a).value_or(HUGE_VAL);
  const double y = parse_number(b).value_or(HUGE_VAL);
  return x != y ? x < y : a.compare(b) < 0;
}

inline std::string unreadable_list(std::string_view cell, const TagList& list) {
  return message(excerpt(cell), " is no list of tags, since ", list.fault(),
                 R"(: write it like ["a", "b"] or a|b)");
}

inline NameCounts count_tags(const ColumnCells& cells, const NameCounts& values,
                             std::string_view separator) {
  NameCounts tags;
  TagList list;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (list.read(values.names[i], separator); !list.fault().empty()) {
      cells.fail_at(values.names[i], unreadable_list(values.names[i], list));
    }
    list.add_to(tags, values.counts[i]);
  }
  return tags;
}

/// Adds a label to `schema` for each tag that occurs in a column, whose spellings are `values`.
inline void infer_tags(const Table& table, const ColumnCells& cells, const NameCounts& values,
                       const std::optional<std::string>& given_separator, Schema& schema) {
  Conventions conventions = schema.conventions();
  conventions.tags_are_indices = table.numbered().has_value();
  Numbered numbered = table.numbered() ? table.numbered()->labels : Numbered{};
  TagColumn column{.name = cells.column().name, .separator = ","};
  if (!table.numbered()) {
    numbered.count =
        static_cast<Id>(given_separator ? 0 : std::min(labels_by_position(values), max_labels + 1));
    conventions.tags_by_position = numbered.count > 0;
    column.separator = conventions.tags_by_position ? ""
                       : given_separator            ? *given_separator
                                                    : find_tag_separator(cells, values);
  }
  NameCounts tags =
      conventions.tags_by_position ? NameCounts{} : count_tags(cells, values, column.separator);
  for (Id label = numbered.first; label < numbered.first + numbered.count; ++label) {
    tags.add(std::to_string(label));
  }
  std::vector<std::string> names;
  for (Id i = 0; const Id main : main_spellings(tags, composed)) {
    if (main == i++) {
      names.emplace_back(tags.names[main]);
    }
  }
  if (names.empty() || names.size() > max_labels) {
    table.fail("its rows have ", names.size(), " different labels, and there must be from 1 to ",
               max_labels);
  }
  std::sort(names.data(), names.data() + names.size(), tag_precedes);
  for (const std::string& name : names) {
    schema.add_label(name);
  }
  schema.set_tag_column(column);
  schema.set_conventions(conventions);
}

}  // namespace hashcrbm::detail
