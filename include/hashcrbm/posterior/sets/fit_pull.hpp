#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <hashcrbm/core/workers.hpp>
#include <hashcrbm/fitting/held_out_scores.hpp>
#include <hashcrbm/posterior/held_out_rows.hpp>
#include <vector>

namespace hashcrbm::detail {

/// The strength of the `MarginalPull` under which held-out rows have the lowest log loss, or 0 if
/// none gains more than chance. `model` has no pull yet. `withheld` is `StoredCounts::of_group`.
template <Real Scalar>
double best_pull(const HeldOutRows<Scalar>& held_out, const Lists<Id>& withheld,
                 const OpenModel<Scalar>& model, const LabelSets& sets, Workers& workers) {
  constexpr std::size_t steps = 4;
  constexpr std::size_t enough_labels = 60'000;
  const Labels& Y = held_out.Y;
  const std::size_t listed = held_out.found.labels.joined().size() / held_out.size() + 1;
  const std::size_t rows = std::min(held_out.size(), enough_labels / listed + 1);
  const auto parts = workers.map_ranges(0, rows, [&](std::size_t begin, std::size_t end) {
    std::vector<double> losses(steps + 1);
    OpenPosterior<Scalar> posterior(model, sets);
    MarginalPull<Scalar> pull;
    for (auto row = static_cast<Id>(begin); row < end; ++row) {
      held_out.retrieve(row, withheld, posterior);
      posterior.score();
      posterior.start(pull);
      for (std::size_t rank = 0; const Id label : posterior.independent().labels()) {
        const double from = std::log(pull.odds(rank++));
        const double to = posterior.independent().log_odds(label);
        const double sign = has_id(Y.on(row), label) ? -1 : 1;
        for (std::size_t step = 0; step <= steps && !has_id(Y.unknown(row), label); ++step) {
          const double log_odds = from + (to - from) * static_cast<double>(step) / steps;
          losses[step] += Y.weight(row) * std::log1p(std::exp(sign * log_odds));
        }
      }
    }
    return losses;
  });
  std::vector<double> losses(steps + 1);
  losses[0] = -min_gain_in_nats;
  for (const std::vector<double>& part : parts) {
    std::transform(losses.begin(), losses.end(), part.begin(), losses.begin(), std::plus{});
  }
  return static_cast<double>(std::min_element(losses.begin(), losses.end()) - losses.begin()) /
         steps;
}

}  // namespace hashcrbm::detail
