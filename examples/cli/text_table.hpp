#pragma once

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>
#include <string>
#include <vector>

namespace hashcrbm::cli {

using TextRow = std::vector<std::string>;

inline std::string decimal(double number, int places) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(places) << number;
  return std::isnan(number) ? "-" : text.str();
}

inline std::string percent(double share) {
  return std::isnan(share) ? "-" : decimal(100 * share, 2) + '%';
}

/// Lines the cells up: the first of each row to the left, and the others to the right.
inline std::string text_table(const std::vector<TextRow>& rows) {
  const auto characters = [](const std::string& utf8) {
    const auto starts_one = [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; };
    return static_cast<std::size_t>(std::ranges::count_if(utf8, starts_one));
  };
  std::vector<std::size_t> widths;
  for (const TextRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], characters(row[i]));
    }
  }
  std::string text;
  for (const TextRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - characters(row[i]), ' ');
      text += i == 0 ? row[i] + padding : "  " + padding + row[i];
    }
    text += '\n';
  }
  return text;
}

}  // namespace hashcrbm::cli
