#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/label_models/boosting/boosted_rows.hpp>
#include <hashcrbm/label_models/boosting/code_search.hpp>
#include <vector>

namespace hashcrbm::detail {

/// Draws the rows on which a round chooses its questions. A row's chance is in proportion to the
/// size of its gradient, and its weight makes up for that (Ibragimov and Gusev 2019). So a small
/// sample still has the rows of a rare label. Reuse it: it keeps its memory.
class RowSampler {
 public:
  /// Two samples with no row in common: one to search, and one to order the categories by.
  GradientSample searched;
  GradientSample ordering;
  LabelLanes noise;  ///< See `Shrinkage::for_noise`.

  void draw(const BoostedRows& rows, Random& random) {
    const auto count = static_cast<float>(rows.training_rows());
    const float share = std::clamp(size_factor / std::sqrt(count), min_share, max_chance);
    set_chances(rows.errors(), share * count);
    pick_rows(random);
    LabelLanes squares = prior_curvature;
    LabelLanes curvatures = prior_curvature;
    for (GradientSample* sample : {&searched, &ordering}) {
      sample->sums.resize(sample->rows.size());
      for (GradientSums* out = sample->sums.data(); const Id row : sample->rows) {
        const float weight = share / chances_[row];
        const auto [gradient, curvature] = rows.derivatives(row);
        *out++ = {weight * gradient, weight * curvature};
        squares += weight * gradient * gradient;
        curvatures += weight * curvature;
      }
    }
    noise = (squares / curvatures).max(min_noise).min(1 / min_noise);
  }

 private:
  /// A sample has this many times the square root of the number of rows. Twice as many take half as
  /// long again, and lower the loss by about a thousandth.
  static constexpr float size_factor = 40;
  /// A smaller sample would save little beside the pass over all the rows.
  static constexpr float min_share = 1.0F / 6;
  static constexpr float max_chance = 0.5F;
  static constexpr float prior_curvature = 0.1F;
  static constexpr float min_noise = 0.01F;

  void set_chances(std::span<const float> errors, float rows) {
    chances_.resize(errors.size());
    map_lanes<float>(chances_, [](Lanes<float> error) { return error.sqrt(); }, errors.data());
    const float scale = rows / std::max(sum_of<float>(chances_), 1e-9F);
    map_lanes<float>(
        chances_, [=](Lanes<float> size) { return (size * scale).min(max_chance); },
        chances_.data());
  }

  /// Each row gets a number from 0 to 1, and the samples take the two ends. The rows are in random
  /// order, so those numbers can be a random arithmetic sequence.
  void pick_rows(Random& random) {
    searched.rows.resize(chances_.size() + 1);
    ordering.rows.resize(chances_.size() + 1);
    Id* low = searched.rows.data();
    Id* high = ordering.rows.data();
    const auto step = static_cast<std::uint32_t>(random.bits());
    auto state = static_cast<std::uint32_t>(random.bits());
    for (Id row = 0; const float chance : chances_) {
      const float u = static_cast<float>((state += step) >> 8U) * 0x1p-24F;
      *low = *high = row++;
      low += static_cast<int>(u < chance);
      high += static_cast<int>(1 - u < chance);
    }
    searched.rows.resize(to_size(low - searched.rows.data()));
    ordering.rows.resize(to_size(high - ordering.rows.data()));
  }

  std::vector<float> chances_;
};

}  // namespace hashcrbm::detail
