#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <hashcrbm/fitting/held_out_scores.hpp>
#include <numeric>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// Chooses among candidate settings, by each label's held-out log loss.
/// All labels share one candidate, except those that are clearly better off with another.
class SharedChoice {
 public:
  struct Candidate {
    std::vector<double> losses;  ///< Of each of the same labels, in nats.
    double factor = 1;           ///< Multiplies its total when it competes to be the shared one.
    double penalty = 0;          ///< The nats that it must gain besides, to be chosen.
  };

  void add(Candidate candidate) {
    candidates_.push_back(std::move(candidate));
    // Among many labels and candidates, more gain by chance.
    chance_gain_ = min_gain_in_nats +
                   std::log(static_cast<double>(std::max<std::size_t>(labels(), 1) * size()));
  }

  [[nodiscard]] std::size_t size() const { return candidates_.size(); }
  [[nodiscard]] std::size_t labels() const { return candidates_.front().losses.size(); }

  [[nodiscard]] const std::vector<double>& losses(std::size_t candidate) const {
    return candidates_[candidate].losses;
  }

  [[nodiscard]] double total(std::size_t candidate) const {
    return std::accumulate(candidates_[candidate].losses.begin(),
                           candidates_[candidate].losses.end(), 0.0);
  }

  /// The candidate that is best for all labels to share, if each may leave it. It is the first
  /// unless another is better by more than chance.
  [[nodiscard]] std::size_t shared() const {
    std::pair<double, std::size_t> best{HUGE_VAL, 0};
    for (std::size_t candidate = 0; candidate < size(); ++candidate) {
      double sum = candidate > 0 ? min_gain_in_nats + candidates_[candidate].penalty : 0;
      for (std::size_t label = 0; label < labels(); ++label) {
        sum += choice(label, candidate).first;
      }
      best = std::min(best, {sum * candidates_[candidate].factor, candidate});
    }
    return best.second;
  }

  /// A label's loss, with `clear_gain` added if it leaves the `shared` candidate, and its
  /// candidate.
  [[nodiscard]] std::pair<double, std::size_t> choice(std::size_t label, std::size_t shared) const {
    const double loss = candidates_[shared].losses[label];
    std::pair best(loss, shared);
    for (std::size_t candidate = 0; candidate < size(); ++candidate) {
      best = std::min(best, {candidates_[candidate].losses[label] + clear_gain(loss) +
                                 candidates_[candidate].penalty,
                             candidate});
    }
    return best;
  }

  /// How many labels are clearly better off with the last candidate than with any other.
  [[nodiscard]] std::size_t labels_for_last() const {
    std::size_t count = 0;
    for (std::size_t label = 0; label < labels(); ++label) {
      const auto is_beaten = [&](const Candidate& other) {
        return candidates_.back().losses[label] + clear_gain(other.losses[label]) +
                   candidates_.back().penalty <
               other.losses[label];
      };
      count += std::all_of(candidates_.begin(), candidates_.end() - 1, is_beaten) ? 1U : 0U;
    }
    return count;
  }

 private:
  /// A smaller share is not worth scores on another scale than the other labels'.
  static constexpr double min_share_of_loss = 0.05;

  /// What a label's loss must fall by, for it to leave the others.
  [[nodiscard]] double clear_gain(double loss) const {
    return chance_gain_ + min_share_of_loss * loss;
  }

  std::vector<Candidate> candidates_;
  double chance_gain_ = 0;
};

}  // namespace hashcrbm::detail
