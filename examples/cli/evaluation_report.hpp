#pragma once

#include <hashcrbm/data/encode_labels.hpp>
#include <hashcrbm/evaluation/evaluate.hpp>
#include <span>
#include <string>

#include "commands.hpp"

namespace hashcrbm::cli {

/// Tables of percentages for people, or JSON of fractions at full precision for programs. A measure
/// that has no rows to go on is a dash in the one and null in the other.
std::string evaluation_report(const Evaluation& evaluation,
                              std::span<const std::string> label_names, const ReportFlags& flags,
                              std::span<const UnseenLabel> unseen = {});

}  // namespace hashcrbm::cli
