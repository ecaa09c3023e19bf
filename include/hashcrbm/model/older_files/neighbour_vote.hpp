#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/id_lists.hpp>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// A share of the posterior that goes to the label sets of the nearest training rows, each in
/// proportion to a high power of its similarity.
///
/// No fit makes one: only a model of format version 1 can have a `share` above 0.
struct NeighbourVote {
  double share = 0;      ///< From 0, for no vote, to ½.
  double sharpness = 1;  ///< The power of the similarity.
  std::vector<Id> set_of_landmark;

  /// Mixes the vote into the probabilities `p` of the ascending `candidates`. A landmark whose set
  /// is no candidate, or whose similarity is 0, has no vote.
  template <Real Scalar>
  void mix_into(std::span<Scalar> p, Ids candidates, std::span<const Scalar> similarities) const {
    if (share == 0) {
      return;
    }
    const auto nearest =
        static_cast<double>(*std::max_element(similarities.begin(), similarities.end()));
    const double negligible = nearest * std::pow(1e-3, 1 / sharpness);
    const auto for_each_vote = [&](auto count) {
      for (std::size_t j = 0; j < similarities.size(); ++j) {
        if (const auto k = static_cast<double>(similarities[j]); k > negligible) {
          if (const auto at = position_of(candidates, set_of_landmark[j])) {
            count(p[*at], std::pow(k / nearest, sharpness));
          }
        }
      }
    };
    double total = 0;
    for_each_vote([&](Scalar& /*p*/, double vote) { total += vote; });
    if (total > 0) {
      for (Scalar& probability : p) {
        probability *= static_cast<Scalar>(1 - share);
      }
      for_each_vote(
          [&](Scalar& sum, double vote) { sum += static_cast<Scalar>(share * vote / total); });
    }
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.share, self.sharpness, self.set_of_landmark);
    archive.require(
        self.share >= 0 && self.share <= 0.5 && self.sharpness >= 1 && self.sharpness <= 1000,
        "the neighbours' vote is out of range");
  }
};

}  // namespace hashcrbm::detail
