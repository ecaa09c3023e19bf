#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace hashcrbm::detail {

/// The value with `fraction` of the others below it, rounding down. Reorders `values`, which must
/// not be empty.
inline double quantile(std::span<double> values, double fraction) {
  const auto rank = static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, values.begin() + rank);
  return values.begin()[rank];
}

}  // namespace hashcrbm::detail
