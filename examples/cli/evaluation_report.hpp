#pragma once

#include <hashcrbm/evaluation/evaluate.hpp>
#include <string>

namespace hashcrbm::cli {

/// For people: percentages, with a column for each decision.
std::string evaluation_table(const Evaluation& evaluation);

/// For programs: fractions, at full precision.
std::string evaluation_json(const Evaluation& evaluation);

}  // namespace hashcrbm::cli
