#pragma once

#include <array>
#include <hashcrbm/evaluation/evaluation.hpp>
#include <span>
#include <string>
#include <vector>

#include "io/text.hpp"
#include "names.hpp"
#include "text_table.hpp"

// The cells of an evaluation's tables, for the terminal and for the page.
namespace hashcrbm::cli {

struct ReportedMeasure {
  const char* key;
  const char* title;
  double SetMeasures::* value;
};

inline constexpr std::array reported_measures{
    ReportedMeasure{"hamming_loss", "Hamming loss", &SetMeasures::hamming_loss},
    ReportedMeasure{"subset_accuracy", "Subset accuracy", &SetMeasures::subset_accuracy},
    ReportedMeasure{"example_f1", "Example F1", &SetMeasures::example_f1},
    ReportedMeasure{"micro_f1", "Micro F1", &SetMeasures::micro_f1},
    ReportedMeasure{"macro_f1", "Macro F1", &SetMeasures::macro_f1},
    ReportedMeasure{"micro_precision", "Micro precision", &SetMeasures::micro_precision},
    ReportedMeasure{"micro_recall", "Micro recall", &SetMeasures::micro_recall},
};

inline std::string rule_name(DecisionRule rule) {
  return rule.decision ? name_of(*rule.decision) : "threshold";
}

inline std::vector<DecisionRule> measured_rules(const Evaluation& evaluation) {
  std::vector<DecisionRule> rules(decisions.begin(), decisions.end());
  for (const RuleMeasures& entry : evaluation.by_thresholds) {
    rules.push_back(entry.rule);
  }
  return rules;
}

inline std::vector<TextRow> count_rows(const Evaluation& evaluation) {
  std::vector<TextRow> rows{{"Rows", std::to_string(evaluation.rows)}};
  if (evaluation.complete_rows < evaluation.rows) {
    rows.push_back({"Fully known rows", std::to_string(evaluation.complete_rows)});
  }
  rows.push_back({"Mean candidates", decimal(evaluation.mean_candidates, 2)});
  rows.push_back({"Candidate recall", percent(evaluation.candidate_recall)});
  return rows;
}

inline std::vector<TextRow> decision_rows(const Evaluation& evaluation) {
  std::vector<TextRow> rows{{"Decision"}};
  for (const ReportedMeasure& measure : reported_measures) {
    rows.push_back({measure.title});
  }
  for (const DecisionRule rule : measured_rules(evaluation)) {
    rows.front().push_back(rule_name(rule));
    for (std::size_t row = 1; const ReportedMeasure& measure : reported_measures) {
      rows[row++].push_back(percent(evaluation[rule].*measure.value));
    }
  }
  return rows;
}

inline std::vector<TextRow> ranking_rows(const Evaluation& evaluation) {
  const RankingMeasures& ranking = evaluation.ranking;
  std::vector<TextRow> rows{{"Ranking loss", percent(ranking.ranking_loss)},
                            {"Average precision", percent(ranking.average_precision)}};
  const auto add = [&](const char* title, const AtRanks& values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      rows.push_back(
          {io::concatenate(title, " at ", precision_ranks.at(i)), percent(values.at(i))});
    }
  };
  add("Precision", ranking.precision);
  add("nDCG", ranking.ndcg);
  if (ranking.propensity_precision) {
    add("PSP", *ranking.propensity_precision);
  }
  rows.push_back({"Log loss", decimal(evaluation.probabilities.log_loss, 4)});
  rows.push_back({"Calibration error", percent(evaluation.probabilities.calibration_error)});
  return rows;
}

/// A header, and a row for each of `labels`.
inline std::vector<TextRow> label_rows(const Evaluation& evaluation,
                                       std::span<const std::string> names,
                                       std::span<const std::size_t> labels) {
  std::vector<TextRow> rows{{"Label", "Known", "On", "Predicted", "Precision", "Recall", "F1",
                             "Log loss", "AP", "ROC AUC"}};
  for (const std::size_t label : labels) {
    const auto& [counts, log_loss, curve] = evaluation.per_label[label];
    rows.push_back({names[label], std::to_string(counts.known), std::to_string(counts.on),
                    std::to_string(counts.predicted), percent(counts.precision()),
                    percent(counts.recall()), percent(counts.f1()), decimal(log_loss, 4),
                    percent(curve.average_precision.value_or(NAN)),
                    percent(curve.roc_auc.value_or(NAN))});
  }
  return rows;
}

}  // namespace hashcrbm::cli
