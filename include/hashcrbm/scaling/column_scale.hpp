#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/quantile.hpp>
#include <limits>
#include <optional>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// Maps a column's value x to (x − centre) / spread, clipped at ±10.
struct ColumnScale {
  double centre = 0;
  double spread = 1;

  double operator()(double x) const { return std::clamp((x - centre) / spread, -10.0, 10.0); }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.centre, self.spread);
    archive.require(std::isfinite(self.centre) && std::isfinite(self.spread) && self.spread > 0,
                    "a feature's scale is not a positive number");
  }
};

/// Outliers are clamped to this many typical deviations before a column's scale is taken.
inline constexpr double outlier_deviations = 5;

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

/// Nine in ten of the values that differ from `level` are at most this far from it. Nothing if
/// none differs by more than `noise`.
inline std::optional<double> typical_deviation(std::span<const double> values, double level,
                                               double noise) {
  std::vector<double> deviations;
  for (const double x : values) {
    if (std::abs(x - level) > noise) {
      deviations.push_back(std::abs(x - level));
    }
  }
  if (deviations.empty()) {
    return std::nullopt;
  }
  // The bounds leave room to multiply and divide by the result.
  using Limits = std::numeric_limits<double>;
  return std::clamp(quantile(deviations, 0.9), Limits::min() * 16, Limits::max() / 16);
}

/// Mean 0 and variance 1, outliers aside. Nothing for a constant column.
inline std::optional<ColumnScale> standard_scale(std::span<const double> non_zeros, Index rows) {
  std::vector<double> values(non_zeros.begin(), non_zeros.end());
  values.resize(to_size(rows));
  const double median = quantile(values, 0.5);
  const auto unit = typical_deviation(values, median, rounding_noise(values, median));
  if (!unit) {
    return std::nullopt;
  }
  double mean = 0;
  for (double& x : values) {
    x = std::clamp((x - median) / *unit, -outlier_deviations, outlier_deviations);
    mean += x / static_cast<double>(rows);
  }
  double variance = 0;
  for (const double x : values) {
    variance += (x - mean) * (x - mean) / static_cast<double>(rows);
  }
  // The floor keeps a rare flag from becoming the largest feature of its rows.
  const double deviation = std::max(std::sqrt(variance), 0.25);
  return ColumnScale{.centre = median + mean * *unit, .spread = deviation * *unit};
}

/// Largest magnitude 1, outliers aside, and 0 stays 0. Nothing for an empty column.
inline std::optional<ColumnScale> magnitude_scale(std::span<const double> non_zeros) {
  const auto unit = typical_deviation(non_zeros, 0, 0);
  if (!unit) {
    return std::nullopt;
  }
  double largest = 0;
  for (const double x : non_zeros) {
    largest = std::max(largest, std::abs(x));
  }
  return ColumnScale{.spread = std::clamp(largest, *unit, outlier_deviations * *unit)};
}

}  // namespace hashcrbm::detail
