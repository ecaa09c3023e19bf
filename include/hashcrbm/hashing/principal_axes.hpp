#pragma once

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cstdint>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/random.hpp>

namespace hashcrbm::detail {

/// Multiplies by the covariance of some rows, up to a positive factor, without forming it or
/// centring the rows: (X − 1μ)ᵀ(X − 1μ)Q = XᵀZ − μᵀ(1ᵀZ), where Z = XQ − 1(μQ).
template <Real Scalar>
class Covariance {
 public:
  using Wide = Matrix<Double<Scalar>>;

  /// `X` must outlive it.
  explicit Covariance(const Features<Scalar>& X) : rows_(&X), mean_(Wide::Zero(1, X.cols())) {
    for (const Scalar value : X.values()) {
      unit_ = std::max(unit_, std::abs(static_cast<double>(value)));
    }
    X.for_each_non_zero([&](Id, Id column, Scalar value) {
      mean_(0, column) += static_cast<double>(value) / unit_ / static_cast<double>(X.rows());
    });
  }

  Wide operator*(const Wide& basis) const {
    const Wide shift = multiply(mean_, basis);
    Wide product = Wide::Zero(basis.rows(), basis.cols());
    Wide total = Wide::Zero(1, basis.cols());
    Wide scores = shift;
    const auto add = [](double factor, const Wide& from, Index source, Wide& to, Index target) {
      as_array(row_span(to, target)) += factor * as_array(row_span(from, source));
    };
    for (Index index = 0; index < rows_->rows(); ++index) {
      const FeatureRow<Scalar> row = rows_->row(index);
      scores = -shift;
      row.for_each_non_zero([&](Id column, double x) { add(x / unit_, basis, column, scores, 0); });
      row.for_each_non_zero(
          [&](Id column, double x) { add(x / unit_, scores, 0, product, column); });
      add(1, scores, 0, total, 0);
    }
    for (Index column = 0; column < product.rows(); ++column) {
      add(-mean_(0, column), total, 0, product, column);
    }
    return product;
  }

  /// A small product, without the compile time of Eigen's blocked one.
  static Wide multiply(const Wide& left, const Wide& right) { return left.lazyProduct(right); }

 private:
  const Features<Scalar>* rows_;
  double unit_ = 0;  // The largest magnitude. Divided by it, no square overflows or vanishes.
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
