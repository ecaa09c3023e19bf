#pragma once

#include <cmath>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/crbm/any_scorer.hpp>
#include <hashcrbm/fitting/setting.hpp>
#include <span>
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

  static void fields(auto& self, Archive auto& archive) { archive(self.members); }
};

namespace detail {

/// An ensemble's drives for some label sets: a table for each member.
template <Real Scalar>
class EnsembleScorer {
 public:
  /// Scratch space for one thread.
  struct Workspace {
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
  /// and `sets` are those that the tables were made from. A member of `Inputs::kernel` reads
  /// `similarities` in place of `u`.
  std::span<Scalar> posterior(const Ensemble<Scalar>& ensemble, const LabelSets& sets,
                              FeatureRow<Scalar> u, FeatureRow<Scalar> similarities, Ids candidates,
                              Workspace& workspace) const {
    auto& [activations, scoring, probabilities] = workspace;
    probabilities.assign(candidates.size(), 0);
    for (std::size_t i = 0; i < scorers_.size(); ++i) {
      const auto& [rbm, inputs, weight] = ensemble.members[i];
      activations.resize(to_size(rbm.bias.size()));
      rbm.activate(inputs == Inputs::kernel ? similarities : u, activations);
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
