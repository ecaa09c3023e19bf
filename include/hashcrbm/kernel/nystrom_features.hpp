#pragma once

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/core/thread_pool.hpp>
#include <hashcrbm/energy/conditional_rbm.hpp>
#include <hashcrbm/kernel/kernel_map.hpp>
#include <vector>

namespace hashcrbm::detail {

/// The training rows in the Nyström features of a `KernelMap`.
///
/// Similarities to nearby landmarks are nearly the same, which makes descent on them slow and
/// weight decay meaningless. So training sees φ = s · (k − mean) R, where R is triangular and makes
/// RᵀKR the identity for the landmarks' own similarities K. Inner products of φ then reproduce the
/// kernel. `for_similarities` multiplies this into the trained weights, so prediction needs only k.
template <Real Scalar>
class NystromFeatures {
 public:
  NystromFeatures(const Features<Scalar>& X, std::size_t landmark_limit, Random random,
                  ThreadPool& pool) {
    std::vector<Id> landmarks = first_ids(to_size(X.rows()));
    if (landmarks.size() > landmark_limit) {
      random.shuffle(landmarks);
      landmarks.resize(landmark_limit);
    }
    map_ = KernelMap<Scalar>(X.select(landmarks));

    Matrix<Scalar> k(X.rows(), map_.size());
    pool.for_ranges(X.rows(), 64, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        map_.similarities(X.row(row), row_span(k, row));
      }
    });
    whiten(k, landmarks);
    mean_ = k.colwise().mean();
    k.rowwise() -= mean_;

    Matrix<Scalar> phi = Matrix<Scalar>::Zero(k.rows(), k.cols());
    const Features<Scalar> centred(k);
    pool.for_ranges(X.rows(), 256, [&](Index begin, Index end) {
      add_product(centred, whitening_, phi, begin, end);
    });
    const Scalar length = std::sqrt(phi.squaredNorm() / static_cast<Scalar>(phi.rows()));
    const Scalar scale = length > Scalar{1} / 1024 ? row_length / length : 0;
    whitening_ *= scale;
    phi *= scale;
    features_ = Features<Scalar>(phi);
  }

  [[nodiscard]] const KernelMap<Scalar>& map() const { return map_; }
  [[nodiscard]] const Features<Scalar>& features() const { return features_; }

  /// The model of k that has the same activations as `rbm`, a model of φ.
  [[nodiscard]] ConditionalRBM<Scalar> for_similarities(ConditionalRBM<Scalar> rbm) const {
    rbm.input_weights = whitening_ * rbm.input_weights;
    for (Index j = 0; j < map_.size(); ++j) {
      rbm.bias -= mean_(j) * rbm.input_weights.row(j);
    }
    return rbm;
  }

 private:
  static constexpr Scalar row_length = 6;

  /// R = L⁻ᵀ for the Cholesky factor L of K. The ridge makes up for repeated landmarks.
  void whiten(const Matrix<Scalar>& k, Ids landmarks) {
    using Square = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;
    // Rounding away what is too small to matter keeps products from being denormal.
    const auto rounded = [](const auto& values) { return (values.array() + 1) - 1; };
    Square gram(map_.size(), map_.size());
    for (Index j = 0; const Id row : landmarks) {
      gram.col(j++) = rounded(k.row(row).transpose());
    }
    gram.diagonal().array() += static_cast<Scalar>(0.02);
    const Eigen::LLT<Eigen::Ref<Square>> cholesky(gram);
    Square inverse = Square::Identity(map_.size(), map_.size());
    cholesky.matrixL().solveInPlace(inverse);
    whitening_ = rounded(inverse.transpose());
  }

  KernelMap<Scalar> map_;
  RowVector<Scalar> mean_;
  Matrix<Scalar> whitening_;
  Features<Scalar> features_;
};

}  // namespace hashcrbm::detail
