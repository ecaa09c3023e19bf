#pragma once

#include <hashcrbm/scoring/scorer.hpp>
#include <span>

namespace hashcrbm {

/// The hidden term as written: an exponential and a logarithm for every hidden unit of every
/// candidate, vectorised, over a cached table of drives. It is `ProductScorer`'s oracle and
/// baseline.
template <Real Scalar>
class SoftplusScorer {
 public:
  struct Query {
    Eigen::Array<Scalar, 1, Eigen::Dynamic> a;
    Eigen::Array<Scalar, 1, Eigen::Dynamic> means;
  };

  SoftplusScorer() = default;
  SoftplusScorer(std::size_t sets, Index hidden)
      : drives_(Matrix<Scalar>::Zero(static_cast<Index>(sets), hidden)) {}

  void cache(Id id, std::span<const Scalar> c) { drives_.row(id) = detail::as_array(c); }

  void prepare(std::span<const Scalar> a, Query& query) const { query.a = detail::as_array(a); }

  void hidden_terms(const Query& query, Ids ids, std::span<Scalar> terms) const {
    for (std::size_t i = 0; i < ids.size(); ++i) {
      terms[i] = detail::softplus(query.a + drives_.row(ids[i]).array()).sum();
    }
  }

  void add_gradient(Query& query, Id id, Scalar weight, std::span<Scalar> by_a,
                    std::span<Scalar> by_c) const {
    query.means = weight * detail::sigmoid(query.a + drives_.row(id).array());
    detail::as_array(by_a) += query.means;
    detail::as_array(by_c) += query.means;
  }

 private:
  Matrix<Scalar> drives_;
};

}  // namespace hashcrbm
