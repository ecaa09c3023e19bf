#pragma once

#include <algorithm>
#include <hashcrbm/data/table.hpp>
#include <hashcrbm/data/text.hpp>
#include <string_view>

// What a column is for, where its file does not say.
namespace hashcrbm::detail {

/// "id", "user_id", "userId", "index", or the nameless column of row numbers that pandas and R
/// write.
inline bool is_identifier_name(std::string_view name) {
  const std::string_view ending = name.substr(std::min(name.find_last_of("_ .-") + 1, name.size()));
  return is_word(ending, "id") || is_word(name, "index") || name.ends_with("Id") ||
         name.ends_with("ID") || name.starts_with("Unnamed:");
}

/// Three runs of digits, as in 2024-03-01 or 1/3/24, or a time of day.
inline bool looks_like_date(std::string_view text) {
  const auto skip_digits = [&](std::size_t most) {
    const std::size_t count = std::min(text.find_first_not_of("0123456789"), text.size());
    text.remove_prefix(count);
    return count >= 1 && count <= most;
  };
  if (!skip_digits(4) || text.empty() ||
      std::string_view("-/.:").find(text.front()) == std::string_view::npos) {
    return false;
  }
  const char mark = text.front();
  text.remove_prefix(1);
  return skip_digits(2) &&
         (mark == ':' || (text.starts_with(mark) && text.size() > 1 && is_digit(text[1])));
}

/// A number, or one in a form that has no single reading: 1,234.5, $12, 7%, (3) or 3-.
inline bool looks_like_number(std::string_view text) {
  if (parse_number(text)) {
    return true;
  }
  text.remove_prefix(text.starts_with('-') ? 1 : 0);
  text.remove_suffix(text.ends_with('-') ? 1 : 0);
  const std::size_t exponent = text.find_first_of("eE");
  const bool has_exponent =
      exponent != std::string_view::npos && parse_number(text.substr(exponent + 1));
  std::size_t digits = 0;
  std::size_t non_ascii = 0;  // The bytes of currency signs, narrow spaces and the true minus.
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (is_digit(text[i])) {
      ++digits;
    } else if (static_cast<unsigned char>(text[i]) > 127) {
      ++non_ascii;
    } else if ((!has_exponent || i < exponent) &&
               std::string_view(" ,.'_$%()").find(text[i]) == std::string_view::npos) {
      return false;
    }
  }
  return digits > 0 && non_ascii <= 3 + digits && !looks_like_date(text);
}

/// Throws at the first cell of a nominal column that is neither missing nor a number.
[[noreturn]] inline void fail_at_word(const Table& table, Id column) {
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double cell = table.at(row, column);
    const std::string& text =
        table.columns()[column].values[Cell::is_missing(cell) ? 0 : static_cast<Id>(cell)];
    if (!Cell::is_missing(cell) && !is_missing_word(text) && !parse_number(text)) {
      table.fail_at_cell(table.line(row), column, "the column holds numbers, but ", excerpt(text),
                         looks_like_number(text)
                             ? " is not a plain number: write it like -1234.5, with no unit, no "
                               "thousands separator, and the decimal mark of the other numbers"
                             : " is not a finite number");
    }
  }
  table.fail("the column ", excerpt(table.columns()[column].name), " mixes numbers and words");
}

}  // namespace hashcrbm::detail
