#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/labels.hpp>

namespace hashcrbm {

/// How well label probabilities did on held-out rows. Each is a mean over the known labels.
struct HeldOutScores {
  double brier = 0;  ///< Squared error.
  double log_loss = 0;
  double hamming_loss = 0;

  static void fields(auto& self, Archive auto& archive) {
    archive.key_values("HeldOutScores", [&](auto entry) {
      entry("brier", self.brier);
      entry("log_loss", self.log_loss);
      entry("hamming_loss", self.hamming_loss);
    });
  }
};

namespace detail {

/// A fall in the held-out rows' total log loss that is smaller than this could be chance.
inline constexpr double min_gain_in_nats = 3;

/// Gathers `HeldOutScores` a label at a time.
class HeldOutTally {
 public:
  void add(const Labels& Y, Id row, Id label, double p) {
    if (!has_id(Y.unknown(row), label)) {
      const double wrong = has_id(Y.on(row), label) ? 1 - p : p;
      const double weight = Y.weight(row);
      sums_.brier += weight * wrong * wrong;
      sums_.log_loss -= weight * std::log(std::max(1 - wrong, 1e-7));
      sums_.hamming_loss += 2 * wrong > 1 ? weight : 0;
      variances_ += weight * p * (1 - p);
      squared_variances_ += weight * p * p * (1 - p) * (1 - p);
    }
  }

  /// The labels that were not added are off, and have tiny probabilities whose sum is `rest`.
  void end_row(const Labels& Y, Id row, double rest = 0) {
    sums_.log_loss += Y.weight(row) * rest;
    known_ += Y.weight(row) * static_cast<double>(Y.cols() - std::ssize(Y.unknown(row)));
  }

  void operator+=(const HeldOutTally& other) {
    sums_ = {sums_.brier + other.sums_.brier, sums_.log_loss + other.sums_.log_loss,
             sums_.hamming_loss + other.sums_.hamming_loss};
    known_ += other.known_;
    variances_ += other.variances_;
    squared_variances_ += other.squared_variances_;
  }

  /// What new rows would get, if weights with these degrees of freedom were fitted to these very
  /// rows. Each flatters the log loss by a nat, and the squared error by twice a typical p(1 − p).
  [[nodiscard]] HeldOutScores scores(double degrees = 0) const {
    const double known = known_ > 0 ? known_ : 1;
    const double variance = squared_variances_ / std::max(variances_, 1e-30);
    return {(sums_.brier + 2 * variance * degrees) / known, (sums_.log_loss + degrees) / known,
            sums_.hamming_loss / known};
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.sums_, self.known_, self.variances_, self.squared_variances_);
  }

 private:
  HeldOutScores sums_;
  double known_ = 0;
  double variances_ = 0;
  double squared_variances_ = 0;
};

/// The mean squared error over the known labels of `rows`. `p` has the label probabilities of one
/// of them after another.
template <Real Scalar>
double brier_score(std::span<const Scalar> p, const Labels& Y, Ids rows) {
  Buffer<Scalar> wrong;
  double total = 0;
  double count = 0;
  for (const Scalar* first = p.data(); const Id row : rows) {
    wrong.assign(first, first + Y.cols());
    first += Y.cols();
    for (const Id label : Y.on(row)) {
      wrong[label] = 1 - wrong[label];
    }
    for (const Id label : Y.unknown(row)) {
      wrong[label] = 0;
    }
    total += Y.weight(row) * static_cast<double>(as_array(wrong).square().sum());
    count += Y.weight(row) * static_cast<double>(Y.cols() - std::ssize(Y.unknown(row)));
  }
  return count > 0 ? total / count : 0;
}

}  // namespace detail
}  // namespace hashcrbm
