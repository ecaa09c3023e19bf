#pragma once

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cstdint>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/random.hpp>

namespace hashcrbm {
namespace detail {

/// Multiplies by the covariance of some rows, up to a positive factor, without forming it or
/// centring the rows: (X − 1μ)ᵀ(X − 1μ)Q = XᵀZ − μᵀ(1ᵀZ), where Z = XQ − 1(μQ).
class Covariance {
 public:
  template <Real Scalar>
  explicit Covariance(const Features<Scalar>& X)
      : rows_(X.cols()), mean_(RowVector<double>::Zero(X.cols())) {
    // With magnitudes at most 1, no square overflows or vanishes.
    const double unit = X.values().empty() ? 0 : as_array(X.values()).abs().maxCoeff();
    for (Index index = 0; index < X.rows(); ++index) {
      const FeatureRow<Scalar> row = X.row(index);
      for (std::size_t i = 0; i < row.size() && unit > 0; ++i) {
        const double value = static_cast<double>(row.values[i]) / unit;
        rows_.add(row.columns[i], value);
        mean_(row.columns[i]) += value / static_cast<double>(X.rows());
      }
      rows_.end_row();
    }
    columns_ = rows_.transposed();
  }

  Matrix<double> operator*(const Matrix<double>& basis) const {
    Matrix<double> scores = (-mean_.lazyProduct(basis)).eval().replicate(rows_.rows(), 1);
    for (Index row = 0; row < rows_.rows(); ++row) {
      rows_.row(row).add_product(basis, row_span(scores, row));
    }
    const RowVector<double> total = scores.colwise().sum();
    Matrix<double> product = -mean_.transpose().lazyProduct(total);
    for (Index column = 0; column < columns_.rows(); ++column) {
      columns_.row(column).add_product(scores, row_span(product, column));
    }
    return product;
  }

 private:
  Features<double> rows_;
  Features<double> columns_;
  RowVector<double> mean_;
};

/// Gram-Schmidt on the columns. One that depends on those before it becomes 0.
inline Matrix<double> orthonormalised(const Matrix<double>& vectors) {
  Eigen::MatrixXd basis = vectors;
  for (Index j = 0; j < basis.cols(); ++j) {
    const double before = basis.col(j).norm();
    for (int pass = 0; pass < 2; ++pass) {  // The second removes what rounding left of the first.
      for (Index i = 0; i < j; ++i) {
        basis.col(j) -= basis.col(i).dot(basis.col(j)) * basis.col(i);
      }
    }
    const double after = basis.col(j).norm();
    basis.col(j) *= after > 1e-13 * before ? 1 / after : 0;
  }
  return basis;
}

}  // namespace detail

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
  const detail::Covariance covariance(X);
  Matrix<double> basis;
  if (X.cols() <= std::max(exact_limit, count + spare_axes)) {
    basis.setIdentity(X.cols(), X.cols());
  } else {
    Random random(seed);
    basis.resize(X.cols(), count + spare_axes);
    std::generate_n(basis.data(), basis.size(), [&] { return random.centred(); });
    for (int i = 0; i < iterations; ++i) {
      basis = detail::orthonormalised(covariance * basis);
    }
  }
  // Rayleigh-Ritz: the covariance's eigenvectors within the span of the basis.
  const Eigen::MatrixXd within = basis.transpose().lazyProduct(covariance * basis);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(within);
  const Matrix<double> leading = solver.eigenvectors().rightCols(count).rowwise().reverse();
  const Matrix<double> axes = basis.lazyProduct(leading);
  return axes.cast<Scalar>();
}

}  // namespace hashcrbm
