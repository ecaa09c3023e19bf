#pragma once

#include <hashcrbm/crbm/ensemble.hpp>
#include <hashcrbm/posterior/decisions/decision.hpp>
#include <hashcrbm/posterior/open_posterior.hpp>
#include <hashcrbm/store/agreeing_sets.hpp>
#include <hashcrbm/store/any_retriever.hpp>
#include <hashcrbm/tables/scaling/feature_scaler.hpp>
#include <optional>

namespace hashcrbm::detail {

/// Scratch space for one thread's predictions.
template <Real Scalar>
struct Workspace {
  Features<Scalar> scaled;
  std::optional<OpenPosterior<Scalar>> open = std::nullopt;
  FeatureScaler::Scratch scaling = {};
  IdSet found = {};
  AgreeingSets agreeing = {};
  typename EnsembleScorer<Scalar>::Workspace scoring = {};
  Decider<Scalar> decide = {};
};

/// What a fit leaves, and how it turns an input into a posterior. It is the open model, or else an
/// ensemble of the paper's closed ones.
template <Real Scalar>
struct FittedModel {
  std::int64_t label_count = 0;
  LabelSets sets;
  FeatureScaler scaler;
  AnyRetriever<Scalar> retriever;  ///< Of label sets, or for the open model's ball, of rows.
  OpenModel<Scalar> open;
  Ensemble<Scalar> ensemble;
  Smoothing smoothing;
  OperatingPoints points;
  EnsembleScorer<Scalar> scorer;  ///< Not saved: it follows from the ensemble and the sets.

  [[nodiscard]] bool is_open() const { return ensemble.members.empty(); }

  /// Caches each label set's share of the work of scoring it.
  void derive(const ScorerType<Scalar>* type) {
    if (is_open()) {
      open.derive(sets, smoothing.frequencies, type);
    } else {
      scorer = {ensemble, sets, type};
    }
  }

  [[nodiscard]] Workspace<Scalar> workspace() const {
    Workspace<Scalar> work{.scaled = scaler.empty_output<Scalar>()};
    if (is_open()) {
      work.open.emplace(open, sets);
    }
    return work;
  }

  /// The posterior of `x`, valid until `work` is used again.
  Posterior<Scalar> infer(FeatureRow<double> x, Workspace<Scalar>& work) const {
    const FeatureRow<Scalar> u = scale(x, work);
    if (work.open) {
      work.open->infer(x, u, retriever);
    }
    Posterior<Scalar> posterior =
        work.open ? work.open->view(&smoothing) : score(retrieve(u, work), work);
    posterior.points = &points;
    return posterior;
  }

  /// The same, given that row of the `known` labels. See `AgreeingSets` for `min_candidates`.
  Posterior<Scalar> infer(FeatureRow<double> x, const Labels& known, Index row,
                          std::size_t min_candidates, Workspace<Scalar>& work) const {
    const FeatureRow<Scalar> u = scale(x, work);
    Posterior<Scalar> posterior;
    if (work.open) {
      work.open->infer(x, u, retriever);
      work.open->condition(known, row);
      posterior = work.open->view(&smoothing);
    } else {
      const Ids agreeing = work.agreeing(sets, retrieve(u, work), known, row, min_candidates);
      posterior = agreeing.empty() ? score_edited_sets(work) : score(agreeing, work);
    }
    posterior.points = &points;
    posterior.known = &known;
    posterior.known_row = row;
    return posterior;
  }

  /// Names the stages for `ArchiveWriter::sections` or its reader. Only those in use are saved.
  static void list_sections(auto& self, bool loading, auto section) {
    section("label_count", self.label_count);
    section("label_sets", self.sets);
    FeatureScaler::list_sections(self.scaler, section);
    if (loading || !self.is_open() || self.open.needs_retriever()) {
      section("retriever", self.retriever);
    }
    if (loading || self.is_open()) {
      section("open_model", self.open);
    }
    if (loading || !self.is_open()) {
      section("ensemble", self.ensemble);
    }
    section("smoothing", self.smoothing);
    section("operating_points", self.points);
  }

  [[nodiscard]] HASHCRBM_COLD bool is_consistent() const {
    const Index features = scaler.outputs();
    return label_count > 0 && std::ssize(smoothing.frequencies) == label_count && sets.size() > 0 &&
           sets.all_below(to_size(label_count)) && scaler.is_consistent() &&
           points.fit_labels(to_size(label_count)) &&
           (is_open() ? open.accepts(retriever, features, to_size(label_count), sets.size())
                      : retriever.accepts(features, sets.size()) &&
                            ensemble.accepts(features, label_count));
  }

 private:
  FeatureRow<Scalar> scale(FeatureRow<double> x, Workspace<Scalar>& work) const {
    work.scaled.clear();
    scaler.append(x, work.scaled, work.scaling);
    return work.scaled.row(0);
  }

  Ids retrieve(FeatureRow<Scalar> u, Workspace<Scalar>& work) const {
    retriever.retrieve(u, work.found);
    return checked_support(work.found, sets);
  }

  Posterior<Scalar> score(Ids candidates, Workspace<Scalar>& work) const {
    const auto p = scorer.posterior(ensemble, sets, work.scaled.row(0), candidates, work.scoring);
    ensemble.vote.template mix_into<Scalar>(p, candidates, work.scoring.similarities);
    return {&sets, candidates, p, &smoothing};
  }

  /// These sets were never stored, so they have no row in the tables and no neighbour's vote.
  Posterior<Scalar> score_edited_sets(Workspace<Scalar>& work) const {
    const LabelSets& edited = work.agreeing.edited();
    work.found.clear();
    work.found.insert(first_ids(edited.size()));
    const Ids all = work.found.sorted();
    const EnsembleScorer<Scalar> tables(ensemble, edited, scorer.type());
    return {&edited, all, tables.posterior(ensemble, edited, work.scaled.row(0), all, work.scoring),
            &smoothing};
  }
};

}  // namespace hashcrbm::detail
