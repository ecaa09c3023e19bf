#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/lanes.hpp>
#include <limits>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// The scores of which held-out rows say something.
template <Real Scalar>
struct ScoreRange {
  Scalar low = std::numeric_limits<Scalar>::max();
  Scalar high = std::numeric_limits<Scalar>::lowest();

  void extend(Scalar score) { *this = {std::min(low, score), std::max(high, score)}; }

  /// New rows, and the model that is fitted on all rows, give scores a little beyond any that was
  /// held out. So a range goes on for its own width on each side.
  void widen() {
    if (low <= high) {
      *this = {low - (high - low), high + (high - low)};
    }
  }

  /// An empty range leaves the score as it is.
  [[nodiscard]] Scalar nearest(Scalar score) const {
    return low <= high ? std::clamp(score, low, high) : score;
  }

  static void fields(auto& self, Archive auto& archive) { archive(self.low, self.high); }
};

/// Cuts a score into pieces, so that a weighted sum of the pieces is any function of it that is
/// linear between the knots.
template <Real Scalar, std::size_t Knots>
struct Pieces {
  static constexpr std::size_t size = Knots + 1;

  ScoreRange<Scalar> range;
  Scalar centre = 0;
  Scalar spread = 1;
  std::vector<Scalar> knots = std::vector<Scalar>(Knots);  ///< Ascending, and standardised.

  /// The score in standard units. The bound keeps an outlier from swamping the fit.
  [[nodiscard]] Lanes<Scalar> standard(Lanes<Scalar> score) const {
    const Lanes<Scalar> within =
        range.low <= range.high ? score.max(range.low).min(range.high) : score;
    return ((within - centre) / spread).max(-30).min(30);
  }

  /// Calls `put` with each piece. They add up to the standard score, and each is 0 where that is.
  void cut(Lanes<Scalar> score, auto put) const {
    const Lanes<Scalar> z = standard(score);
    Lanes<Scalar> below;
    for (const Scalar knot : knots) {
      const Lanes<Scalar> up_to_knot = z.min(knot) - std::min(Scalar{0}, knot);
      put(up_to_knot - std::exchange(below, up_to_knot));
    }
    put(z - below);
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.range, self.centre, self.spread, self.knots);
    archive.require(self.knots.size() == Knots && all_finite<Scalar>(self.knots) &&
                        self.spread > 0 && std::isfinite(self.centre + self.spread),
                    "the calibration's knots are out of range");
  }
};

}  // namespace hashcrbm::detail
