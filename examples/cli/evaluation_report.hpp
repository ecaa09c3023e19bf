#pragma once

#include <hashcrbm/evaluation/evaluation.hpp>
#include <hashcrbm/tables/columns/encode_labels.hpp>
#include <span>
#include <string>

#include "commands.hpp"

namespace hashcrbm::cli {

/// An evaluation, with the names that it needs to be read.
struct Findings {
  const Evaluation& evaluation;
  std::span<const std::string> label_names;
  std::span<const UnseenLabel> unseen;
  std::string title;
};

/// What must be measured for the report that the flags ask for.
EvaluationOptions evaluation_options(const ReportFlags& flags);

/// Writes tables of percentages for people, or JSON of fractions at full precision for programs,
/// and perhaps a page. A measure that has no rows to go on is a dash in the one and null in the
/// other.
void write_report(const Findings& findings, const ReportFlags& flags);

}  // namespace hashcrbm::cli
