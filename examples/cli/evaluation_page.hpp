#pragma once

#include <string>

#include "evaluation_report.hpp"

namespace hashcrbm::cli {

/// One HTML page with no script and no link: the measures, a reliability diagram, curves of
/// precision and recall, and the worst labels. The evaluation must have its curves.
std::string evaluation_page(const Findings& findings);

}  // namespace hashcrbm::cli
