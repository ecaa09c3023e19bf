#pragma once

#include <cstdint>
#include <hashcrbm/core/thread_pool.hpp>
#include <optional>

namespace hashcrbm::detail {

/// Checks the fields that `Options` and `SamplingOptions` both have.
void check_shared_options(const auto& options) {
  require_within("hidden_units", options.hidden_units, 0, 65536);
  require_within("learning_rate", options.learning_rate.value_or(1), 1e-12, 100);
  require_within("dropout", options.dropout.value_or(0), 0, 0.99);
  require_within("weight_decay", options.weight_decay.value_or(0), 0, 1e9);
  require_within("batch_size", options.batch_size.value_or(1), 1, 65536);
  require_within("max_epochs", std::optional<int>(options.max_epochs).value_or(1), 1, INT32_MAX);
  check_threads(options.threads);
}

}  // namespace hashcrbm::detail
