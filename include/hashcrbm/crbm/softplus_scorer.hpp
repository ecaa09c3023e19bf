#pragma once

#include <hashcrbm/crbm/scorer.hpp>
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
  explicit SoftplusScorer(std::size_t sets) : drives_(static_cast<Index>(sets), 0) {}

  void set_coupling(const Matrix<Scalar>& coupling) {
    coupling_ = coupling;
    drives_.resize(Eigen::NoChange, coupling.cols());
  }

  void cache(Id id, Ids labels) {
    detail::sum_rows(coupling_, labels, detail::row_span(drives_, id));
  }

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
  Matrix<Scalar> coupling_;
  Matrix<Scalar> drives_;
};

}  // namespace hashcrbm
