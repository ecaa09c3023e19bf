#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <hashcrbm/evaluation/label_curves.hpp>
#include <hashcrbm/evaluation/probability_measures.hpp>
#include <hashcrbm/evaluation/ranking_measures.hpp>
#include <hashcrbm/evaluation/set_measures.hpp>
#include <hashcrbm/posterior/decisions/decision_rule.hpp>
#include <span>
#include <vector>

namespace hashcrbm {

/// The decisions that every model has, in the order of their values.
inline constexpr std::array decisions{Decision::marginal, Decision::joint, Decision::f1};

/// How a model did on one label, in the rows that know it.
struct LabelMeasures {
  LabelCounts counts;     ///< Under `Evaluation::rule`.
  double log_loss = 0;    ///< NaN if no row knows the label.
  LabelCurve curve = {};  ///< Empty unless it was asked for.

  bool operator==(const LabelMeasures&) const = default;
};

struct RuleMeasures {
  DecisionRule rule;
  SetMeasures measures;

  bool operator==(const RuleMeasures&) const = default;
};

/// How a model did on some labelled rows, each by its weight. A measure of single labels is over
/// those that are known. A measure of whole rows is over the complete ones, and NaN if there are
/// none.
struct Evaluation {
  std::uint64_t rows = 0;
  std::uint64_t complete_rows = 0;  ///< Those with no unknown label.
  double candidate_recall = 0;      ///< The share of those whose true label set was a candidate.
  double mean_candidates = 0;       ///< NaN if every label set is one.
  std::array<SetMeasures, decisions.size()> by_decision = {};
  RankingMeasures ranking = {};
  ProbabilityMeasures probabilities = {};
  std::vector<LabelMeasures> per_label = {};
  DecisionRule rule = {};  ///< What decided on the labels of `per_label`.
  /// Under the model's operating points, and under a `Threshold` if `rule` is one.
  std::vector<RuleMeasures> by_thresholds = {};
  std::vector<CurvePoint> curve = {};  ///< Of all labels together, if curves were asked for.

  /// Throws `InvalidInput` for a rule that was not measured.
  [[nodiscard]] const SetMeasures& operator[](DecisionRule wanted) const {
    if (wanted.decision && *wanted.decision <= Decision::f1) {
      return by_decision.at(static_cast<std::size_t>(*wanted.decision));
    }
    for (const RuleMeasures& entry : by_thresholds) {
      if (entry.rule == wanted) {
        return entry.measures;
      }
    }
    throw InvalidInput(
        "that decision was not evaluated: the model lacks it, or it is not the rule");
  }

  bool operator==(const Evaluation&) const = default;
};

struct EvaluationOptions {
  /// The one that `per_label` is for. Empty, it is the model's own.
  DecisionRule rule = {};
  /// Whether to find the `LabelCurve`s, which takes memory for each row.
  bool curves = false;
  /// Given each row's label probabilities, by one thread at a time and in any order.
  std::function<void(Index row, std::span<const double> probabilities)> on_row = {};
};

}  // namespace hashcrbm
