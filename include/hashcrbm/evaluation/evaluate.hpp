#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <hashcrbm/core/feature_view.hpp>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/evaluation/evaluation.hpp>
#include <hashcrbm/posterior/decisions/decision.hpp>
#include <mutex>
#include <vector>

namespace hashcrbm {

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

namespace detail {

/// The rules that a model can be measured under, `decisions` first.
std::vector<DecisionRule> rules_of(const auto& model, DecisionRule asked) {
  std::vector<DecisionRule> rules(decisions.begin(), decisions.end());
  if constexpr (requires { model.operating_points(); }) {
    for (const Decision decision : {Decision::macro_f1, Decision::precision}) {
      if (!model.operating_points()[decision].empty()) {
        rules.emplace_back(decision);
      }
    }
  }
  if (std::count(rules.begin(), rules.end(), asked) == 0) {
    rules.push_back(asked);
  }
  return rules;
}

Decision own_decision([[maybe_unused]] const auto& model) {
  if constexpr (requires {
                  { model.decision() } -> std::same_as<Decision>;
                }) {
    return model.decision();
  } else {
    return Decision::marginal;
  }
}

/// None for a model that does not keep the frequencies of its labels.
Propensities propensities_for([[maybe_unused]] const auto& model) {
  if constexpr (requires {
                  model.smoothing().frequencies;
                  model.report().training_rows;
                }) {
    return propensities_from(model.smoothing().frequencies, model.report().training_rows);
  } else {
    return {};
  }
}

}  // namespace detail

/// Gathers an `Evaluation` from predictions, which may come from several models of one kind, as
/// those of several folds do. Their order does not matter, and only for curves does its memory grow
/// with the rows.
class Evaluator {
 public:
  /// `rows` says about how many will be added, which curves need to share out their memory.
  explicit Evaluator(Index label_count, EvaluationOptions options = {}, Index rows = 0)
      : label_count_(label_count), options_(std::move(options)), probabilities_(label_count) {
    if (options_.curves) {
      curves_.emplace(label_count, rows);
    }
  }

  /// `numbers` are what `on_row` should call the rows, if not 0, 1, 2 and so on.
  template <EvaluableModel Model>
  void add(const Model& model, const FeatureView& X, const Labels& Y, Ids numbers = {}) {
    detail::require(X.rows() == Y.rows(), "evaluate: X has ", X.rows(), " rows but Y has ",
                    Y.rows());
    detail::require(Y.cols() == label_count_ && model.label_count() == label_count_,
                    "evaluate: there should be ", label_count_, " labels, but Y has ", Y.cols(),
                    " and the model ", model.label_count());
    detail::require(numbers.empty() || std::ssize(numbers) == Y.rows(),
                    "evaluate: each row needs one number");
    if (rules_.empty()) {
      options_.rule = options_.rule.or_else(detail::own_decision(model));
      rules_ = detail::rules_of(model, options_.rule);
      counts_.assign(rules_.size(), SetCounts(label_count_));
    }
    const std::vector<Id> rows = detail::first_ids(detail::to_size(X.rows()));
    const Truth truth{Y, numbers.empty() ? Ids(rows) : numbers, detail::propensities_for(model)};
    if constexpr (PosteriorModel<Model>) {
      std::mutex mutex;
      model.for_each_posterior(
          X, [&](Index row, const auto& posterior) { add_row(posterior, truth, row, mutex); });
    } else {
      constexpr std::size_t block = 2048;
      for (std::size_t first = 0; first < rows.size(); first += block) {
        const Ids some = Ids(rows).subspan(first, std::min(block, rows.size() - first));
        add_block(model, X.select(some), truth, some);
      }
    }
  }

  [[nodiscard]] Evaluation result() const {
    detail::require(rows_ > 0, "there are no rows or no labels to evaluate");
    Evaluation evaluation{
        .rows = rows_,
        .complete_rows = complete_rows_,
        .candidate_recall = recalled_.value(),
        .mean_candidates = detail::share_of(candidates_, candidates_ > 0 ? rows_ : 0),
        .rule = options_.rule};
    for (std::size_t i = 0; i < rules_.size(); ++i) {
      if (i < decisions.size()) {
        evaluation.by_decision[i] = counts_[i].measures();
      } else {
        evaluation.by_thresholds.push_back({rules_[i], counts_[i].measures()});
      }
    }
    evaluation.ranking = ranking_.measures();
    evaluation.probabilities = probabilities_.measures();
    const SetCounts& chosen = counts_[detail::to_size(
        std::find(rules_.begin(), rules_.end(), options_.rule) - rules_.begin())];
    for (Id label = 0; label < detail::to_size(label_count_); ++label) {
      evaluation.per_label.push_back({chosen.label(label), probabilities_.log_loss(label),
                                      curves_ ? curves_->of_label(label) : LabelCurve{}});
    }
    if (curves_) {
      evaluation.curve = curves_->of_all_labels();
    }
    return evaluation;
  }

