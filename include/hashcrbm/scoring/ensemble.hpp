#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/scoring/scorer.hpp>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm {

/// Trained models with their tables of drives. Its posterior is the mean of theirs.
template <Real Scalar, Scorer<Scalar> S>
class Ensemble {
 public:
  /// Scratch space for one thread.
  struct Workspace {
    Buffer<Scalar> activations;
    Scoring<Scalar, S> scoring;
    Buffer<Scalar> probabilities;
  };

  Ensemble() = default;

  Ensemble(std::vector<ConditionalRBM<Scalar>> members, const LabelSets& sets)
      : members_(std::move(members)) {
    cache(sets);
  }

  /// Builds the tables, which are not saved.
  void cache(const LabelSets& sets) {
    scorers_.clear();
    const std::vector<Id> ids = detail::first_ids(sets.size());
    for (const ConditionalRBM<Scalar>& rbm : members_) {
      cache_drives(rbm, sets, ids, scorers_.emplace_back(sets.size(), rbm.hidden()));
    }
  }

  /// p(z | u) for each candidate z, valid until `workspace` is used again. `sets` are those that
  /// the ensemble was made with.
  std::span<const Scalar> posterior(FeatureRow<Scalar> u, const LabelSets& sets, Ids candidates,
                                    Workspace& workspace) const {
    auto& [activations, scoring, probabilities] = workspace;
    probabilities.assign(candidates.size(), 0);
    for (std::size_t i = 0; i < members_.size(); ++i) {
      const ConditionalRBM<Scalar>& rbm = members_[i];
      activations.resize(detail::to_size(rbm.bias.size()));
      rbm.activate(u, activations);
      scoring.score(scorers_[i], sets, candidates, activations, rbm.hidden());
      detail::require(std::isfinite(softmax<Scalar>(scoring.scores)),
                      "an input is too large for the model to score: scale the features");
      detail::as_array(probabilities) += detail::as_array(scoring.scores);
    }
    detail::as_array(probabilities) /= static_cast<Scalar>(members_.size());
    return probabilities;
  }

  [[nodiscard]] const std::vector<ConditionalRBM<Scalar>>& members() const { return members_; }

  /// Whether it can score inputs and label sets of these widths.
  [[nodiscard]] bool accepts(Index inputs, Index labels) const {
    return !members_.empty() && std::ranges::all_of(members_, [&](const auto& rbm) {
      return rbm.inputs() == inputs && rbm.visible() == labels;
    });
  }

  static void fields(auto& self, Archive auto& archive) { archive(self.members_); }

 private:
  std::vector<ConditionalRBM<Scalar>> members_;
  std::vector<S> scorers_;
};

}  // namespace hashcrbm
