#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/core/labels.hpp>
#include <span>
#include <vector>

// Pairs the true labels with what was predicted for them.
namespace hashcrbm::detail {

inline void require_same_shape(const char* caller, const Labels& truth, Index rows, Index cols) {
  require(truth.rows() == rows && truth.cols() == cols, caller, ": the truth is ", truth.rows(),
          " by ", truth.cols(), " but the predictions are ", rows, " by ", cols);
}

inline void require_scores(const char* caller, Index row, std::span<const double> scores) {
  for (const double score : scores) {
    require(!std::isnan(score), caller, ": a score in row ", row, " is not a number");
  }
}

/// Calls `visit(row, values)` with each row of `predicted` in full, one at a time.
template <InputMatrix M, std::invocable<Index, std::span<const double>> Visit>
void for_each_predicted_row(const char* caller, const Labels& truth, const M& predicted,
                            Visit visit) {
  require_same_shape(caller, truth, predicted.rows(), predicted.cols());
  require(truth.rows() > 0 && truth.cols() > 0, caller, ": there are no rows or no labels");
  std::vector<double> values(to_size(truth.cols()));
  Index row = 0;
  for_each_entry(
      predicted, [&](Index, Index label, double value) { values[to_size(label)] = value; },
      [&] {
        visit(row++, std::span<const double>(values));
        std::fill(values.begin(), values.end(), 0);
      });
}

}  // namespace hashcrbm::detail
