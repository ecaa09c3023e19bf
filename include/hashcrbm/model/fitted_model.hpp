#pragma once

#include <cstddef>
#include <cstdint>
#include <hashcrbm/model/closed_model.hpp>
#include <hashcrbm/posterior/decisions/decision.hpp>
#include <hashcrbm/posterior/open_posterior.hpp>
#include <hashcrbm/tables/scaling/feature_scaler.hpp>
#include <variant>

namespace hashcrbm::detail {

/// Scratch space for one thread's predictions.
template <Real Scalar>
struct Workspace {
  Features<Scalar> scaled;
  std::variant<ClosedPosterior<Scalar>, OpenPosterior<Scalar>> steps;
  FeatureScaler::Scratch scaling = {};
  Decider<Scalar> decide = {};
};

/// What a fit leaves, and how it turns an input into a posterior.
template <Real Scalar>
struct FittedModel {
  std::int64_t label_count = 0;
  LabelSets sets;
  FeatureScaler scaler;
  std::variant<ClosedModel<Scalar>, OpenModel<Scalar>> kind;
  Smoothing smoothing;
  OperatingPoints points;

  /// One of these two is null.
  [[nodiscard]] const OpenModel<Scalar>* open() const {
    return std::get_if<OpenModel<Scalar>>(&kind);
  }
  [[nodiscard]] const ClosedModel<Scalar>* closed() const {
    return std::get_if<ClosedModel<Scalar>>(&kind);
  }

  /// Null in an open model that has neither a Hamming ball nor a user's retriever.
  [[nodiscard]] const AnyRetriever<Scalar>* retriever() const {
    return open() ? open()->retriever() : &closed()->retriever;
  }

  /// Caches each label set's share of the work of scoring it.
  void derive(const ScorerType<Scalar>* scorer) {
    if (auto* const model = std::get_if<ClosedModel<Scalar>>(&kind)) {
      model->scorer = {model->ensemble, sets, scorer};
    } else {
      std::get<OpenModel<Scalar>>(kind).derive(sets, smoothing.frequencies, scorer);
    }
  }

  [[nodiscard]] Workspace<Scalar> workspace() const {
    if (open()) {
      return {scaler.empty_output<Scalar>(), OpenPosterior<Scalar>(*open(), sets)};
    }
    return {scaler.empty_output<Scalar>(), ClosedPosterior<Scalar>(*closed(), sets)};
  }

  /// The posterior of `x`, valid until `work` is used again.
  Posterior<Scalar> infer(FeatureRow<double> x, Workspace<Scalar>& work) const {
    const FeatureRow<Scalar> u = scale(x, work);
    auto* const steps = std::get_if<OpenPosterior<Scalar>>(&work.steps);
    return finish(steps ? steps->infer(x, u)
                        : std::get<ClosedPosterior<Scalar>>(work.steps).infer(u));
  }

  /// The same, given a row of `known` labels. See `AgreeingSets` for `min_candidates`.
  Posterior<Scalar> infer(FeatureRow<double> x, const Labels& known, Index row,
                          std::size_t min_candidates, Workspace<Scalar>& work) const {
    const FeatureRow<Scalar> u = scale(x, work);
    auto* const steps = std::get_if<OpenPosterior<Scalar>>(&work.steps);
    Posterior<Scalar> posterior =
        steps ? steps->infer(x, u, known, row)
              : std::get<ClosedPosterior<Scalar>>(work.steps).infer(u, known, row, min_candidates);
    posterior.known = &known;
    posterior.known_row = row;
    return finish(posterior);
  }

  [[nodiscard]] HASHCRBM_COLD bool is_consistent() const {
    const std::size_t labels = to_size(label_count);
    const auto fits = [&](const auto& model) {
      return model.accepts(scaler.outputs(), labels, sets.size());
    };
    return label_count > 0 && smoothing.frequencies.size() == labels && sets.size() > 0 &&
           sets.all_below(labels) && scaler.is_consistent() && points.fit_labels(labels) &&
           std::visit(fits, kind);
  }

 private:
  FeatureRow<Scalar> scale(FeatureRow<double> x, Workspace<Scalar>& work) const {
    work.scaled.clear();
    scaler.append(x, work.scaled, work.scaling);
    return work.scaled.row(0);
  }

  [[nodiscard]] Posterior<Scalar> finish(Posterior<Scalar> posterior) const {
    posterior.smoothing = &smoothing;
    posterior.points = &points;
    return posterior;
  }
};

}  // namespace hashcrbm::detail
