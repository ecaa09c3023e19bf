#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>

namespace hashcrbm::detail {

/// The value with `fraction` of the others below it, rounding down. Reorders `values`, which must
/// not be empty.
inline double quantile(std::span<double> values, double fraction) {
  const auto rank = static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), values.begin() + rank, values.end());
  return values.begin()[rank];
}

/// Half way between two different neighbours of `sorted`, with as nearly as can be `rank` of the
/// values below. They must not all be equal.
inline double gap_near_rank(std::span<const double> sorted, std::ptrdiff_t rank) {
  const auto target = sorted.begin() + std::min(rank, std::ssize(sorted) - 1);
  const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), *target);
  const bool below =
      last == sorted.end() || (first != sorted.begin() && target - first <= last - target);
  const auto above = below ? first : last;
  return std::midpoint(above[-1], above[0]);
}

}  // namespace hashcrbm::detail
