#include <array>
#include <bit>
#include <cfloat>
#include <clocale>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <hashcrbm/tables/values/parse_number.hpp>
#include <optional>
#include <random>
#include <regex>
#include <string>

#include "support/catch.hpp"

namespace parse_number_test {

using hashcrbm::parse_number;

/// The C library's reading of the text as it stands, in the "C" locale.
std::optional<double> oracle(const std::string& text) {
  const double number = std::strtod(text.c_str(), nullptr);
  return std::isinf(number) ? std::nullopt : std::optional(number);
}

void require_same(const std::string& text, std::optional<double> expected) {
  const auto parsed = parse_number(text);
  if (parsed.has_value() != expected.has_value() ||
      std::bit_cast<std::uint64_t>(parsed.value_or(0)) !=
          std::bit_cast<std::uint64_t>(expected.value_or(0))) {
    FAIL("misread: " << text);
  }
}

TEST_CASE("random decimals are read as the C library reads them") {
  std::mt19937_64 random(1);
  const auto digits = [&](std::uint64_t most) {
    std::string text;
    for (auto count = random() % (most + 1); count > 0; --count) {
      text += static_cast<char>('0' + random() % 10);
    }
    return text;
  };
  for (int i = 0; i < 200'000; ++i) {
    std::string text = i % 2 == 0 ? "-0" : "0";
    text += digits(i % 3 == 0 ? 22 : 3) + '.';
    text += digits(22);
    if (i % 5 < 2) {
      text +=
          (random() % 2 == 0 ? "e-" : "E+") + std::to_string(random() % (i % 5 == 0 ? 30 : 350));
    }
    require_same(text, oracle(text));
  }
}

TEST_CASE("a double that is printed in full is read back bit for bit") {
  std::mt19937_64 random(2);
  for (int i = 0; i < 100'000; ++i) {
    const double number = i % 2 == 0 ? std::bit_cast<double>(random())
                                     : std::ldexp(static_cast<double>(random()), -(i % 90));
    std::array<char, 40> text{};
    REQUIRE(std::snprintf(text.data(), text.size(), "%.*e", 16 + i % 3, number) > 0);
    require_same(text.data(), std::isfinite(number) ? std::optional(number) : std::nullopt);
  }
}

TEST_CASE("a number halfway between two doubles goes to the even one") {
  std::mt19937_64 random(3);
  for (int i = 0; i < 20'000; ++i) {
    // From 2^52 to 2^53, the doubles are the whole numbers.
    const std::uint64_t below = (std::uint64_t{1} << 52U) + (random() >> 12U);
    const std::string whole = std::to_string(below);
    require_same(whole + ".5", static_cast<double>(below + below % 2));
    require_same(whole + ".499", static_cast<double>(below));
    require_same(whole + ".501", static_cast<double>(below + 1));
    require_same(whole + ".5000000000000000000001", static_cast<double>(below + 1));
  }
}

TEST_CASE("only a whole text in the grammar of a decimal is a number") {
  const std::regex grammar("[-+]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][-+]?[0-9]+)?");
  const std::string letters = "0019..eE+- x,";
  std::mt19937 random(4);
  for (int i = 0; i < 30'000; ++i) {
    std::string text;
    for (auto length = random() % 7; length > 0; --length) {
      text += letters[random() % letters.size()];
    }
    require_same(text, std::regex_match(text, grammar) ? oracle(text) : std::nullopt);
  }
  for (const char* const text : {"inf", "nan", "infinity", "0x1p3"}) {
    CHECK_FALSE(parse_number(text));
  }
}

TEST_CASE("numbers at the ends of the range") {
  CHECK(parse_number("1.7976931348623157e308") == DBL_MAX);
  CHECK(parse_number("4.9406564584124654e-324") == DBL_TRUE_MIN);
  CHECK_FALSE(parse_number("1.7976931348623159e308"));
  CHECK_FALSE(parse_number("1e18446744073709551616"));
  CHECK(parse_number("1e-18446744073709551616") == 0.0);
  CHECK(parse_number("0e99999999999") == 0.0);
  CHECK(parse_number("1e00000000000000000000002") == 100.0);
  CHECK(parse_number("18446744073709551616") == 0x1p64);
  CHECK(parse_number("0." + std::string(5000, '0') + "25e5001") == 2.5);
}

TEST_CASE("the C locale's decimal mark does not change a number") {
  const std::string before = std::setlocale(LC_NUMERIC, nullptr);
  // Where it is not installed, the locale stays as it is.
  static_cast<void>(std::setlocale(LC_NUMERIC, "de_DE.UTF-8"));
  const auto point = parse_number("1.500000000000000000000001");
  const auto comma = parse_number("1,5");
  static_cast<void>(std::setlocale(LC_NUMERIC, before.c_str()));
  CHECK(point == 1.5);
  CHECK_FALSE(comma);
}

}  // namespace parse_number_test
