#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <hashcrbm/core/quantile.hpp>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/label_models/boosting/code_search.hpp>

// A round asks only some of a column's questions, and each round others.
namespace hashcrbm::detail {

/// Merges neighbouring bins of a number into about `ranks`, at a random offset. So the search is
/// coarse, yet over the rounds it meets every threshold. A missing value goes to either end.
inline RankedColumn rank_numbers(Id column, std::size_t bins, std::size_t ranks, Random& random) {
  const std::size_t width = (bins - 2) / ranks + 1;
  const auto offset = static_cast<std::uint32_t>(random.below(width));
  const auto first = static_cast<std::uint32_t>(random.below(2));
  RankedColumn ranked{column, (bins - 2 + offset) / width + 2};
  // Fixed point, which is exact for so few bins, spares a division for each.
  const auto inverse = static_cast<std::uint32_t>((1U << 16U) / width + 1);
  for (std::uint32_t bin = 1; bin < ranked.rank_of_bin.size(); ++bin) {
    const auto place = std::min(bin, static_cast<std::uint32_t>(bins - 1)) - 1 + offset;
    ranked.rank_of_bin[bin] = static_cast<std::uint8_t>(first + (place * inverse >> 16U));
  }
  ranked.rank_of_bin[BinnedColumn::missing] =
      static_cast<std::uint8_t>(first == 1 ? 0 : ranked.ranks - 1);
  return ranked;
}

/// Orders the values of a category by the Newton step of one label, which is drawn by how much the
/// category says of it. The `sample` must have other rows than the search. Otherwise a category of
/// many values would seem to gain much by chance.
inline RankedColumn rank_categories(Id column, const BinnedRows& bins, const GradientSample& sample,
                                    std::size_t ranks, Shrinkage shrinkage, Random& random) {
  constexpr std::size_t enough_rows_for_a_bin = 192;
  const std::size_t count = bins.columns()[column].bins;
  std::vector<GradientSums> sums(count);
  const Bin* const of_row = bins[column].data();
  for (std::size_t i = 0; i < std::min(sample.rows.size(), enough_rows_for_a_bin * count); ++i) {
    sums[of_row[sample.rows[i]]] += sample.sums[i];
  }
  const LabelLanes penalty = 2 * shrinkage.penalty;
  LabelLanes gains;
  for (const GradientSums& of_bin : sums) {
    gains += of_bin.gradient() * of_bin.gradient() / (of_bin.curvature() + penalty);
  }
  gains = gains * gains;
  std::size_t lane = 0;
  for (auto left = static_cast<float>(random.uniform()) * gains.sum();
       lane + 1 < LabelLanes::size && left >= gains[lane]; ++lane) {
    left -= gains[lane];
  }
  std::vector<double> steps(count);
  for (std::size_t bin = 0; bin < count; ++bin) {
    steps[bin] = (sums[bin].gradient() / (sums[bin].curvature() + penalty))[lane];
  }
  RankedColumn ranked{column, std::min(ranks, count)};
  for (std::size_t place = 0; const Id bin : largest_first(steps)) {
    ranked.rank_of_bin[bin] = static_cast<std::uint8_t>(place++ * ranked.ranks / count);
  }
  return ranked;
}

}  // namespace hashcrbm::detail
