#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/quantile.hpp>
#include <limits>
#include <numbers>
#include <optional>
#include <span>
#include <vector>

// How one column is brought to scale.
namespace hashcrbm::detail {

/// Maps a column's value x to (x − centre) / spread.
struct ColumnScale {
  double centre = 0;
  double spread = 1;

  double operator()(double x) const {
    constexpr double largest = std::numeric_limits<double>::max();
    return std::clamp((x / 2 - centre / 2) / spread * 2, -largest, largest);
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.centre, self.spread);
    archive.require(std::isfinite(self.centre) && std::isfinite(self.spread) && self.spread > 0,
                    "a feature's scale is not a positive number");
  }
};

/// x up to ±`limit`, and logarithmic beyond: an outlier stays in order without swamping its row.
inline double with_soft_tails(double x, double limit) {
  const double excess = std::abs(x) - limit;
  return excess <= 0 ? x : std::copysign(limit + std::log1p(excess), x);
}

/// The least and the greatest scaled value that training had in a column, or in a sparse block.
struct TrainingRange {
  double low = 0;
  double high = 0;

  /// x within the range. Beyond it, values stay in order but never pass a margin. Every label has
  /// some weight on every column by chance, which an unbounded value would multiply.
  [[nodiscard]] double bounded(double x) const {
    constexpr double margin = 0.02;
    const double within = std::clamp(x, low, high);
    return x == within ? x : within + margin * std::tanh((x - within) / margin);
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.low, self.high);
    archive.require(self.low <= self.high, "a feature's range is empty");
  }
};

/// A quantile of a column, and the same quantile of the standard normal distribution.
struct Knot {
  double value = 0;
  double normal = 0;

  static void fields(auto& self, Archive auto& archive) {
    archive(self.value, self.normal);
    archive.require(std::isfinite(self.value) && std::abs(self.normal) < 10,
                    "a knot is out of range");
  }
};

/// The normal score of x: linear between the ascending `knots`, and constant beyond them.
inline double normal_score(double x, std::span<const Knot> knots) {
  const auto above = std::partition_point(knots.begin(), knots.end(),
                                          [x](const Knot& knot) { return knot.value <= x; });
  if (above == knots.begin() || above == knots.end()) {
    return above == knots.end() ? knots.back().normal : above->normal;
  }
  const Knot& below = above[-1];
  const double width = above->value / 2 - below.value / 2;  // Halved, so that it cannot overflow.
  const double share = width > 0 ? (x / 2 - below.value / 2) / width : 0;
  return below.normal + share * (above->normal - below.normal);
}

/// How far apart `values`, all near `level`, can be through rounding alone.
inline double rounding_noise(std::span<const double> values, double level) {
  const auto rounded_to_float = [](double x) {
    return std::abs(x) < 0x1p23 && static_cast<double>(static_cast<float>(x)) == x;
  };
  const auto whole = [](double x) { return x == std::floor(x); };
  const bool floats = std::all_of(values.begin(), values.end(), rounded_to_float) &&
                      !std::all_of(values.begin(), values.end(), whole);
  return std::abs(level) * (floats ? 0x1p-22 : 0x1p-48);
}

/// Leaves room to multiply and divide by a size.
inline double safe_size(double size) {
  using Limits = std::numeric_limits<double>;
  return std::clamp(size, Limits::min() * 16, Limits::max() / 16);
}

/// How far the values that differ from `level` by more than `noise` are from it, at a quantile.
/// Nothing if there are none.
inline std::optional<double> deviation_at(double fraction, std::span<const double> values,
                                          double level, double noise) {
  std::vector<double> deviations;
  for (const double x : values) {
    if (std::abs(x - level) > noise) {
      deviations.push_back(std::abs(x - level));
    }
  }
  return deviations.empty() ? std::nullopt
                            : std::optional(safe_size(quantile(deviations, fraction)));
}

/// Mean 0 and variance 1, for `sorted` values. Nothing for a constant column.
inline std::optional<ColumnScale> standard_scale(std::span<const double> sorted) {
  const double median = sorted[(sorted.size() - 1) / 2];
  const auto typical = deviation_at(0.5, sorted, median, rounding_noise(sorted, median));
  if (!typical) {
    return std::nullopt;
  }
  // In units of the largest deviation, no square overflows or vanishes.
  const double unit = safe_size(std::max(sorted.back() - median, median - sorted.front()));
  const auto count = static_cast<double>(sorted.size());
  double mean = 0;
  double square = 0;
  for (const double value : sorted) {
    const double x = value / unit - median / unit;
    mean += x / count;
    square += x * x / count;
  }
  // The floor keeps a rare flag from becoming the largest feature of its rows.
  const double deviation =
      std::max(std::sqrt(std::max(square - mean * mean, 0.0)) * unit, *typical / 4);
  return ColumnScale{.centre = 2 * (median / 2 + mean / 2 * unit), .spread = safe_size(deviation)};
}

/// The value at the rank that `normal` has in the standard normal distribution.
inline double value_at(std::span<const double> sorted, double normal) {
  const double share = std::erfc(-normal / std::numbers::sqrt2) / 2;
  return sorted[static_cast<std::size_t>(
      std::lround(share * static_cast<double>(sorted.size() - 1)))];
}

/// Whether, in units of `spread`, some quantiles in the body of the values are a tenth as far apart
/// as those of a normal distribution.
inline bool is_crushed(std::span<const double> sorted, double spread) {
  bool crushed = false;
  for (int step = -3; step < 3 && !sorted.empty(); ++step) {
    const double gap = value_at(sorted, 0.5 * (step + 1)) - value_at(sorted, 0.5 * step);
    crushed = crushed || (gap > 0 && gap < 0.1 * 0.5 * spread);
  }
  return crushed;
}

/// Knots for a column in which standardising would crush the differences between rows, as a heavy
/// tail or a code such as −9999 does. None for any other, whose linear relations are kept.
inline std::vector<Knot> knots_if_crushed(std::span<const double> sorted, double spread) {
  // Most rows may have the code, so the others are also tested alone.
  std::vector<double> others(sorted.begin(), sorted.end());
  std::erase(others, value_at(sorted, 0));
  const bool crushed = is_crushed(sorted, spread) ||
                       (2 * others.size() < sorted.size() && is_crushed(others, spread));
  std::vector<Knot> knots;
  for (int step = -16, ties = 0; crushed && step <= 16; ++step) {
    const double normal = 0.2 * step;
    const double value = std::abs(step) < 16 ? value_at(sorted, normal)
                         : step < 0          ? sorted.front()
                                             : sorted.back();
    if (knots.empty() || knots.back().value != value) {
      knots.push_back({value, normal});
      ties = 1;
    } else {
      knots.back().normal += (normal - knots.back().normal) / ++ties;
    }
  }
  return knots;
}

}  // namespace hashcrbm::detail
