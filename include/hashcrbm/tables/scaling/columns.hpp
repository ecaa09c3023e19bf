#pragma once

#include <algorithm>
#include <hashcrbm/core/feature_view.hpp>
#include <hashcrbm/core/lists.hpp>
#include <span>
#include <vector>

// Column statistics of data that is stored by rows.
namespace hashcrbm::detail {

inline std::vector<std::size_t> non_zeros_by_column(const FeatureView& X) {
  std::vector<std::size_t> counts(to_size(X.cols()));
  X.for_each_non_zero([&](Id, Id column, double) { ++counts[column]; });
  return counts;
}

/// Calls `visit(column, values)` with the non-zero values of each column for which `non_zeros` has
/// a count, from left to right. A large matrix is gathered an eighth at a time, so it is never
/// copied whole.
template <std::invocable<Id, std::span<const double>> Visit>
void for_each_column(const FeatureView& X, const std::vector<std::size_t>& non_zeros, Visit visit) {
  std::size_t total = 0;
  for (const std::size_t count : non_zeros) {
    total += count;
  }
  const std::size_t slab_entries = std::max<std::size_t>(total / 8, 1U << 23U);
  for (Id first = 0, end = 0; total > 0 && first < non_zeros.size(); first = end) {
    for (std::size_t entries = 0; end < non_zeros.size() && entries <= slab_entries;) {
      entries += non_zeros[end++];
    }
    const auto slab = Lists<double>::grouped(end - first, [&](auto put) {
      X.for_each_non_zero([&](Id, Id column, double value) {
        if (column >= first && column < end && non_zeros[column] > 0) {
          put(column - first, value);
        }
      });
    });
    for (Id column = first; column < end; ++column) {
      if (non_zeros[column] > 0) {
        visit(column, slab[column - first]);
      }
    }
  }
}

}  // namespace hashcrbm::detail
