#pragma once

#include <cmath>
#include <concepts>
#include <hashcrbm/tables/table.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace hashcrbm {

/// What a cell of `make_table` holds: a number or a word. Missing are an empty `optional`, a null
/// pointer, NaN, "" and "?". A list of no tags is "[]".
struct Value {
  // NOLINTBEGIN(*-explicit-*): a row is written as a list of plain values
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Value(Number value) : number(static_cast<double>(value)) {}

  Value(std::string_view text) {
    if (text = detail::trim(text); !text.empty() && text != "?") {
      word = text;
    }
  }

  Value(const std::string& text) : Value(std::string_view(text)) {}
  Value(const char* text) : Value(std::string_view(text != nullptr ? text : "")) {}
  Value(char letter) : Value(std::string_view(&letter, 1)) {}
  Value(std::nullopt_t /*missing*/) {}

  template <class T>
    requires std::is_arithmetic_v<T> || std::convertible_to<T, std::string_view>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value(std::nullopt)) {}
  // NOLINTEND(*-explicit-*)

  double number = Cell::missing;
  std::optional<std::string> word;
};

namespace detail {

/// Valid as long as `value` is.
inline Entry entry_of(const Value& value) {
  return value.word ? Entry{.text = *value.word} : Entry{.number = value.number};
}

}  // namespace detail

/// A table of rows that are in memory, with a name for each column. It is how a model that was
/// trained on a file is given new rows:
///
///     const Table rows = make_table({"tempo", "key"}, {{128, "minor"}, {std::nullopt, "major"}});
///     model.predict(encode_features(rows, model.schema().value()));
///
/// Messages count rows as lines. For one row at a time, a `RowEncoder` is much faster.
inline Table make_table(const std::vector<std::string>& names,
                        const std::vector<std::vector<Value>>& rows) {
  std::vector<bool> has_word(names.size());
  for (std::size_t line = 1; const std::vector<Value>& row : rows) {
    detail::require(row.size() == names.size(), "make_table: row ", line, " has ", row.size(),
                    " values, but there are ", names.size(), " names");
    for (std::size_t i = 0; i < row.size(); ++i) {
      detail::require(!std::isinf(row[i].number), "make_table: row ", line,
                      " holds an infinite number");
      has_word[i] = has_word[i] || row[i].word.has_value();
    }
    ++line;
  }
  Table table("the table");
  for (Id i = 0; i < names.size(); ++i) {
    table.add_column({.name = names[i],
                      .type = has_word[i] ? ColumnType::written : ColumnType::numeric,
                      .values = {"?"}},
                     0);
  }
  std::vector<Cell> cells(names.size());
  std::string digits;
  for (const std::vector<Value>& row : rows) {
    for (Id i = 0; i < names.size(); ++i) {
      cells[i] = has_word[i] ? table.cell_for(i, detail::entry_of(row[i]).as_text(digits))
                             : Cell{i, row[i].number};
    }
    table.add_row(cells, table.rows() + 1);
  }
  return table;
}

}  // namespace hashcrbm
