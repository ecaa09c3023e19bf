#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <hashcrbm/core/types.hpp>
#include <hashcrbm/fitting/fit_report.hpp>
#include <vector>

namespace hashcrbm::detail {

/// Counts the labels that were predicted for held-out rows, and reports what they show of the
/// precision on new rows.
class PrecisionTally {
 public:
  void add(Id row, double weight, bool is_right) {
    of_row_.resize(std::max(of_row_.size(), std::size_t{row} + 1));
    of_row_[row] += weight;
    predicted_ += weight;
    squares_ += weight * weight;
    hits_ += is_right ? weight : 0;
  }

  /// `on` is the weight of all the labels that the rows have. No precision is reported from rows so
  /// few that its bound would miss `target` even if every prediction were right.
  void write(double target, double on, FitReport& report) const {
    report.held_out_predictions = static_cast<std::uint64_t>(std::round(effective_count(squares_)));
    if (on > 0) {
      report.held_out_recall = hits_ / on;
    }
    // A row's labels may be right or wrong together, so the bound counts rows.
    double row_squares = 0;
    for (const double weight : of_row_) {
      row_squares += weight * weight;
    }
    const double rows = effective_count(row_squares);
    if (std::round(rows) >= fewest_rows && lower_bound(1, rows) >= target) {
      report.held_out_precision = hits_ / predicted_;
      report.precision_lower_bound = lower_bound(hits_ / predicted_, rows);
    }
  }

 private:
  /// Below this, a share has a standard error of up to ten points, whatever the target.
  static constexpr double fewest_rows = 30;
  /// The bound is to hold 19 times in 20, for which 1.64 would do. The rest allows for the
  /// calibration, which was fitted to the same rows.
  static constexpr double standard_errors = 2;

  /// Kish's (Σ w)² / Σ w²: how many equal weights would give as steady a mean.
  [[nodiscard]] double effective_count(double squares) const {
    return squares > 0 ? predicted_ * predicted_ / squares : 0;
  }

  /// The lower end of Wilson's score interval for a `share` of `count` trials.
  static double lower_bound(double share, double count) {
    const double k = standard_errors * standard_errors / count;
    return std::max(0.0, share + k / 2 - std::sqrt(k * share * (1 - share) + k * k / 4)) / (1 + k);
  }

  std::vector<double> of_row_;  // The weight of each row's predictions.
  double predicted_ = 0;
  double squares_ = 0;  // Of the predictions' weights.
  double hits_ = 0;
};

}  // namespace hashcrbm::detail
