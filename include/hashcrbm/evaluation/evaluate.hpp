#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/decision/decision.hpp>
#include <hashcrbm/evaluation/set_measures.hpp>
#include <mutex>

namespace hashcrbm {

/// Every decision, in the order of their values.
inline constexpr std::array decisions{Decision::marginal, Decision::joint, Decision::f1};

/// How a model did on some labelled rows.
struct Evaluation {
  std::uint64_t rows = 0;
  double candidate_recall = 0;  ///< The share of rows whose true label set was a candidate.
  double mean_candidates = 0;
  std::array<SetMeasures, decisions.size()> by_decision = {};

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

/// Gathers an `Evaluation` from posteriors, which may come from several models, as those of
/// several folds do. Its memory does not grow with the rows, and their order does not matter.
class Evaluator {
 public:
  explicit Evaluator(Index label_count)
      : label_count_(label_count),
        counts_{SetCounts(label_count), SetCounts(label_count), SetCounts(label_count)} {}

  template <PosteriorModel Model>
  void add(const Model& model, const Features<double>& X, const Labels& Y) {
    detail::require(X.rows() == Y.rows(), "evaluate: X has ", X.rows(), " rows but Y has ",
                    Y.rows());
    detail::require(Y.cols() == label_count_ && model.label_count() == label_count_,
                    "evaluate: there should be ", label_count_, " labels, but Y has ", Y.cols(),
                    " and the model ", model.label_count());
    std::mutex mutex;
    model.for_each_posterior(
        X, [&](Index row, const auto& posterior) { add_row(posterior, Y.on(row), mutex); });
  }

  [[nodiscard]] Evaluation result() const {
    Evaluation evaluation{.rows = rows_};
    std::ranges::transform(counts_, evaluation.by_decision.begin(), &SetCounts::measures);
    evaluation.candidate_recall = static_cast<double>(recalled_) / static_cast<double>(rows_);
    evaluation.mean_candidates = static_cast<double>(candidates_) / static_cast<double>(rows_);
    return evaluation;
  }

 private:
  /// Deciding is the slow part, so only the counting holds the lock.
  template <Real Scalar>
  void add_row(const Posterior<Scalar>& posterior, Ids truth, std::mutex& mutex) {
    std::array<Decider<Scalar>, decisions.size()> deciders;
    std::array<Ids, decisions.size()> predicted;
    for (std::size_t i = 0; i < decisions.size(); ++i) {
      predicted[i] = deciders[i](posterior, label_count_, decisions[i]);
    }
    const bool recalled = std::ranges::any_of(posterior.candidates, [&](Id candidate) {
      return std::ranges::equal((*posterior.sets)[candidate], truth);
    });

    const std::scoped_lock lock(mutex);
    for (std::size_t i = 0; i < decisions.size(); ++i) {
      counts_[i].add(truth, predicted[i]);
    }
    recalled_ += recalled ? 1 : 0;
    candidates_ += posterior.size();
    ++rows_;
  }

  Index label_count_;
  std::array<SetCounts, decisions.size()> counts_;
  std::uint64_t rows_ = 0;
  std::uint64_t recalled_ = 0;
  std::uint64_t candidates_ = 0;
};

/// Scores every decision of `model` against `Y`, from one posterior for each row. The result is
/// the same on any number of threads.
template <PosteriorModel Model>
Evaluation evaluate(const Model& model, const Features<double>& X, const Labels& Y) {
  Evaluator evaluator(model.label_count());
  evaluator.add(model, X, Y);
  return evaluator.result();
}

}  // namespace hashcrbm
