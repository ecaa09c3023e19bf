#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/activation.hpp>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/core/lanes.hpp>
#include <hashcrbm/posterior/new_set.hpp>
#include <limits>
#include <vector>

namespace hashcrbm::detail {

/// One input's labels, taken as independent with log-odds b:
///
///     q(v) = Πₗ σ(bₗ)^vₗ σ(−bₗ)^(1−vₗ),  so  log q(v) = log q(∅) + Σ_{l ∈ v} bₗ
///
/// A few labels are listed with log-odds of their own, and the others keep their base rates. Reuse
/// it: a row costs only what it lists.
template <Real Scalar>
class IndependentLabels {
 public:
  /// Both must outlive it.
  IndependentLabels(const BaseRates& base, std::span<const Scalar> base_log_odds)
      : base_(&base),
        base_log_odds_(base_log_odds),
        all_(base_log_odds.begin(), base_log_odds.end()) {}

  /// Lists `count` labels, in place of those before. `entry(i)` gives a label and its log-odds.
  void list(std::size_t count, auto entry) {
    for (const Id label : labels_) {
      all_[label] = base_log_odds_[label];
    }
    labels_.clear();
    log_odds_.clear();
    is_conditioned_ = false;
    double others_off = base_->log_none;
    for (std::size_t i = 0; i < count; ++i) {
      const auto [label, log_odds] = entry(i);
      labels_.push_back(label);
      all_[label] = log_odds_.emplace_back(std::clamp(log_odds, -bound, bound));
      others_off -= base_->log_off[label];
    }
    summarise(count < all_.size() ? std::min(others_off, 0.0) : 0);
    log_none_ = log_mode_;
    for (const Id label : mode_) {
      log_none_ -= static_cast<double>(all_[label]);
    }
  }

  /// The listed labels, in the order given.
  [[nodiscard]] Ids labels() const { return labels_; }
  [[nodiscard]] Scalar log_odds(Id label) const { return all_[label]; }
  [[nodiscard]] std::span<const Scalar> log_odds() const { return all_; }

  /// log q of the likeliest set.
  [[nodiscard]] double log_mode() const { return log_mode_; }

  [[nodiscard]] double log_probability(Ids set) const {
    double total = log_none_;
    for (const Id label : set) {
      total += static_cast<double>(all_[label]);
    }
    return total;
  }

  /// Of all the sets that agree with a row's known labels.
  [[nodiscard]] double log_probability(const Labels& known, Index row) const {
    double total = log_probability(known.on(row));
    for (const Id label : known.unknown(row)) {
      total += std::log1p(std::exp(static_cast<double>(all_[label])));
    }
    return total;
  }

  /// Fixes a row's known labels. `log_probability` is still that of before.
  void condition(const Labels& known, Index row) {
    free_.assign(known.unknown(row).begin(), known.unknown(row).end());
    log_odds_.clear();
    for (const Id label : free_) {
      log_odds_.push_back(all_[label]);
    }
    free_.insert(free_.end(), known.on(row).begin(), known.on(row).end());
    log_odds_.resize(free_.size(), std::numeric_limits<Scalar>::infinity());
    is_conditioned_ = true;
    summarise(0);
    std::fill(rates_.begin() + std::ssize(known.unknown(row)), rates_.end(), Scalar{1});
  }

  [[nodiscard]] NewSet<Scalar> as_new_set(Scalar probability,
                                          std::span<const Scalar> candidate_shares) const {
    return {.probability = probability,
            .labels = is_conditioned_ ? free_ : labels_,
            .rates = rates_,
            .log_odds = log_odds_,
            .others = is_conditioned_ ? nullptr : base_,
            .mode = mode_,
            .mode_share = static_cast<Scalar>(std::exp(log_mode_)),
            .candidate_shares = candidate_shares};
  }

 private:
  static constexpr Scalar bound = 25;

  /// Finds the rates and the mode. `others_off` is the log probability that no other label is on.
  void summarise(double others_off) {
    const Ids labels = is_conditioned_ ? free_ : labels_;
    rates_.resize(labels.size());
    map_lanes<Scalar>(
        rates_, [](Lanes<Scalar> b) { return softplus(-b.abs().min(2 * bound)); },
        log_odds_.data());
    log_mode_ = others_off - static_cast<double>(sum_of<Scalar>(rates_));
    map_lanes<Scalar>(rates_, [](Lanes<Scalar> b) { return sigmoid(b); }, log_odds_.data());
    mode_.clear();
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (log_odds_[i] > 0) {
        mode_.push_back(labels[i]);
      }
    }
    std::sort(mode_.data(), mode_.data() + mode_.size());
  }

  const BaseRates* base_;
  std::span<const Scalar> base_log_odds_;
  std::vector<Scalar> all_;  // The log-odds of every label.
  std::vector<Id> labels_;
  std::vector<Id> free_;  // Once conditioned: the labels that are not known to be off.
  bool is_conditioned_ = false;
  Buffer<Scalar> log_odds_;  // It and `rates_` are of `labels_`, or else of `free_`.
  Buffer<Scalar> rates_;
  std::vector<Id> mode_;
  double log_none_ = 0;
  double log_mode_ = 0;
};

}  // namespace hashcrbm::detail
