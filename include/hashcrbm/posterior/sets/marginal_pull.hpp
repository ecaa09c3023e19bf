#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <hashcrbm/core/slots.hpp>
#include <hashcrbm/posterior/independent_labels.hpp>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// Pulls each label's probability under the open posterior towards its calibrated one.
///
/// The stored sets say how labels go together. But through a label's partners they also count
/// evidence again that its own log-odds b hold already. Multiplying p(v) by exp(δ·v) moves the
/// labels' probabilities, and leaves every odds ratio between labels as it is. δ is found by
/// iterative proportional fitting (Deming and Stephan 1940). Reuse it: it keeps its memory.
template <Real Scalar>
class MarginalPull {
 public:
  /// Starts from the posterior in which the `candidates` have the probabilities `p`, and a new set
  /// the last of those.
  void start(const IndependentLabels<Scalar>& q, const LabelSets& sets, Ids candidates,
             std::span<const Scalar> p) {
    ranks_.clear();
    calibrated_.clear();
    odds_.clear();
    for (const Id label : q.labels()) {
      ranks_.insert(label);
      odds_.push_back(std::exp(calibrated_.emplace_back(q.log_odds(label))));
    }
    holders_.resize(std::max(holders_.size(), odds_.size()));
    std::for_each(holders_.begin(), holders_.end(), [](std::vector<Id>& ids) { ids.clear(); });
    for (Id i = 0; i < candidates.size(); ++i) {
      for (const Id label : sets[candidates[i]]) {
        if (const Id rank = ranks_.find(label); rank != Slots::none) {
          holders_[rank].push_back(i);
        }
      }
    }
    weights_.assign(p.begin(), p.end());
    weights_.back() = std::max(weights_.back(), least_weight);
    total_ = std::accumulate(weights_.begin(), weights_.end(), 0.0);
  }

  /// Under the posterior so far, of the label that q lists at `rank`.
  [[nodiscard]] double odds(std::size_t rank) const {
    const auto [on, off] = masses(rank);
    return on / off;
  }

  /// Moves each label's log-odds by the share `strength` of the way to b.
  void pull(double strength) {
    targets_.resize(odds_.size());
    for (std::size_t rank = 0; rank < odds_.size(); ++rank) {
      targets_[rank] =
          std::exp(strength * calibrated_[rank] + (1 - strength) * std::log(odds(rank)));
    }
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (std::size_t rank = odds_.size(); rank-- > 0;) {
        const auto [on, off] = masses(rank);
        const double factor = std::clamp(targets_[rank] * off / on, 1 / max_factor, max_factor);
        for (const Id i : holders_[rank]) {
          weights_[i] *= factor;
        }
        weights_.back() *= (1 + odds_[rank] * factor) / (1 + odds_[rank]);
        odds_[rank] *= factor;
        total_ = on * factor + off;
      }
    }
  }

  /// b + δ, which a new set's labels now have.
  [[nodiscard]] Scalar log_odds(std::size_t rank) const {
    return static_cast<Scalar>(std::log(odds_[rank]));
  }

 private:
  static constexpr int sweeps = 4;
  static constexpr double least_weight = 1e-12;
  /// Labels that exclude each other cannot all reach their targets, and must not try without limit.
  static constexpr double max_factor = 3;

  /// Of the sets that have the label, and of the others.
  [[nodiscard]] std::pair<double, double> masses(std::size_t rank) const {
    const double new_off = weights_.back() / (1 + odds_[rank]);
    double on = new_off * odds_[rank];
    for (const Id i : holders_[rank]) {
      on += weights_[i];
    }
    return {on, std::max(total_ - on, new_off)};
  }

  Slots ranks_;
  // These four are by rank.
  std::vector<double> calibrated_;
  std::vector<double> odds_;  // Within a new set.
  std::vector<double> targets_;
  std::vector<std::vector<Id>> holders_;  // The candidates that have the label.
  std::vector<double> weights_;           // Of each candidate, and last of a new set.
  double total_ = 1;
};

}  // namespace hashcrbm::detail
