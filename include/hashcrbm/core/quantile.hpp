#pragma once

#include <algorithm>
#include <cstddef>
#include <hashcrbm/core/types.hpp>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// The value with `fraction` of the others below it, rounding down. Reorders `values`, which must
/// not be empty.
inline double quantile(std::span<double> values, double fraction) {
  const auto rank = static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), values.begin() + rank, values.end());
  return values.begin()[rank];
}

/// The positions of `values`, from the largest value down. A tie goes to the lower position.
EIGEN_DONT_INLINE inline std::vector<Id> largest_first(std::span<const double> values) {
  std::vector<std::pair<double, Id>> ranked(values.size());
  for (Id i = 0; i < ranked.size(); ++i) {
    ranked[i] = {-values[i], i};
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<Id> positions(ranked.size());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    positions[i] = ranked[i].second;
  }
  return positions;
}

/// The first `count` of those positions, ascending.
HASHCRBM_COLD inline std::vector<Id> largest_positions(std::span<const double> values,
                                                       std::size_t count) {
  std::vector<Id> positions = largest_first(values);
  positions.resize(std::min(count, positions.size()));
  std::sort(positions.data(), positions.data() + positions.size());
  return positions;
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
