#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <hashcrbm/tables/values/date.hpp>
#include <numbers>

namespace hashcrbm::detail {

inline constexpr std::size_t date_feature_count = 24;
inline constexpr std::uint32_t first_weekday = 5;  ///< The features before it are numbers.
inline constexpr std::uint32_t first_month = first_weekday + 7;

/// The time itself, the day of the month, the time of day as a line and as a circle, and a feature
/// for each weekday and each month.
inline std::array<double, date_feature_count> date_features(Moment moment) {
  const double day = std::floor(moment.days);
  const double time = moment.days - day;
  const double angle = 2 * std::numbers::pi * time;
  std::array<double, date_feature_count> features{moment.days, static_cast<double>(moment.day),
                                                  time, std::sin(angle), 1 - std::cos(angle)};
  features[first_weekday + static_cast<std::size_t>(day - 7 * std::floor(day / 7))] = 1;
  features[first_month + static_cast<std::size_t>(moment.month)] = 1;
  return features;
}

}  // namespace hashcrbm::detail
