#pragma once

#include <cstddef>
#include <hashcrbm/label_models/boosting/label_lanes.hpp>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// How far a bucket trusts its own rows, for each label.
struct Shrinkage {
  LabelLanes penalty = 0;   ///< λ, which is added to the curvature.
  LabelLanes min_gain = 0;  ///< What a split gains by chance, on average.

  /// `noise` is the rows' squared gradients over their curvature. It is 1 for a label that is
  /// partly chance, and near 0 for one that follows a rule, where a few rows are evidence enough.
  static Shrinkage for_noise(const LabelLanes& noise) {
    constexpr float usual_penalty = 1.5F;
    return {usual_penalty * noise, noise};
  }

  /// Twice the fall in each label's loss if a part of a bucket, with gradient g and curvature h,
  /// gets another step than the rest. `mean` is the whole bucket's gradient over its curvature H.
  ///
  ///     (g − h · mean)² · (1 / (h + λ) + 1 / (H − h + λ))
  [[nodiscard]] EIGEN_ALWAYS_INLINE LabelLanes gain(const LabelLanes& gradient,
                                                    const LabelLanes& curvature,
                                                    const LabelLanes& mean,
                                                    const LabelLanes& whole_curvature) const {
    const LabelLanes excess = gradient - curvature * mean;
    const LabelLanes inside = curvature + penalty;
    const LabelLanes both = whole_curvature + 2 * penalty;
    return excess * excess * both / (inside * (both - inside)).max(penalty * penalty);
  }

  /// The mean of that gain if the parts, which have these curvatures, differ only by chance.
  [[nodiscard]] LabelLanes gain_by_chance(const LabelLanes& a, const LabelLanes& b) const {
    return min_gain * a * b / (a + b).max(1e-9F) * (1 / (a + penalty) + 1 / (b + penalty));
  }

  static LabelLanes mean_of(const GradientSums& whole) {
    return whole.gradient() / whole.curvature().max(1e-6F);
  }
};

/// The step in log-odds for each bucket of a table, from the sums over its rows.
///
/// A bit at a time, each half of a bucket takes a Newton step from its parent's value. It takes it
/// as far as the label's gain passes chance in all the buckets together, and half of that in its
/// own. So an empty bucket keeps its parent's value, and so does a label that the question was not
/// asked for.
inline std::vector<LabelLanes> newton_steps(std::span<const GradientSums> buckets,
                                            Shrinkage shrinkage) {
  // A binary heap, whose last level is the buckets.
  std::vector<GradientSums> sums(2 * buckets.size());
  std::copy(buckets.begin(), buckets.end(), sums.begin() + std::ssize(buckets));
  for (std::size_t node = sums.size() - 1; node > 1; --node) {
    sums[node / 2] += sums[node];
  }
  const auto newton_step = [&](const GradientSums& rows, const LabelLanes& from) {
    return (0 - rows.gradient() - rows.curvature() * from) / (rows.curvature() + shrinkage.penalty);
  };
  const auto beyond = [](const LabelLanes& gain, const LabelLanes& chance) {
    return (gain - chance).max(0) / gain.max(1e-9F);
  };
  std::vector<LabelLanes> steps(sums.size());
  std::vector<LabelLanes> gains(buckets.size());
  steps[1] = newton_step(sums[1], 0);
  for (std::size_t first = 1; first < buckets.size(); first *= 2) {
    LabelLanes gain;
    LabelLanes chance;
    for (std::size_t node = first; node < 2 * first; ++node) {
      const GradientSums& half = sums[2 * node];
      gain += gains[node] = shrinkage.gain(half.gradient(), half.curvature(),
                                           Shrinkage::mean_of(sums[node]), sums[node].curvature());
      chance += shrinkage.gain_by_chance(half.curvature(), sums[2 * node + 1].curvature());
    }
    const LabelLanes of_level = beyond(gain, chance);
    for (std::size_t node = first; node < 2 * first; ++node) {
      const LabelLanes trust = of_level * beyond(gains[node], shrinkage.min_gain / 2);
      for (const std::size_t half : {2 * node, 2 * node + 1}) {
        steps[half] = steps[node] + trust * newton_step(sums[half], steps[node]);
      }
    }
  }
  return {steps.begin() + std::ssize(buckets), steps.end()};
}

}  // namespace hashcrbm::detail
