#pragma once

#include <algorithm>
#include <array>
#include <cfloat>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

// Numbers in data files. They are read in the same way on every platform, and in every locale.
namespace hashcrbm {
namespace detail {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Removes a leading sign, and says whether it was a minus.
inline bool take_sign(std::string_view& text) {
  const bool negative = !text.empty() && text.front() == '-';
  text.remove_prefix(negative || (!text.empty() && text.front() == '+') ? 1 : 0);
  return negative;
}

/// Removes the leading digits and returns them. They are appended to `value`, modulo 2^64.
inline std::string_view take_digits(std::string_view& text, std::uint64_t& value) {
  const char* const start = text.data();
  std::size_t count = 0;
  for (; count < text.size() && is_digit(text[count]); ++count) {
    value = 10 * value + static_cast<std::uint64_t>(text[count] - '0');
  }
  text.remove_prefix(count);
  return {start, count};
}

inline std::size_t leading_zeros(std::string_view digits) {
  return std::min(digits.find_first_not_of('0'), digits.size());
}

/// The double nearest to `digits` × 10^`exponent`, where a few operations are sure to find it.
/// `digits` is below 10^19.
inline std::optional<double> round_quickly(std::uint64_t digits, std::int64_t exponent) {
  static constexpr std::array exact_powers{1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                           1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                           1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  constexpr bool rounds_once = FLT_EVAL_METHOD == 0;  // The x87 rounds to a wider type first.
  const auto places = static_cast<std::uint64_t>(exponent < 0 ? -exponent : exponent);
  if (!rounds_once || places >= exact_powers.size()) {
    return std::nullopt;
  }
  const double power = exact_powers[static_cast<std::size_t>(places)];
  const auto high = static_cast<double>(digits);
  if (digits <= std::uint64_t{1} << 53U) {  // Both operands are exact, so one rounding is made.
    return exponent < 0 ? high / power : high * power;
  }
  if (exponent > 0) {
    return std::nullopt;
  }
  // Doubles written in full have 17 to 19 digits. The division's remainder is exact, so the
  // correction is right to two roundings. That settles all but a near tie.
  const auto low = static_cast<std::int64_t>(digits - static_cast<std::uint64_t>(high));
  const double quotient = high / power;
  const double correction = (std::fma(-quotient, power, high) + static_cast<double>(low)) / power;
  const double rounded = quotient + correction * (1 - 0x1p-49);
  if (rounded != quotient + correction * (1 + 0x1p-49)) {
    return std::nullopt;
  }
  return rounded;
}

/// The same for any digits. `strtod` is given no decimal point, so the locale does not matter.
inline double round_exactly(std::string_view whole, std::string_view fraction,
                            std::int64_t exponent) {
  std::string text(whole);
  text.append(fraction).append("e").append(std::to_string(exponent));
  return std::strtod(text.c_str(), nullptr);
}

}  // namespace detail

/// The double nearest to the decimal number that is all of `text`, such as -12, +.5 or 1e-3.
/// Nothing for any other text, and for a number too large for a double. One too small is 0.
inline std::optional<double> parse_number(std::string_view text) {
  constexpr std::size_t max_exact_digits = 19;  // Of a 64-bit integer.
  const bool negative = detail::take_sign(text);
  std::uint64_t digits = 0;
  const std::string_view whole = detail::take_digits(text, digits);
  std::string_view fraction;
  if (!text.empty() && text.front() == '.') {
    text.remove_prefix(1);
    fraction = detail::take_digits(text, digits);
  }
  std::size_t digit_count = whole.size() + fraction.size();
  if (digit_count == 0) {
    return std::nullopt;
  }

  auto exponent = -static_cast<std::int64_t>(fraction.size());
  if (!text.empty()) {
    const bool has_exponent = text.front() == 'e' || text.front() == 'E';
    text.remove_prefix(1);
    const bool downwards = detail::take_sign(text);
    std::uint64_t places = 0;
    const std::string_view written = detail::take_digits(text, places);
    if (!has_exponent || written.empty() || !text.empty()) {
      return std::nullopt;
    }
    if (written.size() > 9 && written.size() - detail::leading_zeros(written) > 9) {
      places = 1'000'000'000;  // Beyond any double, whatever digits a line can hold.
    }
    exponent += (downwards ? -1 : 1) * static_cast<std::int64_t>(places);
  }

  if (digit_count > max_exact_digits) {
    const std::size_t zeros = detail::leading_zeros(whole);
    digit_count -= zeros + (zeros == whole.size() ? detail::leading_zeros(fraction) : 0);
  }
  const auto quick =
      digit_count <= max_exact_digits ? detail::round_quickly(digits, exponent) : std::nullopt;
  const double size = quick ? *quick : detail::round_exactly(whole, fraction, exponent);
  if (std::isinf(size)) {
    return std::nullopt;
  }
  return negative ? -size : size;
}

/// The whole number that is all of `text`, which may be written 3 or 3.0.
inline std::optional<std::uint64_t> parse_whole(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  const bool whole = text.empty() || (text.front() == '.' &&
                                      text.find_first_not_of('0', 1) == std::string_view::npos);
  if (error != std::errc{} || !whole) {
    return std::nullopt;
  }
  return number;
}

}  // namespace hashcrbm
