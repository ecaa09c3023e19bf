#pragma once

#include <algorithm>
#include <hashcrbm/core/id_lists.hpp>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/training/options.hpp>
#include <utility>
#include <vector>

namespace hashcrbm {

/// What a fit will try, given the options and the size of the data.
struct Plan {
  std::size_t parts = 0;  ///< A fold holds out one of this many parts of the rows. 0: none.
  int max_epochs = 0;
  std::vector<Setting> settings;
};

inline Plan make_plan(const Options& options, std::size_t rows) {
  // Below this, what held-out rows say is chance, and the model cannot spare them.
  constexpr std::size_t rows_to_hold_out = 30;
  Plan plan;
  plan.parts = options.early_stopping && rows >= rows_to_hold_out ? 10 : 0;
  plan.max_epochs = options.max_epochs;

  std::vector<double> rates{0.003};
  if (options.descent == Descent::sgd) {
    rates = {0x1p-4, 0x1p-6, 0x1p-8, 0x1p-10};
  }
  if (options.learning_rate || plan.parts == 0) {
    rates = {options.learning_rate.value_or(rates.front())};
  }
  const auto batch_size = static_cast<int>(std::clamp<std::size_t>(rows / 8, 2, 64));
  for (const double rate : rates) {
    plan.settings.push_back({.descent = options.descent,
                             .learning_rate = rate,
                             .dropout = options.dropout.value_or(0.5),
                             .weight_decay = options.weight_decay.value_or(0.5),
                             .batch_size = options.batch_size.value_or(batch_size)});
  }
  return plan;
}

/// The training rows and the held-out rows of one fold.
inline std::pair<std::vector<Id>, std::vector<Id>> split_rows(std::size_t rows, std::size_t parts,
                                                              std::size_t fold,
                                                              std::uint64_t seed) {
  std::vector<Id> order = detail::first_ids(rows);
  Random(seed).shuffle(order);
  std::vector<Id> training;
  std::vector<Id> held_out;
  for (std::size_t i = 0; i < rows; ++i) {
    (parts > 0 && i % parts == fold ? held_out : training).push_back(order[i]);
  }
  return {std::move(training), std::move(held_out)};
}

}  // namespace hashcrbm
