#pragma once

#include <hashcrbm/core/features.hpp>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// Adds `states` · `weights` to `sum`. Binary states are often mostly 0, and are then multiplied
/// as sparse rows.
template <Real Scalar>
void add_state_product(const Matrix<Scalar>& states, const Matrix<Scalar>& weights,
                       Matrix<Scalar>& sum) {
  if (3 * (states.array() != 0).count() > states.size()) {
    sum.noalias() += states * weights;
    return;
  }
  std::vector<Id> columns(to_size(states.cols()));
  Buffer<Scalar> values(columns.size());
  for (Index row = 0; row < states.rows(); ++row) {
    std::size_t size = 0;
    for (Id column = 0; const Scalar value : row_span(states, row)) {
      columns[size] = column++;
      values[size] = value;
      size += static_cast<std::size_t>(value != 0);
    }
    const FeatureRow<Scalar> entries{Ids(columns).first(size), std::span(values).first(size)};
    entries.add_product(weights, row_span(sum, row));
  }
}

}  // namespace hashcrbm::detail
