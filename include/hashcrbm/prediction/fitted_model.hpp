#pragma once

#include <hashcrbm/decision/decision.hpp>
#include <hashcrbm/prediction/ensemble.hpp>
#include <hashcrbm/retrieval/agreeing_sets.hpp>
#include <hashcrbm/retrieval/any_retriever.hpp>
#include <hashcrbm/scaling/feature_scaler.hpp>

namespace hashcrbm::detail {

/// Scratch space for one thread's predictions.
template <Real Scalar>
struct Workspace {
  Features<Scalar> scaled;
  IdSet found = {};
  AgreeingSets agreeing = {};
  typename EnsembleScorer<Scalar>::Workspace scoring = {};
  Decider<Scalar> decide = {};
};

/// What a fit leaves: the stages, and the way of one input through them. It only predicts.
template <Real Scalar>
struct FittedModel {
  std::int64_t label_count = 0;
  LabelSets sets;
  FeatureScaler scaler;
  AnyRetriever<Scalar> retriever;
  Ensemble<Scalar> ensemble;
  Smoothing smoothing;
  EnsembleScorer<Scalar> scorer;  ///< Not saved: it follows from the ensemble and the sets.

  [[nodiscard]] Workspace<Scalar> workspace() const {
    return {.scaled = scaler.empty_output<Scalar>()};
  }

  /// The posterior of `x`, valid until `work` is used again.
  Posterior<Scalar> infer(FeatureRow<double> x, Workspace<Scalar>& work) const {
    return score(retrieve(x, work), work);
  }

  /// The same, given that row of the `known` labels. See `AgreeingSets` for `min_candidates`.
  Posterior<Scalar> infer(FeatureRow<double> x, const Labels& known, Index row,
                          std::size_t min_candidates, Workspace<Scalar>& work) const {
    const Ids agreeing = work.agreeing(sets, retrieve(x, work), known, row, min_candidates);
    if (!agreeing.empty()) {
      return score(agreeing, work);
    }
    // These sets were never stored, so they have no row in the tables and no neighbour's vote.
    const LabelSets& edited = work.agreeing.edited();
    work.found.clear();
    work.found.insert(first_ids(edited.size()));
    const Ids all = work.found.sorted();
    const EnsembleScorer<Scalar> tables(ensemble, edited, scorer.type());
    return {&edited, all, tables.posterior(ensemble, edited, work.scaled.row(0), all, work.scoring),
            &smoothing};
  }

  /// Names the stages for `ArchiveWriter::sections` or its reader.
  static void list_sections(auto& self, auto section) {
    section("label_count", self.label_count);
    section("label_sets", self.sets);
    section("scaler", self.scaler);
    section("retriever", self.retriever);
    section("ensemble", self.ensemble);
    section("smoothing", self.smoothing);
  }

  [[nodiscard]] bool is_consistent() const {
    return label_count > 0 && sets.size() > 0 && sets.all_below(to_size(label_count)) &&
           retriever.accepts(scaler.outputs(), sets.size()) &&
           ensemble.accepts(scaler.outputs(), label_count) &&
           std::ssize(smoothing.frequencies) == label_count;
  }

 private:
  Ids retrieve(FeatureRow<double> x, Workspace<Scalar>& work) const {
    work.scaled.clear();
    scaler.append(x, work.scaled);
    retriever.retrieve(work.scaled.row(0), work.found);
    return checked_support(work.found, sets);
  }

  Posterior<Scalar> score(Ids candidates, Workspace<Scalar>& work) const {
    const auto p = scorer.posterior(ensemble, sets, work.scaled.row(0), candidates, work.scoring);
    ensemble.vote.template mix_into<Scalar>(p, candidates, work.scoring.similarities);
    return {&sets, candidates, p, &smoothing};
  }
};

}  // namespace hashcrbm::detail
