#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <hashcrbm/core/feature_view.hpp>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/decision/decision.hpp>
#include <hashcrbm/evaluation/probability_measures.hpp>
#include <hashcrbm/evaluation/ranking_measures.hpp>
#include <hashcrbm/evaluation/set_measures.hpp>
#include <mutex>
#include <vector>

namespace hashcrbm {

/// Every decision, in the order of their values.
inline constexpr std::array decisions{Decision::marginal, Decision::joint, Decision::f1};

/// How a model did on one label, in the rows that know it.
struct LabelMeasures {
  LabelCounts counts;   ///< Of the `marginal` decision.
  double log_loss = 0;  ///< NaN if no row knows the label.

  bool operator==(const LabelMeasures&) const = default;
};

/// How a model did on some labelled rows. A measure of single labels is over those that are known.
/// A measure of whole rows is over the complete ones, and NaN if there are none.
struct Evaluation {
  std::uint64_t rows = 0;
  std::uint64_t complete_rows = 0;  ///< Those with no unknown label.
  double candidate_recall = 0;      ///< The share of those whose true label set was a candidate.
  double mean_candidates = 0;       ///< NaN if every label set is one.
  std::array<SetMeasures, decisions.size()> by_decision = {};
  RankingMeasures ranking = {};
  ProbabilityMeasures probabilities = {};
  std::vector<LabelMeasures> per_label = {};

  [[nodiscard]] const SetMeasures& operator[](Decision decision) const {
    return by_decision.at(static_cast<std::size_t>(decision));
  }

  bool operator==(const Evaluation&) const = default;
};

namespace detail {
struct AnyPosteriorVisitor {
  template <Real Scalar>
  void operator()(Index, const Posterior<Scalar>&) const {}
};
}  // namespace detail

/// A model that shows each row's posterior to a visitor, on any threads and in any order.
template <class M>
concept PosteriorModel = requires(const M& model, const Features<double>& X) {
  { model.label_count() } -> std::convertible_to<Index>;
  model.for_each_posterior(X, detail::AnyPosteriorVisitor{});
};

/// A model that gives decisions and label probabilities. One with no posterior to show is taken to
/// have every label set as a candidate.
template <class M>
concept PredictingModel = requires(const M& model, const Features<double>& X) {
  { model.label_count() } -> std::convertible_to<Index>;
  { model.predict(X, Decision::joint) } -> std::same_as<LabelMatrix>;
  { model.predict_proba(X) } -> DenseMatrix;
};

template <class M>
concept EvaluableModel = PosteriorModel<M> || PredictingModel<M>;

/// Gathers an `Evaluation` from predictions, which may come from several models, as those of
/// several folds do. Its memory does not grow with the rows, and their order does not matter.
class Evaluator {
 public:
  explicit Evaluator(Index label_count)
      : label_count_(label_count),
        counts_{SetCounts(label_count), SetCounts(label_count), SetCounts(label_count)},
        probabilities_(label_count) {}

  template <EvaluableModel Model>
  void add(const Model& model, const FeatureView& X, const Labels& Y) {
    detail::require(X.rows() == Y.rows(), "evaluate: X has ", X.rows(), " rows but Y has ",
                    Y.rows());
    detail::require(Y.cols() == label_count_ && model.label_count() == label_count_,
                    "evaluate: there should be ", label_count_, " labels, but Y has ", Y.cols(),
                    " and the model ", model.label_count());
    if constexpr (PosteriorModel<Model>) {
      std::mutex mutex;
      model.for_each_posterior(
          X, [&](Index row, const auto& posterior) { add_row(posterior, Y, row, mutex); });
    } else {
      constexpr std::size_t block = 2048;
      const std::vector<Id> rows = detail::first_ids(detail::to_size(X.rows()));
      for (std::size_t first = 0; first < rows.size(); first += block) {
        const Ids some = Ids(rows).subspan(first, std::min(block, rows.size() - first));
        add_block(model, X.select(some), Y.select(some));
      }
    }
  }

