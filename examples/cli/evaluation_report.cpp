#include "evaluation_report.hpp"

#include <array>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

#include "names.hpp"

namespace hashcrbm::cli {
namespace {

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

}  // namespace

std::string evaluation_table(const Evaluation& evaluation) {
  constexpr int width = 10;
  std::ostringstream table;
  table << std::fixed << std::setprecision(2);
  const auto row = [&](const char* title) -> std::ostream& {
    return table << std::left << std::setw(16) << title << std::right;
  };
  const auto percentage = [&](double share) -> std::ostream& {
    return table << std::setw(width - 1) << 100 * share << '%';
  };

  row("Rows") << std::setw(width) << evaluation.rows << '\n';
  row("Mean candidates") << std::setw(width) << evaluation.mean_candidates << '\n';
  row("Candidate recall");
  percentage(evaluation.candidate_recall) << "\n\n";
  row("Decision");
  for (const auto& [name, decision] : decision_names()) {
    table << std::setw(width) << name;
  }
  table << '\n';
  for (const ReportedMeasure& measure : reported_measures) {
    row(measure.title);
    for (const auto& [name, decision] : decision_names()) {
      percentage(evaluation[decision].*measure.value);
    }
    table << '\n';
  }
  return table.str();
}

std::string evaluation_json(const Evaluation& evaluation) {
  nlohmann::ordered_json json;
  json["rows"] = evaluation.rows;
  json["candidate_recall"] = evaluation.candidate_recall;
  json["mean_candidates"] = evaluation.mean_candidates;
  for (const auto& [name, decision] : decision_names()) {
    for (const ReportedMeasure& measure : reported_measures) {
      json[name][measure.key] = evaluation[decision].*measure.value;
    }
  }
  return json.dump(2) + '\n';
}

}  // namespace hashcrbm::cli
