#pragma once

#include <Eigen/Cholesky>
#include <algorithm>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/core/thread_pool.hpp>
#include <hashcrbm/label_models/kernel/kernel_map.hpp>
#include <vector>

namespace hashcrbm::detail {

/// Some rows in the Nyström features of a `KernelMap`.
///
/// Similarities k to nearby landmarks are nearly the same, which makes descent on them slow and
/// weight decay meaningless. So training sees φ = L⁻¹(k − mean), where LLᵀ is the landmarks' own
/// similarities. Inner products of φ then reproduce the kernel. `move_to_similarities` multiplies
/// this into the trained weights, so prediction needs only k.
template <Real Scalar>
class NystromFeatures {
 public:
  /// The landmarks are drawn from the `training` rows, and the others affect nothing.
  NystromFeatures(const Features<Scalar>& X, Ids training, std::size_t landmark_limit,
                  Random random, ThreadPool& pool) {
    std::vector<Id> landmarks(training.begin(), training.end());
    std::sort(landmarks.data(), landmarks.data() + landmarks.size());
    if (landmarks.size() > landmark_limit) {
      random.shuffle(landmarks);
      landmarks.resize(landmark_limit);
    }
    map_ = KernelMap<Scalar>(X.select(landmarks));
    features_ = Features<Scalar>(map_.size(), Storage::dense);
    features_.reserve(to_size(X.rows()) * landmarks.size());
    for (Index row = 0; row < X.rows(); ++row) {
      features_.end_row();
    }
    pool.for_ranges(X.rows(), 64, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        map_.similarities(X.row(row), row_of(row));
      }
    });
    factorise(landmarks);
    mean_.resize(landmarks.size());
    for (const Id row : training) {
      add_scaled<Scalar>(1 / static_cast<Scalar>(training.size()), row_of(row).data(), mean_);
    }
    pool.for_ranges(X.rows(), 256, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        add_scaled(Scalar{-1}, mean_.data(), row_of(row));
      }
      Eigen::Map<Square> block(row_of(begin).data(), map_.size(), end - begin);
      factor_.template triangularView<Eigen::Lower>().solveInPlace(block);
    });
  }

  [[nodiscard]] const KernelMap<Scalar>& map() const { return map_; }
  [[nodiscard]] const Features<Scalar>& features() const { return features_; }

  /// Turns a linear map of φ into the same map of k. `weights` has a row for each feature, and then
  /// the bias.
  void move_to_similarities(Matrix<Scalar>& weights) const {
    const std::span<Scalar> bias = row_span(weights, map_.size());
    for (Index j = map_.size() - 1; j >= 0; --j) {  // Solves Lᵀa = w by back substitution.
      const std::span<Scalar> row = row_span(weights, j);
      for (Index later = j + 1; later < map_.size(); ++later) {
        add_scaled(-factor_(later, j), row_span(weights, later).data(), row);
      }
      for (Scalar& weight : row) {
        weight /= factor_(j, j);
      }
      add_scaled(-mean_[to_size(j)], row.data(), bias);
    }
  }

 private:
  using Square = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

  std::span<Scalar> row_of(Index row) {
    return features_.values().subspan(to_size(row * map_.size()), to_size(map_.size()));
  }

  /// The ridge makes up for repeated landmarks.
  void factorise(Ids landmarks) {
    factor_.resize(map_.size(), map_.size());
    for (Index j = 0; const Id row : landmarks) {
      // Rounding away what is too small to matter keeps products from being denormal.
      map_lanes(
          std::span(&factor_(0, j), landmarks.size()), [](Lanes<Scalar> k) { return (k + 1) - 1; },
          row_of(row).data());
      factor_(j, j) += static_cast<Scalar>(0.02);
      ++j;
    }
    const Eigen::LLT<Eigen::Ref<Square>> in_place(factor_);
  }

  KernelMap<Scalar> map_;
  Buffer<Scalar> mean_;
  Square factor_;  // L, in the lower triangle.
  Features<Scalar> features_;
};

}  // namespace hashcrbm::detail
