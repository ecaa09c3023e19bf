#include "evaluation_report.hpp"

#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <vector>

#include "evaluation_page.hpp"
#include "evaluation_tables.hpp"
#include "io/file_arguments.hpp"
#include "make_model.hpp"

namespace hashcrbm::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string summary_table(const Evaluation& evaluation) {
  std::vector<TextRow> rows = count_rows(evaluation);
  for (const std::vector<TextRow>& part : {decision_rows(evaluation), ranking_rows(evaluation)}) {
    rows.emplace_back();
    rows.insert(rows.end(), part.begin(), part.end());
  }
  return text_table(rows);
}

std::string per_label_table(const Findings& findings) {
  std::vector<std::size_t> labels(findings.label_names.size());
  std::iota(labels.begin(), labels.end(), 0);
  return "\nEach label, under the decision " + rule_name(findings.evaluation.rule) + ":\n" +
         text_table(label_rows(findings.evaluation, findings.label_names, labels));
}

Json by_rank(const AtRanks& values) {
  Json json;
  for (std::size_t i = 0; i < values.size(); ++i) {
    json[std::to_string(precision_ranks.at(i))] = values.at(i);
  }
  return json;
}

Json to_json(const Findings& findings) {
  const Evaluation& evaluation = findings.evaluation;
  Json json;
  json["rows"] = evaluation.rows;
  json["complete_rows"] = evaluation.complete_rows;
  json["candidate_recall"] = evaluation.candidate_recall;
  json["mean_candidates"] = evaluation.mean_candidates;
  for (const DecisionRule rule : measured_rules(evaluation)) {
    for (const ReportedMeasure& measure : reported_measures) {
      json[rule_name(rule)][measure.key] = evaluation[rule].*measure.value;
    }
  }
  json["ranking_loss"] = evaluation.ranking.ranking_loss;
  json["average_precision"] = evaluation.ranking.average_precision;
  json["precision_at"] = by_rank(evaluation.ranking.precision);
  json["ndcg_at"] = by_rank(evaluation.ranking.ndcg);
  json["propensity_precision_at"] =
      by_rank(evaluation.ranking.propensity_precision.value_or(AtRanks{NAN, NAN, NAN}));
  json["log_loss"] = evaluation.probabilities.log_loss;
  json["calibration_error"] = evaluation.probabilities.calibration_error;
  json["decision"] = rule_name(evaluation.rule);
  for (std::size_t label = 0; const auto& [counts, log_loss, curve] : evaluation.per_label) {
    json["per_label"].push_back({{"name", findings.label_names[label++]},
                                 {"known", counts.known},
                                 {"on", counts.on},
                                 {"predicted", counts.predicted},
                                 {"precision", counts.precision()},
                                 {"recall", counts.recall()},
                                 {"f1", counts.f1()},
                                 {"log_loss", log_loss},
                                 {"average_precision", curve.average_precision.value_or(NAN)},
                                 {"roc_auc", curve.roc_auc.value_or(NAN)}});
  }
  for (const auto& [name, count] : findings.unseen) {
    json["unseen_labels"].push_back({{"name", name}, {"on", count}});
  }
  return json;
}

}  // namespace

EvaluationOptions evaluation_options(const ReportFlags& flags) {
  return {.rule = rule_of(flags.rule), .curves = flags.json || flags.per_label || flags.page};
}

void write_report(const Findings& findings, const ReportFlags& flags) {
  if (flags.page) {
    io::Output page(*flags.page);
    page.stream() << evaluation_page(findings);
    page.commit();
  }
  if (flags.json) {
    // JSON must be UTF-8, and a label's name in an old file may not be.
    std::cout << to_json(findings).dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
  } else {
    std::cout << summary_table(findings.evaluation)
              << (flags.per_label ? per_label_table(findings) : "");
  }
}

}  // namespace hashcrbm::cli
