#include "evaluation_report.hpp"

#include <array>
#include <nlohmann/json.hpp>
#include <vector>

#include "names.hpp"
#include "text_table.hpp"

namespace hashcrbm::cli {
namespace {

using Json = nlohmann::ordered_json;

struct ReportedMeasure {
  const char* key;
  const char* title;
  double SetMeasures::* value;
};

constexpr std::array reported_measures{
    ReportedMeasure{"hamming_loss", "Hamming loss", &SetMeasures::hamming_loss},
    ReportedMeasure{"subset_accuracy", "Subset accuracy", &SetMeasures::subset_accuracy},
    ReportedMeasure{"example_f1", "Example F1", &SetMeasures::example_f1},
    ReportedMeasure{"micro_f1", "Micro F1", &SetMeasures::micro_f1},
    ReportedMeasure{"macro_f1", "Macro F1", &SetMeasures::macro_f1},
};

std::string summary_table(const Evaluation& evaluation) {
  std::vector<TextRow> rows{{"Rows", std::to_string(evaluation.rows)}};
  if (evaluation.complete_rows < evaluation.rows) {
    rows.push_back({"Fully known rows", std::to_string(evaluation.complete_rows)});
  }
  rows.push_back({"Mean candidates", decimal(evaluation.mean_candidates, 2)});
  rows.push_back({"Candidate recall", percent(evaluation.candidate_recall)});

  rows.emplace_back();
  rows.push_back({"Decision"});
  for (const auto& [name, decision] : decision_names()) {
    rows.back().push_back(name);
  }
  for (const ReportedMeasure& measure : reported_measures) {
    rows.push_back({measure.title});
    for (const auto& [name, decision] : decision_names()) {
      rows.back().push_back(percent(evaluation[decision].*measure.value));
    }
  }

  rows.emplace_back();
  rows.push_back({"Ranking loss", percent(evaluation.ranking.ranking_loss)});
  rows.push_back({"Average precision", percent(evaluation.ranking.average_precision)});
  for (const std::size_t k : precision_ranks) {
    rows.push_back(
        {"Precision at " + std::to_string(k), percent(evaluation.ranking.precision_at(k))});
  }
  rows.push_back({"Log loss", decimal(evaluation.probabilities.log_loss, 4)});
  rows.push_back({"Calibration error", percent(evaluation.probabilities.calibration_error)});
  return text_table(rows);
}

std::string per_label_table(const Evaluation& evaluation, std::span<const std::string> names) {
  std::vector<TextRow> rows{
      {"Label", "Known", "On", "Predicted", "Precision", "Recall", "F1", "Log loss"}};
  for (std::size_t label = 0; label < names.size(); ++label) {
    const auto& [counts, log_loss] = evaluation.per_label[label];
    rows.push_back({names[label], std::to_string(counts.known), std::to_string(counts.on),
                    std::to_string(counts.predicted), percent(counts.precision()),
                    percent(counts.recall()), percent(counts.f1()), decimal(log_loss, 4)});
  }
  return text_table(rows);
}

Json to_json(const Evaluation& evaluation, std::span<const std::string> names) {
  Json json;
  json["rows"] = evaluation.rows;
  json["complete_rows"] = evaluation.complete_rows;
  json["candidate_recall"] = evaluation.candidate_recall;
  json["mean_candidates"] = evaluation.mean_candidates;
  for (const auto& [name, decision] : decision_names()) {
    for (const ReportedMeasure& measure : reported_measures) {
      json[name][measure.key] = evaluation[decision].*measure.value;
    }
  }
  json["ranking_loss"] = evaluation.ranking.ranking_loss;
  json["average_precision"] = evaluation.ranking.average_precision;
  for (const std::size_t k : precision_ranks) {
    json["precision_at"][std::to_string(k)] = evaluation.ranking.precision_at(k);
  }
  json["log_loss"] = evaluation.probabilities.log_loss;
  json["calibration_error"] = evaluation.probabilities.calibration_error;
  for (std::size_t label = 0; label < names.size(); ++label) {
    const auto& [counts, log_loss] = evaluation.per_label[label];
    json["per_label"].push_back({{"name", names[label]},
                                 {"known", counts.known},
                                 {"on", counts.on},
                                 {"predicted", counts.predicted},
                                 {"precision", counts.precision()},
                                 {"recall", counts.recall()},
                                 {"f1", counts.f1()},
                                 {"log_loss", log_loss}});
  }
  return json;
}

}  // namespace

std::string evaluation_report(const Evaluation& evaluation,
                              std::span<const std::string> label_names, const ReportFlags& flags,
                              std::span<const UnseenLabel> unseen) {
  if (flags.json) {
    Json json = to_json(evaluation, label_names);
    for (const auto& [name, count] : unseen) {
      json["unseen_labels"].push_back({{"name", name}, {"on", count}});
    }
    // JSON must be UTF-8, and a label's name in an old file may not be.
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
  }
  return summary_table(evaluation) +
         (flags.per_label ? '\n' + per_label_table(evaluation, label_names) : "");
}

}  // namespace hashcrbm::cli
