#pragma once

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cstdint>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/random.hpp>
#include <limits>
#include <vector>

namespace hashcrbm::detail {

/// Multiplies by the covariance of some rows, up to a positive factor, without forming it or
/// centring the rows: (X − 1μ)ᵀ(X − 1μ)Q = XᵀZ − μᵀ(1ᵀZ), where Z = XQ − 1(μQ).
template <Real Scalar>
class Covariance {
 public:
  using Wide = Matrix<Double<Scalar>>;

  explicit Covariance(const Features<Scalar>& X)
      : rows_(X.cols(), X.storage()), mean_(Wide::Zero(1, X.cols())) {
    // Divided by the largest magnitude, no square overflows or vanishes.
    double unit = std::numeric_limits<double>::min();
    for (const Scalar value : X.values()) {
      unit = std::max(unit, std::abs(static_cast<double>(value)));
    }
    rows_.reserve(X.values().size());
    std::vector<double> values;
    for (Index index = 0; index < X.rows(); ++index) {
      const FeatureRow<Scalar> row = X.row(index);
      values.assign(row.values.begin(), row.values.end());
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] /= unit;
        mean_(0, row.columns[i]) += values[i] / static_cast<double>(X.rows());
      }
      rows_.push_back({row.columns, values});
    }
    columns_ = rows_.transposed();
  }

  Wide operator*(const Wide& basis) const {
    const Wide shift = multiply(mean_, basis);
    Wide scores(rows_.rows(), basis.cols());
    Wide total = Wide::Zero(1, basis.cols());
    for (Index row = 0; row < rows_.rows(); ++row) {
      scores.row(row) = -shift;
      rows_.row(row).add_product(basis, row_span(scores, row));
      total += scores.row(row);
    }
    Wide product(basis.rows(), basis.cols());
    for (Index column = 0; column < product.rows(); ++column) {
      product.row(column) = -mean_(0, column) * total;
      columns_.row(column).add_product(scores, row_span(product, column));
    }
    return product;
  }

  /// A small product, without the compile time of Eigen's blocked one.
  static Wide multiply(const Wide& left, const Wide& right) { return left.lazyProduct(right); }

 private:
  Features<Double<Scalar>> rows_;
  Features<Double<Scalar>> columns_;
  Wide mean_;
};

/// Gram-Schmidt on the columns. One that depends on those before it becomes 0.
template <Real Number>
Matrix<Number> orthonormalised(const Matrix<Number>& vectors) {
  Matrix<Number> basis = vectors.transpose();
  const auto vector = [&](Index j) { return as_array(row_span(basis, j)); };
  const auto dot = [&](Index i, Index j) { return (vector(i) * vector(j)).sum(); };
  for (Index j = 0; j < basis.rows(); ++j) {
    const Number before = std::sqrt(dot(j, j));
    for (int pass = 0; pass < 2; ++pass) {  // The second removes what rounding left of the first.
      for (Index i = 0; i < j; ++i) {
        vector(j) -= dot(i, j) * vector(i);
      }
    }
    const Number after = std::sqrt(dot(j, j));
    vector(j) *= after > 1e-13 * before ? 1 / after : 0;
  }
  return basis.transpose();
}

/// The `count` directions of greatest variance, as columns, greatest first. There are fewer if X
/// has fewer columns, and those past its rank carry no variance.
///
/// Up to 256 columns the result is exact. Wider data gets seeded subspace iteration, which finds
/// the axes that stand out, and any basis among axes of nearly equal variance.
template <Real Scalar>
Matrix<Scalar> principal_axes(const Features<Scalar>& X, Index count, std::uint64_t seed = 0) {
  constexpr Index exact_limit = 256;
  constexpr Index spare_axes = 10;
  constexpr int iterations = 6;

  count = std::min(count, X.cols());
  if (count <= 0) {
    return Matrix<Scalar>(X.cols(), 0);
  }
  using Wide = typename Covariance<Scalar>::Wide;
  const Covariance<Scalar> covariance(X);
  Wide basis;
  if (X.cols() <= std::max(exact_limit, count + spare_axes)) {
    basis.setIdentity(X.cols(), X.cols());
  } else {
    Random random(seed);
    basis.resize(X.cols(), count + spare_axes);
    std::generate_n(basis.data(), basis.size(), [&] { return random.centred(); });
    for (int i = 0; i < iterations; ++i) {
      basis = orthonormalised(covariance * basis);
    }
  }
  // Rayleigh-Ritz: the covariance's eigenvectors within the span of the basis.
  using Square = Eigen::Matrix<Double<Scalar>, Eigen::Dynamic, Eigen::Dynamic>;
  const Eigen::SelfAdjointEigenSolver<Square> solver(
      Square(covariance.multiply(basis.transpose(), covariance * basis)));
  const Wide leading = solver.eigenvectors().rightCols(count).rowwise().reverse();
  return covariance.multiply(basis, leading).template cast<Scalar>();
}

}  // namespace hashcrbm::detail
