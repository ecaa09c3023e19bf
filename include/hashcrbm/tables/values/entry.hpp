#pragma once

#include <cmath>
#include <hashcrbm/tables/values/decimal.hpp>
#include <hashcrbm/tables/values/words.hpp>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace hashcrbm::detail {

/// One value as its source gave it, a number or some text, before its column says what it means.
struct Entry {
  std::string_view text = "?";
  double number = std::numeric_limits<double>::quiet_NaN();  ///< NaN if it is text.
  bool is_declared = false;  ///< Whether the file lists it among its column's values.

  [[nodiscard]] bool is_text() const { return std::isnan(number); }

  /// Missing in every kind of column.
  [[nodiscard]] bool is_blank() const {
    return is_text() && !is_declared && (text.empty() || text == "?");
  }

  /// Missing in a column of numbers or dates. In one of categories, "NA" is an ordinary value.
  [[nodiscard]] bool is_missing() const {
    return is_text() && !is_declared && is_missing_word(text);
  }

  [[nodiscard]] std::optional<double> as_number() const {
    if (!is_text()) {
      return number;
    }
    // Flags make one digit the commonest text by far.
    return text.size() == 1 && is_digit(text[0]) ? text[0] - '0' : parse_decimal(text);
  }

  [[nodiscard]] std::optional<bool> as_flag() const {
    const std::optional<double> value = as_number();
    return value ? detail::as_flag(*value) : parse_flag(text);
  }

  /// A number is spelled in `digits`, which must outlive the result.
  [[nodiscard]] std::string_view as_text(std::string& digits) const {
    return is_text() ? text : std::string_view(digits = spelling_of(number));
  }

  /// For a message.
  [[nodiscard]] std::string shown() const {
    return is_text() ? excerpt(text) : spelling_of(number);
  }
};

}  // namespace hashcrbm::detail
