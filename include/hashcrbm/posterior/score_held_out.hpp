#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <hashcrbm/core/workers.hpp>
#include <hashcrbm/fitting/held_out_scores.hpp>
#include <hashcrbm/posterior/decisions/fit_thresholds.hpp>
#include <hashcrbm/posterior/decisions/marginals.hpp>
#include <hashcrbm/posterior/held_out_rows.hpp>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// Finds the κ under which each repeated row is likeliest, given the other rows of its input.
class RepeatStrength {
 public:
  /// Of an input's `rows`, `alike` have a set to which the model gives the probability `p`.
  void add(double p, std::size_t alike, std::size_t rows) {
    const auto count = static_cast<double>(alike);
    for (std::size_t i = 0; i < losses_.size(); ++i) {
      losses_[i] -= count * std::log((strength(i) * std::max(p, 1e-30) + (count - 1)) /
                                     (strength(i) + static_cast<double>(rows - 1)));
    }
  }

  void operator+=(const RepeatStrength& other) {
    std::transform(losses_.begin(), losses_.end(), other.losses_.begin(), losses_.begin(),
                   std::plus{});
  }

  /// A prior on log κ keeps it near 1 if few rows repeat.
  [[nodiscard]] double best() const {
    std::pair<double, double> lowest{HUGE_VAL, 1};
    for (std::size_t i = 0; i < losses_.size(); ++i) {
      lowest = std::min(lowest, {losses_[i] + std::pow(std::log(strength(i)), 2) / 8, strength(i)});
    }
    return lowest.second;
  }

  static void fields(auto& self, Archive auto& archive) { archive(self.losses_); }

 private:
  static double strength(std::size_t i) { return std::ldexp(1, static_cast<int>(i) - 6); }

  std::vector<double> losses_ = std::vector<double>(20);
};

struct HeldOutFindings {
  HeldOutTally tally;
  RepeatStrength repeats;
  ThresholdFit thresholds;

  static void fields(auto& self, Archive auto& archive) {
    archive(self.tally, self.repeats, self.thresholds);
  }
};

/// Takes the held-out rows through the finished model. `withheld` is `StoredCounts::of_group`.
template <Real Scalar>
HeldOutFindings score_held_out(const HeldOutRows<Scalar>& held_out, const Lists<Id>& withheld,
                               const OpenModel<Scalar>& model, const LabelSets& sets,
                               const Smoothing& smoothing, Workers& workers) {
  const Labels& Y = held_out.Y;
  auto parts = workers.map_ranges(0, held_out.size(), [&](std::size_t begin, std::size_t end) {
    HeldOutFindings part;
    auto& [tally, repeats, thresholds] = part;
    OpenPosterior<Scalar> steps(model, sets);
    Marginals<Scalar> listed;
    for (std::size_t i = begin; i < end; ++i) {
      const auto row = static_cast<Id>(i);
      held_out.retrieve(i, withheld, steps);
      steps.score();
      const Posterior<Scalar> posterior = steps.view(&smoothing);
      const auto pi = static_cast<double>(posterior.new_set.probability);

      listed.compute(posterior, Y.on(row));
      for (std::size_t slot = 0; const Id label : listed.slots.ids()) {
        const auto p = static_cast<double>(posterior.reported(label, listed.p[slot++]));
        tally.add(Y, row, label, p);
        thresholds.add(Y, row, label, p);
      }
      tally.end_row(Y, row, pi * listed.unlisted_rate(posterior));

      const Ids same = held_out.sets_of_input[i];
      for (auto first = same.begin(), last = first; same.size() > 1 && first != same.end();
           first = last) {
        last = std::upper_bound(first, same.end(), *first);
        const auto at = position_of(posterior.candidates, *first);
        repeats.add(at ? static_cast<double>(posterior.probability(*at))
                       : pi * std::exp(steps.of_new_set().log_probability(sets[*first])),
                    to_size(last - first), same.size());
      }
    }
    return part;
  });
  for (std::size_t i = 1; i < parts.size(); ++i) {
    parts[0].tally += parts[i].tally;
    parts[0].repeats += parts[i].repeats;
    parts[0].thresholds += parts[i].thresholds;
  }
  return std::move(parts[0]);
}

}  // namespace hashcrbm::detail
