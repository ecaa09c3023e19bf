#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/data/name_index.hpp>
#include <hashcrbm/data/schema.hpp>
#include <hashcrbm/data/table.hpp>
#include <hashcrbm/data/text.hpp>
#include <string>
#include <string_view>
#include <vector>

// One column that lists each row's labels by name.
namespace hashcrbm::detail {

/// A list, set or tuple as JSON, Python or SQL writes it. Round brackets may also be part of a tag.
inline bool is_in_brackets(std::string_view list) {
  const bool opens_tuple = list == "()" || list.starts_with("('") || list.starts_with("(\"");
  return (list.starts_with('[') && list.ends_with(']')) ||
         (list.starts_with('{') && list.ends_with('}')) || (opens_tuple && list.ends_with(')'));
}

/// The tags of one cell. A tag in quotes may hold a separator.
inline std::vector<std::string_view> split_tags(std::string_view list,
                                                std::string_view separators) {
  list = trim(list);
  if (is_in_brackets(list)) {
    list = list.substr(1, list.size() - 2);
  }
  std::vector<std::string_view> tags;
  for (list = trim(list); !list.empty(); list = trim(list)) {
    const bool opens_quote = list.front() == '\'' || list.front() == '"';
    const std::size_t close = opens_quote ? list.find(list.front(), 1) : std::string_view::npos;
    const std::size_t from = close == std::string_view::npos ? 0 : close;
    const std::size_t end = std::min(list.find_first_of(separators, from), list.size());
    std::string_view tag = trim(list.substr(0, end));
    if (tag.size() - 1 == close && opens_quote) {
      tag = tag.substr(1, close - 1);
    }
    if (!tag.empty()) {
      tags.push_back(tag);
    }
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return tags;
}

/// Whether a column that is the only one chosen lists tags. Otherwise it is one label.
inline bool lists_tags(const Table& table, const Column& column) {
  if (table.numbered() || column.declared) {
    return table.numbered().has_value();
  }
  for (const std::string& value : column.values) {
    if (!is_missing_word(value) && !parse_flag(value) && !parse_number(value)) {
      return true;
    }
  }
  return false;
}

/// The rarer a separator is within tags, the earlier it is tried. Blanks come last.
inline std::string tag_separator(const Column& column) {
  for (const char* const separator : {"|", ";", ","}) {
    for (const std::string& list : column.values) {
      if (split_tags(list, separator).size() > 1) {
        return separator;
      }
    }
  }
  return " ";
}

/// Numbers by value, then words by their bytes.
inline bool tag_precedes(std::string_view a, std::string_view b) {
  const double x = parse_number(a).value_or(HUGE_VAL);
  const double y = parse_number(b).value_or(HUGE_VAL);
  return x != y ? x < y : a.compare(b) < 0;
}

/// Adds a label to `schema` for each tag that occurs in a column.
inline void infer_tags(const Table& table, Id column_id, Schema& schema) {
  const Column& column = table.columns()[column_id];
  const TagColumn tags{.name = column.name,
                       .separator = table.numbered() ? "," : tag_separator(column)};
  std::vector<bool> occurs(column.values.size());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (const double cell = table.at(row, column_id); !Cell::is_missing(cell)) {
      occurs[static_cast<Id>(cell)] = true;
    }
  }
  NameIndex seen;
  std::vector<std::string> names;
  const auto add = [&](std::string_view tag) {
    if (seen.insert(tag, seen.size()) == names.size()) {
      names.emplace_back(tag);
    }
  };
  for (std::size_t value = 0; value < occurs.size(); ++value) {
    if (occurs[value]) {
      for (const std::string_view tag : split_tags(column.values[value], tags.separator)) {
        add(tag);
      }
    }
  }
  const Numbered stated = table.numbered() ? table.numbered()->labels : Numbered{};
  for (Id label = stated.first; label < stated.first + stated.count; ++label) {
    add(std::to_string(label));
  }
  if (names.empty() || names.size() > max_labels) {
    table.fail("its rows have ", names.size(), " different labels, and there must be from 1 to ",
               max_labels);
  }
  std::sort(names.data(), names.data() + names.size(), tag_precedes);
  for (const std::string& name : names) {
    schema.add_label(name);
  }
  schema.set_tag_column(tags);
}

}  // namespace hashcrbm::detail
