#pragma once

#include <algorithm>
#include <cstddef>
#include <hashcrbm/crbm/ensemble.hpp>
#include <hashcrbm/label_models/kernel/kernel_map.hpp>
#include <hashcrbm/model/older_files/neighbour_vote.hpp>
#include <hashcrbm/posterior/posterior.hpp>
#include <hashcrbm/store/agreeing_sets.hpp>
#include <hashcrbm/store/any_retriever.hpp>
#include <span>

namespace hashcrbm::detail {

/// What the paper's model has learned. `ClosedPosterior` takes an input through it.
template <Real Scalar>
struct ClosedModel {
  AnyRetriever<Scalar> retriever = AnyRetriever<Scalar>();
  Ensemble<Scalar> ensemble = {};
  /// Empty, as the vote is, except in a model of format version 1.
  KernelMap<Scalar> kernel = {};
  NeighbourVote vote = {};
  EnsembleScorer<Scalar> scorer = {};  ///< Not saved: it follows from the ensemble and the sets.

  [[nodiscard]] HASHCRBM_COLD bool accepts(Index features, std::size_t labels,
                                           std::size_t sets) const {
    const auto fits = [&](const auto& member) {
      return to_size(member.rbm.visible()) == labels &&
             member.rbm.inputs() == (member.inputs == Inputs::kernel ? kernel.size() : features);
    };
    return retriever.accepts(features, sets) && !ensemble.members.empty() &&
           std::all_of(ensemble.members.begin(), ensemble.members.end(), fits) &&
           (kernel.size() == 0 || kernel.inputs() == features) &&
           (vote.share == 0 ||
            (kernel.size() > 0 && std::ssize(vote.set_of_landmark) == kernel.size()));
  }

  /// The retriever is a section of its own.
  static void fields(auto& self, Archive auto& archive) {
    archive(self.ensemble, self.kernel, self.vote);
  }
};

/// The paper's posterior: a softmax of −F(z, u) over the label sets z that the retriever finds. It
/// is one thread's scratch space, and what it returns is valid until its next call.
template <Real Scalar>
class ClosedPosterior {
 public:
  /// Both must outlive it.
  ClosedPosterior(const ClosedModel<Scalar>& model, const LabelSets& sets)
      : model_(&model), sets_(&sets) {}

  Posterior<Scalar> infer(FeatureRow<Scalar> u) { return score_stored(u, retrieve(u)); }

  /// The same, given a row of `known` labels. See `AgreeingSets` for `min_candidates`.
  Posterior<Scalar> infer(FeatureRow<Scalar> u, const Labels& known, Index row,
                          std::size_t min_candidates) {
    if (const Ids agreeing = agreeing_(*sets_, retrieve(u), known, row, min_candidates);
        !agreeing.empty()) {
      return score_stored(u, agreeing);
    }
    // The edited sets were never stored, so they have no row in the tables and no neighbour's vote.
    const LabelSets& edited = agreeing_.edited();
    found_.clear();
    found_.insert(first_ids(edited.size()));
    const Ids all = found_.sorted();
    return {&edited, all, score({model_->ensemble, edited, model_->scorer.type()}, edited, u, all)};
  }

 private:
  Ids retrieve(FeatureRow<Scalar> u) {
    model_->retriever.retrieve(u, found_);
    return checked_support(found_, *sets_);
  }

  std::span<Scalar> score(const EnsembleScorer<Scalar>& tables, const LabelSets& sets,
                          FeatureRow<Scalar> u, Ids candidates) {
    return tables.posterior(model_->ensemble, sets, u,
                            model_->kernel.similarities(u, similarities_), candidates, scoring_);
  }

  Posterior<Scalar> score_stored(FeatureRow<Scalar> u, Ids candidates) {
    const std::span<Scalar> p = score(model_->scorer, *sets_, u, candidates);
    model_->vote.template mix_into<Scalar>(p, candidates, similarities_);
    return {sets_, candidates, p};
  }

  const ClosedModel<Scalar>* model_;
  const LabelSets* sets_;
  IdSet found_;
  AgreeingSets agreeing_;
  Buffer<Scalar> similarities_;
  typename EnsembleScorer<Scalar>::Workspace scoring_;
};

}  // namespace hashcrbm::detail
