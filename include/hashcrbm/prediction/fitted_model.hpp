#pragma once

#include <hashcrbm/decision/decision.hpp>
#include <hashcrbm/prediction/ensemble.hpp>
#include <hashcrbm/retrieval/agreeing_sets.hpp>
#include <hashcrbm/retrieval/retriever.hpp>
#include <hashcrbm/scaling/feature_scaler.hpp>

namespace hashcrbm::detail {

/// A fitted model's stages, and the way of one input through them.
template <Real Scalar, Retriever<Scalar> R, Scorer<Scalar> S>
struct Predictor {
  /// Scratch space for one thread.
  struct Workspace {
    Features<Scalar> scaled;
    IdSet found = {};
    AgreeingSets agreeing = {};
    typename EnsembleScorer<Scalar, S>::Workspace scoring = {};
    Decider<Scalar> decide = {};
  };

  std::int64_t label_count = 0;
  LabelSets sets;
  FeatureScaler scaler;
  R retriever;
  Ensemble<Scalar> ensemble;
  Smoothing smoothing;
  EnsembleScorer<Scalar, S> scorer;

  [[nodiscard]] Workspace workspace() const { return {.scaled = scaler.empty_output<Scalar>()}; }

  /// The posterior of `x`, valid until `work` is used again.
  Posterior<Scalar> infer(FeatureRow<double> x, Workspace& work) const {
    return score(retrieve(x, work), work);
  }

  /// The same, given that row of the `known` labels. See `AgreeingSets` for `enough`.
  Posterior<Scalar> infer(FeatureRow<double> x, const Labels& known, Index row, std::size_t enough,
                          Workspace& work) const {
    const Ids agreeing = work.agreeing(sets, retrieve(x, work), known, row, enough);
    if (!agreeing.empty()) {
      return score(agreeing, work);
    }
    // These sets were never stored, so they have no row in the tables and no neighbour's vote.
    const LabelSets& edited = work.agreeing.edited();
    work.found.clear();
    work.found.insert(first_ids(edited.size()));
    const Ids all = work.found.sorted();
    const EnsembleScorer<Scalar, S> tables(ensemble, edited);
    return {&edited, all, tables.posterior(ensemble, edited, work.scaled.row(0), all, work.scoring),
            &smoothing};
  }

  template <Archive A>
  static void fields(auto& self, A& archive) {
    archive(self.label_count, self.sets, self.scaler, self.retriever, self.ensemble,
            self.smoothing);
    archive.require(self.is_consistent(), "its parts do not fit together");
    if constexpr (A::loading) {
      self.scorer = {self.ensemble, self.sets};
    }
  }

 private:
  Ids retrieve(FeatureRow<double> x, Workspace& work) const {
    work.scaled.clear();
    scaler.append(x, work.scaled);
    retriever.retrieve(work.scaled.row(0), work.found);
    return checked_support(work.found, sets);
  }

  Posterior<Scalar> score(Ids candidates, Workspace& work) const {
    const auto p = scorer.posterior(ensemble, sets, work.scaled.row(0), candidates, work.scoring);
    ensemble.vote.template mix_into<Scalar>(p, candidates, work.scoring.similarities);
    return {&sets, candidates, p, &smoothing};
  }

  [[nodiscard]] bool is_consistent() const {
    if constexpr (requires { retriever.accepts(Index{}, std::size_t{}); }) {
      if (!retriever.accepts(scaler.outputs(), sets.size())) {
        return false;
      }
    }
    return ensemble.accepts(scaler.outputs(), label_count) && label_count > 0 && sets.size() > 0 &&
           sets.all_below(to_size(label_count)) && std::ssize(smoothing.frequencies) == label_count;
  }
};

}  // namespace hashcrbm::detail
