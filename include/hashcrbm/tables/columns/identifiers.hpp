#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <hashcrbm/tables/columns/column_cells.hpp>
#include <numeric>
#include <string_view>

// Columns that name or count the rows, and so say nothing of a new one.
namespace hashcrbm::detail {

/// Whether the last word of a name is "id": id, user_id, Patient ID or userId, but not PAID.
inline bool ends_in_id(std::string_view name) {
  if (name.size() < 2 || !is_word(name.substr(name.size() - 2), "id")) {
    return false;
  }
  const char before = name.size() > 2 ? name[name.size() - 3] : ' ';
  const bool starts_camel_word = before == lower_letter(before) && name[name.size() - 2] == 'I';
  return is_ascii(before) && (!is_letter(before) || starts_camel_word);
}

/// What pandas and R call their row numbers, if anything.
inline bool is_index_name(std::string_view name) {
  return is_word(name, "index") || name.starts_with("Unnamed:");
}

/// Allows a few repeated identifiers, which resampling and joins leave.
inline bool seldom_repeat(const NameCounts& values) {
  return values.total >= 3 && 10 * values.size() >= 9 * values.total;
}

/// Whether whole numbers are strictly monotonic, and so dense that random ones would be expected to
/// have ten collisions. Rows may have been filtered out since they were counted.
/// Each of several joined `files` may start again.
inline bool counts_rows(const ColumnNumbers& numbers, std::size_t files) {
  const std::vector<double>& values = numbers.non_zeros;
  if (!numbers.are_whole || numbers.missing > 0 || numbers.zeros > files || values.size() < 2) {
    return false;
  }
  const double direction = values[1] > values[0] ? 1 : -1;
  std::size_t runs = 1;
  std::int64_t unit = 0;
  double span = 0;
  for (std::size_t i = 1; i < values.size() && runs <= files; ++i) {
    const double step = direction * (values[i] - values[i - 1]);
    if (step > 0 && step < 0x1p53) {
      unit = std::gcd(unit, static_cast<std::int64_t>(step));
      span += step;
    } else {
      ++runs;
    }
  }
  const auto rows = static_cast<double>(numbers.size());
  return runs <= files && unit > 0 &&
         rows * rows / (2 * (span / static_cast<double>(unit) + 1)) >= 10;
}

}  // namespace hashcrbm::detail
