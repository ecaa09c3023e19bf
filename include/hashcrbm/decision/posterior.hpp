#pragma once

#include <algorithm>
#include <hashcrbm/core/id_lists.hpp>
#include <hashcrbm/core/types.hpp>
#include <hashcrbm/decision/smoothing.hpp>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm {

/// A label set and its probability.
struct RankedSet {
  std::vector<Id> labels;  ///< The labels that are on, ascending.
  double probability = 0;
};

/// A view of one input's distribution over label sets.
template <Real Scalar>
struct Posterior {
  const LabelSets* sets = nullptr;
  Ids candidates;
  std::span<const Scalar> probabilities;
  const Smoothing* smoothing = nullptr;

  [[nodiscard]] std::size_t size() const { return candidates.size(); }

  /// The labels of candidate i.
  [[nodiscard]] Ids labels(std::size_t i) const { return (*sets)[candidates[i]]; }

  /// Writes each label's probability: the total of the candidates that have it.
  void marginals(std::span<Scalar> p) const {
    std::fill(p.begin(), p.end(), Scalar{0});
    for (std::size_t i = 0; i < size(); ++i) {
      for (const Id label : labels(i)) {
        p[label] += probabilities[i];
      }
    }
    for (Scalar& total : p) {
      total = std::min(total, Scalar{1});
    }
  }

  /// Writes the marginals, smoothed: what `predict_proba` gives.
  void label_probabilities(std::span<Scalar> p) const {
    marginals(p);
    if (smoothing != nullptr) {
      smoothing->apply(p);
    }
  }

  /// The most probable candidate's labels. A tie goes to the lower id.
  [[nodiscard]] Ids mode() const {
    return labels(detail::to_size(std::max_element(probabilities.begin(), probabilities.end()) -
                                  probabilities.begin()));
  }

  /// The `count` most probable candidates, most probable first.
  [[nodiscard]] std::vector<RankedSet> ranked(std::size_t count) const {
    std::vector<Id> order = detail::first_ids(size());
    std::sort(order.begin(), order.end(), [&](Id a, Id b) {
      return probabilities[a] != probabilities[b] ? probabilities[a] > probabilities[b] : a < b;
    });
    std::vector<RankedSet> ranking;
    for (const Id i : Ids(order).first(std::min(count, size()))) {
      ranking.push_back({.labels = {labels(i).begin(), labels(i).end()},
                         .probability = static_cast<double>(probabilities[i])});
    }
    return ranking;
  }
};

}  // namespace hashcrbm
