#pragma once

#include <algorithm>
#include <cstdint>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/core/quantile.hpp>
#include <hashcrbm/posterior/decisions/decision_rule.hpp>
#include <hashcrbm/posterior/new_set.hpp>
#include <hashcrbm/posterior/smoothing.hpp>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm {

/// A view of one input's distribution over all label sets v:
///
///     p(v) = π·q(v) + (`probabilities[i]` if v is candidate i)
///
/// π and q are those of `new_set`. In the paper's model π is 0.
template <Real Scalar>
struct Posterior {
  const LabelSets* sets = nullptr;
  Ids candidates;
  std::span<const Scalar> probabilities;  ///< They sum to 1 − π.
  const Smoothing* smoothing = nullptr;
  NewSet<Scalar> new_set = {};
  const Labels* known = nullptr;  ///< The labels that it is conditioned on, if any.
  Index known_row = 0;            ///< Its row among those.
  const OperatingPoints* points = nullptr;

  [[nodiscard]] std::size_t size() const { return candidates.size(); }

  /// The labels of candidate i.
  [[nodiscard]] Ids labels(std::size_t i) const { return (*sets)[candidates[i]]; }

  /// p(v) of candidate i, with what the new set adds to it.
  [[nodiscard]] Scalar probability(std::size_t i) const {
    return probabilities[i] + (is_open() ? new_set.probability * new_set.candidate_shares[i] : 0);
  }

  /// Each label's threshold under a decision. Empty if it has none.
  [[nodiscard]] std::span<const float> thresholds(Decision decision) const {
    return points != nullptr ? (*points)[decision] : std::span<const float>();
  }

  /// Whether a set that is no candidate can have a probability.
  [[nodiscard]] bool is_open() const { return new_set.probability > 0; }

  /// Writes each label's probability: the total of the sets that have it.
  void marginals(std::span<Scalar> p) const {
    const Scalar pi = new_set.probability;
    if (new_set.others != nullptr) {
      const double* const rates = new_set.others->rates.data();
      std::transform(rates, rates + p.size(), p.begin(),
                     [pi](double rate) { return pi * static_cast<Scalar>(rate); });
    } else {
      std::fill(p.begin(), p.end(), Scalar{0});
    }
    for (std::size_t i = 0; i < new_set.labels.size(); ++i) {
      p[new_set.labels[i]] = new_set.probability * new_set.rates[i];
    }
    for (std::size_t i = 0; i < size(); ++i) {
      for (const Id label : labels(i)) {
        p[label] = std::min(p[label] + probabilities[i], Scalar{1});
      }
    }
  }

  /// Writes what `predict_proba` gives.
  void label_probabilities(std::span<Scalar> p) const {
    marginals(p);
    if (is_open() && known == nullptr && (smoothing == nullptr || smoothing->strength == 0)) {
      std::transform(p.begin(), p.end(), p.begin(), [](Scalar x) { return off_the_ends(x); });
      return;
    }
    for (Id label = 0; label < p.size(); ++label) {
      p[label] = reported(label, p[label]);
    }
  }

  /// The most probable set's labels. A tie goes to the candidate of lower id.
  [[nodiscard]] Ids mode() const {
    Ids best = new_set.mode;
    Scalar highest = new_set.probability * new_set.mode_share;
    for (std::size_t i = size(); i-- > 0;) {
      if (probability(i) >= highest) {
        highest = probability(i);
        best = labels(i);
      }
    }
    return best;
  }

  /// The `count` most probable sets, most probable first. `SIZE_MAX` asks for the candidates and
  /// the 4,096 likeliest new sets, which up to 12 labels is all.
  [[nodiscard]] std::vector<RankedSet> ranked(std::size_t count) const {
    std::vector<RankedSet> found;
    detail::DistinctLists distinct;
    for (std::size_t i = 0; i < size(); ++i) {
      distinct.insert(labels(i));
      found.push_back({{labels(i).begin(), labels(i).end()}, static_cast<double>(probability(i))});
    }
    if (is_open()) {
      for (RankedSet& set : new_set.likeliest(count > INT32_MAX ? 4096 : count)) {
        if (distinct.insert(set.labels) >= size()) {
          set.probability *= static_cast<double>(new_set.probability);
          found.push_back(std::move(set));
        }
      }
    }
    std::vector<double> p(found.size());
    for (std::size_t i = 0; i < p.size(); ++i) {
      p[i] = found[i].probability;
    }
    const std::vector<Id> order = detail::largest_first(p);
    std::vector<RankedSet> ranking(std::min(count, found.size()));
    for (std::size_t i = 0; i < ranking.size(); ++i) {
      ranking[i] = std::move(found[order[i]]);
    }
    return ranking;
  }

  /// Under q, the rate of a label that has none of its own.
  [[nodiscard]] Scalar base_rate(Id label) const {
    return new_set.others != nullptr ? static_cast<Scalar>(new_set.others->rates[label]) : 0;
  }

  /// What `predict_proba` makes of a label's `marginal`. A known label gets exactly 0 or 1. Any
  /// other is smoothed, and in an open posterior does not round to either.
  [[nodiscard]] Scalar reported(Id label, Scalar marginal) const {
    if (known != nullptr && !detail::has_id(known->unknown(known_row), label)) {
      return detail::has_id(known->on(known_row), label) ? 1 : 0;
    }
    const Scalar p = smoothing != nullptr ? smoothing->of(label, marginal) : marginal;
    return is_open() ? off_the_ends(p) : p;
  }

 private:
  static Scalar off_the_ends(Scalar p) {
    using Limits = std::numeric_limits<Scalar>;
    return std::min(std::max(p, Limits::min()), 1 - Limits::epsilon());
  }
};

}  // namespace hashcrbm
