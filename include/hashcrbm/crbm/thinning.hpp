#pragma once

#include <cmath>
#include <concepts>
#include <hashcrbm/core/types.hpp>
#include <span>

namespace hashcrbm::detail {

/// Calls `visit(i, weight)` for a few of the probabilities `p`, so that a sum over the visits has
/// the same total weight as one over all of `p`, and the same expectation.
///
/// A probability of `threshold` or more is visited as it is. The others are laid end to end and cut
/// into equal pieces of at most `threshold`. Each piece goes whole to whichever lies `offset` of
/// the way along it, for an `offset` uniform on [0, 1). This is systematic resampling.
template <Real Scalar, std::invocable<std::size_t, Scalar> Visit>
void for_each_thinned(std::span<const Scalar> p, Scalar threshold, Scalar offset, Visit visit) {
  const Scalar below = (as_array(p) < threshold).select(as_array(p), Scalar{0}).sum();
  const Scalar piece = below > 0 ? below / std::ceil(below / threshold) : threshold;
  Scalar to_next = offset * piece;
  for (std::size_t i = 0; i < p.size(); ++i) {
    if (p[i] >= threshold) {
      visit(i, p[i]);
    } else if (to_next -= p[i]; to_next < 0) {
      const Scalar weight = piece * std::ceil(-to_next / piece);
      to_next += weight;
      visit(i, weight);
    }
  }
}

}  // namespace hashcrbm::detail
