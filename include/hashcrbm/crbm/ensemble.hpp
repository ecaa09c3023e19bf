#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/crbm/any_scorer.hpp>
#include <hashcrbm/fitting/setting.hpp>
#include <hashcrbm/label_models/kernel/kernel_map.hpp>
#include <hashcrbm/model/older_files/neighbour_vote.hpp>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm {

/// The RBMs of a closed model. Their posterior is the weighted mean of the members' own.
template <Real Scalar>
struct Ensemble {
  struct Member {
    ConditionalRBM<Scalar> rbm;
    Inputs inputs = Inputs::features;
    Scalar weight = 1;

    static void fields(auto& self, Archive auto& archive) {
      archive(self.rbm, self.inputs, self.weight);
      archive.require(self.inputs <= Inputs::kernel && self.weight > 0 && self.weight <= 1,
                      "a member of the ensemble is inconsistent");
    }
  };

  std::vector<Member> members;
  /// Empty, as the vote is, except in a model of format version 1.
  detail::KernelMap<Scalar> kernel;
  detail::NeighbourVote vote;

  /// Whether it can score inputs and label sets of these widths.
  [[nodiscard]] bool accepts(Index features, Index labels) const {
    const auto fits = [&](const Member& member) {
      return member.rbm.visible() == labels &&
             member.rbm.inputs() == (member.inputs == Inputs::kernel ? kernel.size() : features);
    };
    return !members.empty() && std::all_of(members.begin(), members.end(), fits) &&
           (kernel.size() == 0 || kernel.inputs() == features) &&
           (vote.share == 0 ||
            (kernel.size() > 0 && std::ssize(vote.set_of_landmark) == kernel.size()));
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.members, self.kernel, self.vote);
  }
};

namespace detail {

/// An ensemble's drives for some label sets: a table for each member.
template <Real Scalar>
class EnsembleScorer {
 public:
  /// Scratch space for one thread.
  struct Workspace {
    std::vector<Id> landmarks;
    Buffer<Scalar> similarities;
    Buffer<Scalar> activations;
    Scoring<Scalar, AnyScorer<Scalar>> scoring;
    Buffer<Scalar> probabilities;
  };

  EnsembleScorer() = default;

  EnsembleScorer(const Ensemble<Scalar>& ensemble, const LabelSets& sets,
                 const ScorerType<Scalar>* type = nullptr)
      : type_(type) {
    for (const auto& member : ensemble.members) {
      AnyScorer<Scalar>& scorer = scorers_.emplace_back(sets.size(), type);
      scorer.set_coupling(member.rbm.coupling);
      for (Id set = 0; set < sets.size(); ++set) {
        scorer.cache(set, sets[set]);
      }
    }
  }

  /// The members' p(z | u) for each candidate z, valid until `workspace` is used again. `ensemble`
  /// and `sets` are those that the tables were made from.
  std::span<Scalar> posterior(const Ensemble<Scalar>& ensemble, const LabelSets& sets,
                              FeatureRow<Scalar> u, Ids candidates, Workspace& workspace) const {
    auto& [landmarks, similarities, activations, scoring, probabilities] = workspace;
    if (std::ssize(landmarks) != ensemble.kernel.size()) {
      landmarks = first_ids(to_size(ensemble.kernel.size()));
      similarities.resize(landmarks.size());
    }
    if (!landmarks.empty()) {
      ensemble.kernel.similarities(u, similarities);
    }
    probabilities.assign(candidates.size(), 0);
    for (std::size_t i = 0; i < scorers_.size(); ++i) {
      const auto& [rbm, inputs, weight] = ensemble.members[i];
      activations.resize(to_size(rbm.bias.size()));
      rbm.activate(inputs == Inputs::kernel ? FeatureRow<Scalar>{landmarks, similarities} : u,
                   activations);
      scoring.candidates = candidates;
      scoring.activations = activations;
      score(scorers_[i], sets, rbm.hidden(), std::span(&scoring, 1));
      require_scorable(std::isfinite(softmax<Scalar>(scoring.scores)));
      add_scaled<Scalar>(weight, scoring.scores.data(), probabilities);
    }
    return probabilities;
  }

  [[nodiscard]] const ScorerType<Scalar>* type() const { return type_; }

 private:
  const ScorerType<Scalar>* type_ = nullptr;
  std::vector<AnyScorer<Scalar>> scorers_;
};

}  // namespace detail
}  // namespace hashcrbm
