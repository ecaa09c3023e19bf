#pragma once

#include <hashcrbm/tables/columns/column_kind.hpp>
#include <hashcrbm/tables/values/unicode_rules.hpp>
#include <optional>
#include <span>
#include <string>

// Labels that have a column each.
namespace hashcrbm::detail {

/// For a label of two declared values other than no and yes. Of two numbers the larger is on. Of
/// two words the second is, as in Weka, unless the first spells yes or the second no.
inline std::optional<LabelWords> declared_words(const Column& column) {
  if (column.values.size() != 2 || are_flags(column, {})) {
    return std::nullopt;
  }
  const std::string& first = column.values.front();
  const std::string& second = column.values.back();
  const auto first_number = parse_number(first);
  const auto second_number = parse_number(second);
  const bool first_is_on = first_number && second_number ? *first_number > *second_number
                                                         : parse_flag(first).value_or(false) ||
                                                               !parse_flag(second).value_or(true);
  return first_is_on ? LabelWords{.off = second, .on = first}
                     : LabelWords{.off = first, .on = second};
}

/// For a survey's column, which holds one option's text where it was ticked, and otherwise nothing.
/// "None" is an option, and not a missing value, if the column's name ends with it. "Yes" is an
/// option only if no label is ever no.
inline std::optional<LabelWords> survey_words(const ColumnCells& cells, bool has_no) {
  const NameCounts values = cells.spellings();
  std::optional<LabelWords> words;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Entry value{.text = values.names[i]};
    const bool is_option = values.size() == 1 && cells.column().name.ends_with(value.text);
    if (value.as_number() || (has_no && !is_option && value.as_flag())) {
      return std::nullopt;
    }
    if (is_option || !value.is_missing()) {
      if (words && folded(words->on) != folded(value.text)) {
        return std::nullopt;
      }
      words = {.off = "", .on = std::string(value.text)};
    }
  }
  return words && parse_flag(words->on) && values.total == cells.rows() ? std::nullopt : words;
}

/// Adds a label to `schema` for each of the columns. −1 is off unless some label is 0: then it may
/// as well mean "uncertain", and is refused.
inline void infer_label_columns(std::span<const ColumnCells* const> labels, Schema& schema) {
  bool has_minus_one = false;
  bool has_no = false;
  for (const ColumnCells* const cells : labels) {
    if (cells->column().type != ColumnType::nominal) {
      cells->for_each([&](const Entry& entry, std::size_t /*rows*/) {
        has_minus_one = has_minus_one || entry.as_number() == -1;
        has_no = has_no || entry.as_flag() == false;
      });
    }
  }
  for (const ColumnCells* const cells : labels) {
    const Column& column = cells->column();
    if (column.type == ColumnType::nominal) {
      schema.add_label(column.name, declared_words(column));
    } else if (has_minus_one && !has_no) {
      schema.add_label(column.name, LabelWords{.off = "-1", .on = "1"});
    } else {
      schema.add_label(column.name, survey_words(*cells, has_no));
    }
  }
}

}  // namespace hashcrbm::detail
