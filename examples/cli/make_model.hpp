#pragma once

#include "commands.hpp"
#include "model.hpp"

namespace hashcrbm::cli {

/// Throws `UsageError` if an option is out of range, or would have no effect.
void check_options(const auto& options) {
  try {
    options.validate();
  } catch (const InvalidInput& error) {
    throw UsageError(error.what());
  }
}

/// The model that the flags ask for, not yet fitted. Throws `UsageError` if they make none.
Model make_model(const OptionFlags& flags);

/// Throws `UsageError` for a threshold out of range.
DecisionRule rule_of(const RuleFlags& flags);

}  // namespace hashcrbm::cli
