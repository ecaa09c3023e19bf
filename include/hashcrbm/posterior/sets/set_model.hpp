#pragma once

#include <array>
#include <cmath>
#include <hashcrbm/crbm/any_scorer.hpp>
#include <hashcrbm/fitting/newton.hpp>
#include <hashcrbm/posterior/calibration/ball_votes.hpp>
#include <hashcrbm/posterior/independent_labels.hpp>
#include <numeric>
#include <vector>

namespace hashcrbm::detail {

/// The RBM's share of a set's score: −F(z) + F(∅). Reuse it: it keeps its memory.
template <Real Scalar>
class SetEnergies {
 public:
  /// List 0 of `sets` must be the empty set. `type` may be null.
  SetEnergies(const LabelSets& sets, const ScorerType<Scalar>* type)
      : sets_(&sets), scorer_(sets.size(), type) {}

  /// The share of each of `ids`, which ascend from 0, until the next call.
  std::span<const Scalar> compute(const ConditionalRBM<Scalar>& rbm, Ids ids) {
    scorer_.set_coupling(rbm.coupling);
    for (const Id id : ids) {
      scorer_.cache(id, (*sets_)[id]);
    }
    scoring_.candidates = ids;
    scoring_.activations = entries_of(rbm.bias);
    score(scorer_, *sets_, rbm.hidden(), std::span(&scoring_, 1));
    const Scalar of_empty_set = scoring_.scores.front();
    for (Scalar& share : scoring_.scores) {
      share -= of_empty_set;
    }
    return scoring_.scores;
  }

  /// See `Scorer`. It is for the weights of the last `compute`.
  void add_gradient(Id id, Scalar weight, std::span<Scalar> by_a, std::span<Scalar> by_c) {
    scorer_.add_gradient(scoring_.query, id, weight, by_a, by_c);
  }

 private:
  const LabelSets* sets_;
  AnyScorer<Scalar> scorer_;
  Scoring<Scalar, AnyScorer<Scalar>> scoring_;
};

/// Scores a stored label set z against the candidate "a new set", whose score is 0:
///
///     s(z) = θ·terms(z, u) + z·bᵛ + Σⱼ softplus(bʰⱼ + cⱼ) − Σⱼ softplus(bʰⱼ)
///
/// This is the paper's −F(z, u), whose visible term Σ_{l ∈ z} bₗ is log q(z) but for a constant.
/// The input reaches it through the calibrated log-odds b alone, so the RBM's share of a set is the
/// same for every input, and is computed once.
template <Real Scalar>
struct SetModel {
  using Terms = std::array<Scalar, 10>;

  /// What is expected of each weight in θ. Alone, that gives s(z) = log q(z) + log n(z) + 1.
  static constexpr std::array<Prior, std::tuple_size_v<Terms>> priors{
      {{1, 3},          // A constant.
       {1, 0.5, true},  // log q(z), less that of the likeliest set.
       {1, 0.5},        // How sure q is.
       {1, 1, true},    // log n(z).
       {0, 0.4},  // Whether n(z) is 1. A wider prior lets a few rows prefer such sets by chance.
       {0, 1},    // The number of labels.
       {0, 0.5},  // How rare they are.
       {0, 2},    // Whether there are none.
       {0, 1, true},    // The nearest rows' votes.
       {0, 2, true}}};  // The same, by how near they are.

  std::vector<double> weights = means_of(priors);  ///< θ.
  std::vector<Id> coupled;     ///< The labels that are the RBM's visible units, ascending.
  ConditionalRBM<Scalar> rbm;  ///< It has no inputs.

  /// What is known of one input.
  struct Context {
    const IndependentLabels<Scalar>& q;
    const BallVotes<Scalar>& votes;
    std::span<const Scalar> log_frequencies;
  };

  static Terms terms(const Context& row, Id set, Ids labels, Scalar log_count) {
    Scalar rarity = 0;
    for (const Id label : labels) {
      rarity -= row.log_frequencies[label];
    }
    const auto [share, near_share] = row.votes.for_set(set);
    return {1,
            static_cast<Scalar>(row.q.log_probability(labels) - row.q.log_mode()),
            static_cast<Scalar>(row.q.log_mode()),
            log_count,
            log_count > 0 ? Scalar{0} : Scalar{1},
            static_cast<Scalar>(labels.size()),
            rarity,
            labels.empty() ? Scalar{1} : Scalar{0},
            std::sqrt(share * BallVotes<Scalar>::voters),
            near_share * row.votes.closeness()};
  }

  static double linear_score(std::span<const Scalar, std::tuple_size_v<Terms>> terms,
                             const std::vector<double>& theta) {
    return std::inner_product(terms.begin(), terms.end(), theta.begin(), 0.0);
  }

  /// The empty set, and then each of `sets` as visible units.
  [[nodiscard]] LabelSets as_visible_units(const LabelSets& sets) const {
    const IdMap unit_of = IdMap::positions_of(coupled);
    LabelSets units;
    units.end_list();
    for (std::size_t set = 0; set < sets.size(); ++set) {
      for (const Id label : sets[set]) {
        if (const Id unit = unit_of.find(label); unit != IdMap::none) {
          units.add(unit);
        }
      }
      units.end_list();
    }
    return units;
  }

  /// The RBM's share of the score of each of `sets`.
  [[nodiscard]] std::vector<Scalar> rbm_shares(const LabelSets& sets,
                                               const ScorerType<Scalar>* scorer) const {
    if (coupled.empty()) {
      return std::vector<Scalar>(sets.size());
    }
    const LabelSets units = as_visible_units(sets);
    SetEnergies<Scalar> energies(units, scorer);
    const std::vector<Id> ids = first_ids(units.size());
    const std::span<const Scalar> shares = energies.compute(rbm, ids);
    return {shares.begin() + 1, shares.end()};
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.weights, self.coupled, self.rbm);
    archive.require(self.weights.size() == priors.size() && all_finite<double>(self.weights) &&
                        ascends(self.coupled) && std::ssize(self.coupled) == self.rbm.visible(),
                    "the model of the label sets is inconsistent");
  }
};

}  // namespace hashcrbm::detail