  [[nodiscard]] Evaluation result() const {
    Evaluation evaluation{
        .rows = rows_,
        .complete_rows = complete_rows_,
        .candidate_recall = detail::share_of(recalled_, complete_rows_),
        .mean_candidates = detail::share_of(candidates_, candidates_ > 0 ? rows_ : 0)};
    for (std::size_t i = 0; i < decisions.size(); ++i) {
      evaluation.by_decision[i] = counts_[i].measures();
    }
    evaluation.ranking = ranking_.measures();
    evaluation.probabilities = probabilities_.measures();
    const SetCounts& marginal = counts_[static_cast<std::size_t>(Decision::marginal)];
    for (Id label = 0; label < detail::to_size(label_count_); ++label) {
      evaluation.per_label.push_back({marginal.label(label), probabilities_.log_loss(label)});
    }
    return evaluation;
  }

 private:
  /// Deciding and ranking are the slow parts, so only the counting holds the lock.
  template <Real Scalar>
  void add_row(const Posterior<Scalar>& posterior, const Labels& Y, Index row, std::mutex& mutex) {
    const Ids truth = Y.on(row);
    thread_local std::array<Decider<Scalar>, decisions.size()> deciders;
    std::array<Ids, decisions.size()> predicted;
    for (std::size_t i = 0; i < decisions.size(); ++i) {
      predicted[i] = deciders[i](posterior, label_count_, decisions[i]);
    }
    Buffer<Scalar> p(detail::to_size(label_count_));
    posterior.label_probabilities(p);
    const RankingMeasures ranking = detail::rank_row<Scalar>(truth, Y.unseen(row).size(), p);
    const bool recalled = std::any_of(
        posterior.candidates.begin(), posterior.candidates.end(),
        [&](Id candidate) { return detail::same_ids((*posterior.sets)[candidate], truth); });

    const std::scoped_lock lock(mutex);
    candidates_ += posterior.size();
    count<Scalar>(Y, row, predicted, p, ranking, recalled);
  }

  void add_block(const auto& model, const Features<double>& X, const Labels& Y) {
    const std::array<Labels, decisions.size()> predicted{model.predict(X, decisions[0]),
                                                         model.predict(X, decisions[1]),
                                                         model.predict(X, decisions[2])};
    const Matrix<double> p = model.predict_proba(X).template cast<double>();
    for (Index row = 0; row < X.rows(); ++row) {
      count(Y, row, {predicted[0].on(row), predicted[1].on(row), predicted[2].on(row)},
            detail::row_span(p, row),
            detail::rank_row(Y.on(row), Y.unseen(row).size(), detail::row_span(p, row)), true);
    }
  }

  template <Real Scalar>
  void count(const Labels& Y, Index row, const std::array<Ids, decisions.size()>& predicted,
             std::span<const Scalar> p, const RankingMeasures& ranking, bool recalled) {
    probabilities_.add<Scalar>(Y, row, p);
    for (std::size_t i = 0; i < decisions.size(); ++i) {
      counts_[i].add(Y.on(row), predicted[i], Y.unknown(row), Y.unseen(row));
    }
    ++rows_;
    if (Y.unknown(row).empty()) {
      ranking_.add(ranking);
      recalled_ += recalled && Y.unseen(row).empty() ? 1U : 0U;
      ++complete_rows_;
    }
  }

  Index label_count_;
  std::array<SetCounts, decisions.size()> counts_;
  detail::ProbabilityTally probabilities_;
  detail::RankingMean ranking_;
  std::uint64_t rows_ = 0;
  std::uint64_t complete_rows_ = 0;
  std::uint64_t recalled_ = 0;
  std::uint64_t candidates_ = 0;
};

/// Scores the decisions and the probabilities of `model` against `Y`, from one posterior for each
/// row. The result is the same on any number of threads.
template <EvaluableModel Model>
Evaluation evaluate(const Model& model, const FeatureView& X, const Labels& Y) {
  Evaluator evaluator(model.label_count());
  evaluator.add(model, X, Y);
  return evaluator.result();
}

}  // namespace hashcrbm
