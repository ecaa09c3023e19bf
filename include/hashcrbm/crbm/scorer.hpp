#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <hashcrbm/core/id_lists.hpp>
#include <hashcrbm/crbm/conditional_rbm.hpp>
#include <span>

namespace hashcrbm {

/// Evaluates the costly part of the free energy for one input and many label sets.
///
/// - `S(sets)` makes a table with a row for each label set.
/// - `set_coupling(W)` takes new weights Wᵛʰ, and leaves every row stale.
/// - `cache(id, labels)` stores what is needed of a set's drive c = vWᵛʰ. Threads may cache
///   different ids at once.
/// - `prepare(a, query)` does the work that depends on the input alone.
/// - `hidden_terms(query, ids, terms)` writes Σⱼ softplus(aⱼ + cⱼ) for each of `ids`, which may be
///   none. It may leave out a term that depends on a alone, as the posterior does not depend on it.
/// - `add_gradient(query, id, weight, by_a, by_c)` adds weight · σ(aⱼ + cⱼ), which is that term's
///   gradient by a and by c alike, to both.
template <class S, class Scalar>
concept Scorer =
    Real<Scalar> && std::semiregular<S> && std::constructible_from<S, std::size_t> &&
    std::semiregular<typename S::Query> &&
    requires(S& scorer, const S& filled, typename S::Query& query, Id id, Ids ids, Scalar weight,
             std::span<const Scalar> in, std::span<Scalar> out, const Matrix<Scalar>& coupling) {
      scorer.set_coupling(coupling);
      scorer.cache(id, ids);
      filled.prepare(in, query);
      filled.hidden_terms(query, ids, out);
      filled.add_gradient(query, id, weight, out, out);
    };

/// One input's candidates and their scores. Reuse it: it keeps its memory.
template <Real Scalar, Scorer<Scalar> S>
struct Scoring {
  Ids candidates;
  std::span<const Scalar> activations;  ///< The input's [a b].
  Buffer<Scalar> scores;                ///< −F of each candidate, up to a constant.
  typename S::Query query;
};

/// Fills the `scores` of some inputs, given their `candidates` and `activations`.
///
/// The table outgrows the processor's nearer caches. But candidates ascend, so the inputs can go
/// through it together, a slice at a time, and find there the rows that the others have just read.
template <Real Scalar, Scorer<Scalar> S>
void score(const S& scorer, const LabelSets& sets, Index hidden,
           std::span<Scoring<Scalar, S>> inputs) {
  for (auto& [candidates, activations, scores, query] : inputs) {
    scores.resize(candidates.size());
    scorer.prepare(activations.first(detail::to_size(hidden)), query);
  }
  // The inputs have about equally many candidates, so the first input decides how many slices
  // there are. A slice begins at a multiple of 8, since scorers take several candidates at once.
  constexpr std::size_t slice_size = 64;
  const std::size_t slices =
      inputs.size() <= 1 ? 1 : inputs.front().candidates.size() / slice_size + 1;
  for (std::size_t slice = 0; slice < slices; ++slice) {
    for (auto& [candidates, activations, scores, query] : inputs) {
      const std::size_t size = candidates.size();
      const std::size_t begin = size * slice / slices / 8 * 8;
      const std::size_t end = slice + 1 == slices ? size : size * (slice + 1) / slices / 8 * 8;
      scorer.hidden_terms(query, candidates.subspan(begin, end - begin),
                          std::span(scores).subspan(begin, end - begin));
    }
  }
  for (auto& [candidates, activations, scores, query] : inputs) {
    const std::span<const Scalar> b = activations.subspan(detail::to_size(hidden));
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      Scalar visible_term = 0;
      for (const Id label : sets[candidates[i]]) {
        visible_term += b[label];
      }
      scores[i] += visible_term;
    }
  }
}

/// Turns scores into probabilities ∝ exp(score), and returns the log of the normaliser.
template <Real Scalar>
Scalar softmax(std::span<Scalar> scores) {
  // Denormal probabilities would be slow, and are no different from these in any sum.
  constexpr Scalar floor = std::same_as<Scalar, float> ? -60 : -600;
  using Lanes = detail::Lanes<Scalar>;
  Scalar top = scores.front();
  for (const Scalar score : scores) {
    top = std::max(top, score);
  }
  detail::map_lanes(scores, [&](Lanes x) { return (x - top).max(floor).exp(); }, scores.data());
  const auto total = detail::sum_of<Scalar>(scores);
  detail::map_lanes(scores, [&](Lanes x) { return x / total; }, scores.data());
  return top + std::log(total);
}

}  // namespace hashcrbm