 private:
  struct Truth {
    const Labels& Y;
    Ids numbers;
    Propensities propensities;
  };

  /// One row's decisions, ranking measures and candidates.
  struct Outcome {
    IdLists predicted;  // Under each rule.
    detail::RowRanking ranking;
    std::size_t candidates = 0;
    bool is_recalled = true;
  };

  /// Deciding and ranking are the slow parts, so only the counting holds the lock.
  template <Real Scalar>
  void add_row(const Posterior<Scalar>& posterior, const Truth& truth, Index row,
               std::mutex& mutex) {
    thread_local Decider<Scalar> decide;
    Outcome outcome;
    for (const DecisionRule rule : rules_) {
      outcome.predicted.push_back(decide(posterior, label_count_, rule));
    }
    Buffer<Scalar> p(detail::to_size(label_count_));
    posterior.label_probabilities(p);
    outcome.ranking = detail::rank_row<Scalar>(truth.Y, row, p, truth.propensities);
    outcome.candidates = posterior.size();
    outcome.is_recalled =
        std::any_of(posterior.candidates.begin(), posterior.candidates.end(), [&](Id candidate) {
          return detail::same_ids((*posterior.sets)[candidate], truth.Y.on(row));
        });

    const std::scoped_lock lock(mutex);
    count<Scalar>(truth, row, p, outcome);
  }

  void add_block(const auto& model, const Features<double>& X, const Truth& truth, Ids rows) {
    const Matrix<double> p = model.predict_proba(X).template cast<double>();
    std::vector<Labels> predicted;
    predicted.reserve(rules_.size());
    for (const DecisionRule rule : rules_) {
      predicted.push_back(
          rule.decision
              ? Labels(model.predict(X, *rule.decision))
              : Labels((p.array() >= rule.threshold.value_or(1)).template cast<int>().matrix()));
    }
    for (Index i = 0; const Id row : rows) {
      Outcome outcome;
      for (const Labels& labels : predicted) {
        outcome.predicted.push_back(labels.on(i));
      }
      const std::span<const double> values = detail::row_span(p, i++);
      outcome.ranking = detail::rank_row(truth.Y, row, values, truth.propensities);
      count(truth, row, values, outcome);
    }
  }

  template <Real Scalar>
  void count(const Truth& truth, Index row, std::span<const Scalar> p, const Outcome& outcome) {
    const Labels& Y = truth.Y;
    if (options_.on_row) {
      options_.on_row(truth.numbers[detail::to_size(row)], std::vector<double>(p.begin(), p.end()));
    }
    const double weight = Y.weight(row);
    if (weight == 0) {
      return;
    }
    probabilities_.add<Scalar>(Y, row, p);
    if (curves_) {
      curves_->add<Scalar>(Y, row, p);
    }
    for (std::size_t i = 0; i < rules_.size(); ++i) {
      counts_[i].add(Y.on(row), outcome.predicted[i], Y.unknown(row), Y.unseen(row), weight);
    }
    ++rows_;
    candidates_ += outcome.candidates;
    if (Y.unknown(row).empty()) {
      ranking_.add(outcome.ranking, weight);
      recalled_.add(outcome.is_recalled && Y.unseen(row).empty() ? 1 : 0, weight);
      ++complete_rows_;
    }
  }

  Index label_count_;
  EvaluationOptions options_;
  std::vector<DecisionRule> rules_;
  std::vector<SetCounts> counts_;  // Under each of those.
  detail::ProbabilityTally probabilities_;
  std::optional<detail::CurveTally> curves_;
  detail::RankingMean ranking_;
  detail::Mean recalled_;
  std::uint64_t rows_ = 0;
  std::uint64_t complete_rows_ = 0;
  std::uint64_t candidates_ = 0;
};

/// Scores the decisions and the probabilities of `model` against `Y`, from one posterior for each
/// row. The result is the same on any number of threads.
template <EvaluableModel Model>
Evaluation evaluate(const Model& model, const FeatureView& X, const Labels& Y,
                    const EvaluationOptions& options = {}) {
  Evaluator evaluator(model.label_count(), options, Y.rows());
  evaluator.add(model, X, Y);
  return evaluator.result();
}

}  // namespace hashcrbm
