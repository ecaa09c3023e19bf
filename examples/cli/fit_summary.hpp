#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "model.hpp"

namespace hashcrbm::cli {

std::string warning_lines(const std::vector<FitWarning>& warnings);

/// For people: what a fit to `Y` tried, what it chose, and how the held-out rows scored.
std::string fit_summary(const Model& model, const Labels& Y, std::chrono::duration<double> time);

}  // namespace hashcrbm::cli
