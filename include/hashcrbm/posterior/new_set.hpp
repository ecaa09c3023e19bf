#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/id_lists.hpp>
#include <hashcrbm/core/quantile.hpp>
#include <iterator>
#include <queue>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm {

/// A label set and its probability.
struct RankedSet {
  std::vector<Id> labels;  ///< The labels that are on, ascending.
  double probability = 0;
};

/// The small probability of each label in the inputs whose shortlist does not have it.
struct BaseRates {
  std::vector<double> rates;
  std::vector<double> log_off;  ///< log(1 − rate).
  std::vector<Id> likeliest_first;
  double total = 0;     ///< Of the rates.
  double log_none = 0;  ///< The log probability that no label is on.

  BaseRates() = default;

  /// In proportion to the labels' `frequencies`, up to a tenth.
  HASHCRBM_COLD BaseRates(std::span<const double> frequencies, double factor)
      : likeliest_first(detail::largest_first(frequencies)) {
    for (const double frequency : frequencies) {
      total += rates.emplace_back(std::min(factor * frequency, 0.1));
      log_none += log_off.emplace_back(std::log1p(-rates.back()));
    }
  }
};

/// The candidate "a new set", which spreads its probability π over all label sets v by a
/// distribution q(v) of independent labels.
template <Real Scalar>
struct NewSet {
  Scalar probability = 0;                 ///< π.
  Ids labels = {};                        ///< Those that have a rate of their own, in any order.
  std::span<const Scalar> rates = {};     ///< The probability that each of them is on.
  std::span<const Scalar> log_odds = {};  ///< The same as log-odds, infinite for a known label.
  const BaseRates* others = nullptr;      ///< For the other labels. Without it they are off.
  Ids mode = {};                          ///< The labels of the likeliest set, ascending.
  Scalar mode_share = 0;                  ///< Its q(v).
  std::span<const Scalar> candidate_shares = {};  ///< q(z) of each stored candidate.

  /// The `count` likeliest sets with their q(v), or all that there are.
  ///
  /// Any set is the mode with some labels flipped, and a flip costs the size of the label's
  /// log-odds. With the flips in order of cost, a choice of them has two successors that cost no
  /// less: add the flip after its last, or replace its last by that one.
  [[nodiscard]] std::vector<RankedSet> likeliest(std::size_t count) const {
    const std::vector<std::pair<double, Id>> flips = cheapest_flips(count);
    std::vector<RankedSet> sets{{{mode.begin(), mode.end()}, static_cast<double>(mode_share)}};
    std::priority_queue<Choice> waiting;
    const auto offer = [&](std::size_t base, std::size_t flip) {
      if (flip < flips.size()) {
        waiting.push({sets[base].probability * std::exp(-flips[flip].first), base, flip});
      }
    };
    for (offer(0, 0); sets.size() < count && !waiting.empty();) {
      const auto [share, base, flip] = waiting.top();
      waiting.pop();
      RankedSet next{{}, share};
      const Id* const flipped = &flips[flip].second;
      std::set_symmetric_difference(sets[base].labels.begin(), sets[base].labels.end(), flipped,
                                    flipped + 1, std::back_inserter(next.labels));
      sets.push_back(std::move(next));
      offer(sets.size() - 1, flip + 1);
      offer(base, flip + 1);
    }
    return sets;
  }

 private:
  /// An earlier set with one more label flipped.
  struct Choice {
    double share = 0;
    std::size_t base = 0;
    std::size_t flip = 0;

    bool operator<(const Choice& other) const {
      return share != other.share ? share < other.share
                                  : std::pair(base, flip) > std::pair(other.base, other.flip);
    }
  };

  /// Costs and labels. Of the labels that have only a base rate, `count` are enough.
  [[nodiscard]] std::vector<std::pair<double, Id>> cheapest_flips(std::size_t count) const {
    std::vector<std::pair<double, Id>> flips;
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (std::isfinite(log_odds[i])) {
        flips.emplace_back(std::abs(log_odds[i]), labels[i]);
      }
    }
    std::vector<Id> listed(labels.begin(), labels.end());
    std::sort(listed.data(), listed.data() + listed.size());
    for (const Id label : others != nullptr ? Ids(others->likeliest_first) : Ids()) {
      if (count > 0 && !detail::has_id(listed, label)) {
        flips.emplace_back(std::log(1 / others->rates[label] - 1), label);
        --count;
      }
    }
    std::sort(flips.begin(), flips.end());
    return flips;
  }
};

}  // namespace hashcrbm
