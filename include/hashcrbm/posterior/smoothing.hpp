#pragma once

#include <algorithm>
#include <hashcrbm/core/archive.hpp>
#include <limits>
#include <vector>

namespace hashcrbm {

/// Keeps label probabilities off 0 and 1.
///
/// The closed model gives 0 to a label that no candidate has, which costs an infinite log loss
/// and ranks all such labels alike. Smoothing takes 0 to ε·f and 1 to 1 − ε·(1 − f), for a label of
/// frequency f. It leaves ½ where it is and is linear in between, so no decision changes.
struct Smoothing {
  double strength = 0;              ///< ε, from 0 to ½.
  std::vector<double> frequencies;  ///< Of each label in training, never 0 or 1.

  template <Real Scalar>
  [[nodiscard]] Scalar of(Id label, Scalar p) const {
    if (strength == 0) {
      return p;
    }
    // Rounding must not land on 0 or 1, nor on ½ from above.
    constexpr Scalar above_zero = std::numeric_limits<Scalar>::min();
    constexpr Scalar above_half = (1 + std::numeric_limits<Scalar>::epsilon()) / 2;
    constexpr Scalar below_one = 1 - std::numeric_limits<Scalar>::epsilon();
    const double side = 1 - 2 * static_cast<double>(p);
    const double target = side > 0 ? frequencies[label] : 1 - frequencies[label];
    const double smoothed = static_cast<double>(p) + strength * target * side;
    return std::clamp(static_cast<Scalar>(smoothed), side < 0 ? above_half : above_zero, below_one);
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.strength, self.frequencies);
    archive.require(self.strength >= 0 && self.strength <= 0.5 &&
                        std::all_of(self.frequencies.begin(), self.frequencies.end(),
                                    [](double f) { return f > 0 && f < 1; }),
                    "the smoothing is out of range");
  }
};

}  // namespace hashcrbm
