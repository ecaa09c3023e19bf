#pragma once

#include <cmath>
#include <concepts>
#include <hashcrbm/core/id_lists.hpp>
#include <hashcrbm/scoring/conditional_rbm.hpp>
#include <span>

namespace hashcrbm {

/// Evaluates the costly part of the free energy for one input and many label sets.
///
/// - `S(sets, hidden)` makes a table, and `cache(id, c)` stores a label set's drive in it. Threads
///   may cache different ids at once.
/// - `prepare(a, query)` does the work that depends on the input alone.
/// - `hidden_terms(query, ids, terms)` writes Σⱼ softplus(aⱼ + cⱼ) for each id, less any one
///   constant: the posterior does not depend on it.
/// - `add_gradient(query, id, weight, by_a, by_c)` adds weight · σ(aⱼ + cⱼ), which is that term's
///   gradient by a and by c alike, to both.
template <class S, class Scalar>
concept Scorer =
    Real<Scalar> && std::semiregular<S> && std::constructible_from<S, std::size_t, Index> &&
    std::semiregular<typename S::Query> &&
    requires(S& scorer, const S& filled, typename S::Query& query, Id id, Ids ids, Scalar weight,
             std::span<const Scalar> in, std::span<Scalar> out) {
      scorer.cache(id, in);
      filled.prepare(in, query);
      filled.hidden_terms(query, ids, out);
      filled.add_gradient(query, id, weight, out, out);
    };

/// Caches the drives of the label sets `ids`.
template <Real Scalar, Scorer<Scalar> S>
void cache_drives(const ConditionalRBM<Scalar>& rbm, const LabelSets& sets, Ids ids, S& scorer) {
  Buffer<Scalar> c(detail::to_size(rbm.hidden()));
  for (const Id id : ids) {
    rbm.drive(sets[id], c);
    scorer.cache(id, c);
  }
}

/// Scores one input at a time, and holds the scratch space for it.
template <Real Scalar, Scorer<Scalar> S>
struct Scoring {
  typename S::Query query;
  Buffer<Scalar> scores;  ///< −F of each candidate, up to a constant.

  /// Fills `scores`, given the input's `activations` [a b].
  void score(const S& scorer, const LabelSets& sets, Ids candidates,
             std::span<const Scalar> activations, Index hidden) {
    scores.resize(candidates.size());
    scorer.prepare(activations.first(detail::to_size(hidden)), query);
    scorer.hidden_terms(query, candidates, scores);
    const std::span<const Scalar> b = activations.subspan(detail::to_size(hidden));
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      Scalar visible_term = 0;
      for (const Id label : sets[candidates[i]]) {
        visible_term += b[label];
      }
      scores[i] += visible_term;
    }
  }
};

/// Turns scores into probabilities ∝ exp(score), and returns the log of the normaliser.
template <Real Scalar>
Scalar softmax(std::span<Scalar> scores) {
  // Denormal probabilities would be slow, and are no different from these in any sum.
  constexpr Scalar floor = std::same_as<Scalar, float> ? -60 : -600;
  auto p = detail::as_array(scores);
  const Scalar top = p.maxCoeff();
  p = (p - top).max(floor).exp();
  const Scalar total = p.sum();
  p /= total;
  return top + std::log(total);
}

}  // namespace hashcrbm
