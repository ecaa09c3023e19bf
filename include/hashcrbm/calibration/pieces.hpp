#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/archive.hpp>
#include <limits>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// The scores that held-out rows had.
template <Real Scalar>
struct ScoreRange {
  Scalar low = std::numeric_limits<Scalar>::max();
  Scalar high = std::numeric_limits<Scalar>::lowest();

  void extend(Scalar score) { *this = {std::min(low, score), std::max(high, score)}; }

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
  [[nodiscard]] Scalar standard(Scalar score) const {
    return std::clamp((range.nearest(score) - centre) / spread, Scalar{-30}, Scalar{30});
  }

  /// The pieces add up to the standard score, and each is 0 where that is.
  Scalar* write(Scalar score, Scalar* out) const {
    const Scalar z = standard(score);
    Scalar below = 0;
    for (const Scalar knot : knots) {
      const Scalar up_to_knot = std::min(z, knot) - std::min(Scalar{0}, knot);
      *out++ = up_to_knot - std::exchange(below, up_to_knot);
    }
    *out++ = z - below;
    return out;
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.range, self.centre, self.spread, self.knots);
    archive.require(self.knots.size() == Knots && all_finite<Scalar>(self.knots) &&
                        self.spread > 0 && std::isfinite(self.centre + self.spread),
                    "the calibration's knots are out of range");
  }
};

}  // namespace hashcrbm::detail
