#pragma once

#include <array>
#include <charconv>
#include <hashcrbm/core/types.hpp>
#include <hashcrbm/tables/values/parse_number.hpp>
#include <span>
#include <string>

// Lines of CSV, each with its line end. There is always at least one field.
namespace hashcrbm::cli {

/// A spreadsheet runs text that starts like a formula even in quotes. An apostrophe stops it. A
/// plain number, such as -5, needs none.
inline std::string csv_field(std::string text) {
  const std::size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && text.find_first_of("=+-@\t\r\n") == first &&
      !parse_number(text)) {
    text.insert(0, 1, '\'');
  }
  if (!text.empty() && text.find_first_of(",;\"\t\r\n") == std::string::npos) {
    return text;
  }
  std::string field = "\"";
  for (const char c : text) {
    field.append(c == '"' ? 2 : 1, c);
  }
  return field + '"';
}

inline std::string names_line(std::span<const std::string> names) {
  std::string line;
  for (const std::string& name : names) {
    line += csv_field(name) + ',';
  }
  line.back() = '\n';
  return line;
}

inline std::string labels_line(Ids on, std::size_t label_count) {
  std::string line(2 * label_count, ',');
  for (std::size_t label = 0; label < label_count; ++label) {
    line[2 * label] = '0';
  }
  for (const std::size_t label : on) {
    line[2 * label] = '1';
  }
  line.back() = '\n';
  return line;
}

/// The fewest digits that read back as the same float.
inline std::string number_field(float number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

inline std::string numbers_line(std::span<const float> numbers) {
  std::string line;
  for (const float number : numbers) {
    line += number_field(number);
    line += ',';
  }
  line.back() = '\n';
  return line;
}

}  // namespace hashcrbm::cli
