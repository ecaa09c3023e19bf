#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <hashcrbm/tables/values/words.hpp>
#include <optional>
#include <string>
#include <string_view>

// Numbers as people write them, with a decimal point or a decimal comma.
namespace hashcrbm::detail {

inline std::optional<double> parse_decimal(std::string_view text) {
  constexpr std::size_t max_length_with_comma = 400;
  if (const auto number = parse_number(text)) {
    return number;
  }
  if (text.size() > max_length_with_comma || !has(text, ',')) {
    return std::nullopt;
  }
  std::string with_point(text);
  with_point[text.find(',')] = '.';
  return parse_number(with_point);
}

/// Whether the mark in a number could just as well separate thousands: 1,234 but not 0,234 or 1,23.
inline bool could_be_thousands(std::string_view text, char mark) {
  take_sign(text);
  return text.size() >= 5 && text.size() <= 7 && text[text.size() - 4] == mark &&
         text.front() != '0' && text.find_first_of("eE") == std::string_view::npos;
}

/// A number, or one in a form that has no single reading: 1,234.5, $12, 7%, (3) or 3-.
inline bool looks_like_number(std::string_view text) {
  if (parse_decimal(text)) {
    return true;
  }
  text.remove_prefix(text.starts_with('-') ? 1 : 0);
  text.remove_suffix(text.ends_with('-') ? 1 : 0);
  std::size_t digits = 0;
  std::size_t non_ascii = 0;  // The bytes of currency signs, narrow spaces and the true minus.
  for (const char c : text) {
    if (is_digit(c)) {
      ++digits;
    } else if (!is_ascii(c)) {
      ++non_ascii;
    } else if (!has(" ,.'_$%()", c)) {
      return false;
    }
  }
  // Points that do not separate groups of three digits make a version or an address, such as
  // 1.2.10.
  bool is_version = false;
  if (const std::size_t first = text.find('.'); first != text.rfind('.') && !has(text, ',')) {
    for (std::size_t at = first; at < text.size(); ++at) {
      is_version |= (text[at] == '.') != ((at - first) % 4 == 0) || (text.size() - first) % 4 != 0;
    }
  }
  return digits > 0 && non_ascii <= 3 + digits && !is_version;
}

/// The fewest digits that read back as the same number. A whole one has no exponent.
inline std::string spelling_of(double number) {
  std::array<char, 32> digits{};
  char* const first = digits.data();
  char* const last = first + digits.size();
  const bool is_whole = number == std::floor(number) && std::abs(number) < 1e18;
  return {first, is_whole ? std::to_chars(first, last, static_cast<std::int64_t>(number)).ptr
                          : std::to_chars(first, last, number).ptr};
}

/// 7 for 7.0, which is how pandas saves whole numbers that stand beside a missing one.
inline std::string_view without_zero_fraction(std::string_view text) {
  return parse_whole(text) ? text.substr(0, text.find('.')) : text;
}

}  // namespace hashcrbm::detail
