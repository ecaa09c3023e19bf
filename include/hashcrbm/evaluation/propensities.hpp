#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <hashcrbm/core/labels.hpp>
#include <span>
#include <vector>

namespace hashcrbm {

/// How unlikely each label is to be recorded where it applies, by the model of Jain, Prabhu and
/// Varma (2016). For a label of n among N training rows, with their A = 0.55 and B = 1.5:
///
///     1 / p = 1 + (ln N − 1) · ((B + 1) / (n + B))^A
struct Propensities {
  std::vector<double> inverse;   ///< Of each label.
  double inverse_of_unseen = 1;  ///< Of one that training never saw.
};

namespace detail {

/// From `Labels::frequencies` of that many `rows`. None if there were no rows.
inline Propensities propensities_from(std::span<const double> frequencies, std::uint64_t rows) {
  const auto total = static_cast<double>(rows);
  const auto inverse = [total](double count) {
    return 1 + std::max(std::log(total) - 1, 0.0) * std::pow(2.5 / (count + 1.5), 0.55);
  };
  Propensities propensities;
  if (rows > 0) {
    for (const double frequency : frequencies) {
      propensities.inverse.push_back(
          inverse(std::clamp(frequency * (total + 1) - 0.5, 0.0, total)));
    }
    propensities.inverse_of_unseen = inverse(0);
  }
  return propensities;
}

}  // namespace detail

/// Those of the labels of some training rows.
inline Propensities propensities_of(const Labels& training) {
  const std::size_t rows = detail::to_size(training.rows());
  return detail::propensities_from(training.frequencies(detail::first_ids(rows)), rows);
}

}  // namespace hashcrbm
