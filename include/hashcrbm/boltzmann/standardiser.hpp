#pragma once

#include <cmath>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/types.hpp>

namespace hashcrbm::detail {

/// Brings columns to mean 0 and variance 1, and back. Unlike `FeatureScaler` it is invertible,
/// which Gaussian visible units need. A constant column is only centred, and `undo` always gives
/// that constant back, since the column has no scale for the model's noise.
template <Real Number>
struct Standardiser {
  RowVector<Number> mean;
  RowVector<Number> deviation;  ///< 0 for a constant column.

  static Standardiser identity(Index columns) {
    return {RowVector<Number>::Zero(columns), RowVector<Number>::Ones(columns)};
  }

  static Standardiser of(const Matrix<Number>& X) {
    Standardiser scale{X.colwise().mean(), RowVector<Number>(X.cols())};
    const Matrix<Number> centred = X.rowwise() - scale.mean;
    for (Index column = 0; column < X.cols(); ++column) {
      const Number spread =
          centred.col(column).stableNorm() / std::sqrt(static_cast<Number>(X.rows()));
      scale.deviation(column) = spread > 1e-13 * std::abs(scale.mean(column)) ? spread : 0;
    }
    require(scale.mean.allFinite() && scale.deviation.allFinite(),
            "the values are too large to standardise");
    return scale;
  }

  /// Brings each column to run from 0 to 1 instead. A column of 0s and 1s is unchanged.
  static Standardiser to_unit_range(const Matrix<Number>& X) {
    return {X.colwise().minCoeff(), X.colwise().maxCoeff() - X.colwise().minCoeff()};
  }

  /// What `apply` divides each column by.
  [[nodiscard]] RowVector<Number> divisors() const {
    return (deviation.array() > 0).select(deviation, Number{1});
  }

  [[nodiscard]] Matrix<Number> apply(const Matrix<Number>& X) const {
    return (X.rowwise() - mean).array().rowwise() / divisors().array();
  }

  [[nodiscard]] Matrix<Number> undo(const Matrix<Number>& Z) const {
    return (Z.array().rowwise() * deviation.array()).rowwise() + mean.array();
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.mean, self.deviation);
    archive.require(
        self.mean.size() == self.deviation.size() && (self.deviation.array() >= 0).all(),
        "a column's scale is missing or negative");
  }
};

}  // namespace hashcrbm::detail
