#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <hashcrbm/fitting/held_out_scores.hpp>
#include <numeric>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// Chooses among candidates, such as settings or label models, by each label's held-out log loss.
/// All labels share one candidate, except those that are clearly better off with another.
class SharedChoice {
 public:
  /// `losses` has a loss for each of the same labels, in nats. The candidate's total is multiplied
  /// by `handicap` when it competes to be the shared one. To choose it costs `surcharge` more nats.
  void add(std::vector<double> losses, double handicap = 1, double surcharge = 0) {
    losses_.push_back(std::move(losses));
    handicaps_.push_back(handicap);
    surcharges_.push_back(surcharge);
    chance_gain_ = min_gain_in_nats +
                   std::log(static_cast<double>(std::max<std::size_t>(labels(), 1) * size()));
  }

  [[nodiscard]] std::size_t size() const { return losses_.size(); }
  [[nodiscard]] std::size_t labels() const { return losses_.front().size(); }

  [[nodiscard]] double total(std::size_t candidate) const {
    return std::accumulate(losses_[candidate].begin(), losses_[candidate].end(), 0.0);
  }

  /// The candidate that is best for all labels to share, if each may leave it. It is the first
  /// unless another is better by more than chance.
  [[nodiscard]] std::size_t shared() const {
    std::pair<double, std::size_t> best{HUGE_VAL, 0};
    for (std::size_t candidate = 0; candidate < size(); ++candidate) {
      double sum = candidate > 0 ? min_gain_in_nats + surcharges_[candidate] : 0;
      for (std::size_t label = 0; label < labels(); ++label) {
        sum += choice(label, candidate).first;
      }
      best = std::min(best, {sum * handicaps_[candidate], candidate});
    }
    return best.second;
  }

  /// A label's loss, with `clear_gain` added if it leaves the `shared` candidate, and its
  /// candidate.
  [[nodiscard]] std::pair<double, std::size_t> choice(std::size_t label, std::size_t shared) const {
    const double loss = losses_[shared][label];
    std::pair best(loss, shared);
    for (std::size_t candidate = 0; candidate < size(); ++candidate) {
      best = std::min(
          best, {losses_[candidate][label] + clear_gain(loss) + surcharges_[candidate], candidate});
    }
    return best;
  }

  /// The share of the labels that choose each candidate.
  [[nodiscard]] std::vector<double> shares() const {
    std::vector<double> chosen(size());
    const std::size_t usual = shared();
    chosen[usual] = labels() == 0 ? 1 : 0;
    for (std::size_t label = 0; label < labels(); ++label) {
      chosen[choice(label, usual).second] += 1 / static_cast<double>(labels());
    }
    return chosen;
  }

  /// How many labels are clearly better off with the last candidate than with any other.
  [[nodiscard]] std::size_t labels_for_last() const {
    std::size_t count = 0;
    for (std::size_t label = 0; label < labels(); ++label) {
      const auto is_beaten = [&](const std::vector<double>& other) {
        return losses_.back()[label] + clear_gain(other[label]) + surcharges_.back() < other[label];
      };
      count += std::all_of(losses_.begin(), losses_.end() - 1, is_beaten) ? 1U : 0U;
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

  std::vector<std::vector<double>> losses_;
  std::vector<double> handicaps_;
  std::vector<double> surcharges_;
  double chance_gain_ =
      0;  // It grows with the labels and candidates, since among many more gain by chance.
};

}  // namespace hashcrbm::detail
