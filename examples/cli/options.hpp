#pragma once

#include <hashcrbm/training/options.hpp>

#include "commands.hpp"

namespace hashcrbm::cli {

/// Throws `UsageError` if an option is out of range.
inline void check_options(const Options& options) {
  try {
    options.validate();
  } catch (const InvalidInput& error) {
    throw UsageError(error.what());
  }
}

inline Options make_options(const OptionFlags& flags) {
  Options options = flags.paper ? Options::paper() : Options{};
  const auto apply = [](auto& option, const auto& flag) {
    if (flag) {
      const auto value = *flag;  // The option may itself be optional, or not.
      option = value;
    }
  };
  apply(options.code_bits, flags.code_bits);
  apply(options.radius, flags.radius);
  apply(options.min_candidates, flags.min_candidates);
  apply(options.ranges, flags.ranges);
  apply(options.scale_features, flags.scale_features);
  apply(options.tune, flags.tune);
  apply(options.folds, flags.folds);
  apply(options.blend, flags.blend);
  apply(options.inputs, flags.inputs);
  apply(options.smoothing, flags.smoothing);
  apply(options.hidden_units, flags.hidden_units);
  apply(options.descent, flags.descent);
  apply(options.learning_rate, flags.learning_rate);
  apply(options.dropout, flags.dropout);
  apply(options.weight_decay, flags.weight_decay);
  apply(options.batch_size, flags.batch_size);
  apply(options.max_epochs, flags.max_epochs);
  apply(options.early_stopping, flags.early_stopping);
  apply(options.seed, flags.seed);
  apply(options.threads, flags.threads);
  check_options(options);
  return options;
}

}  // namespace hashcrbm::cli
