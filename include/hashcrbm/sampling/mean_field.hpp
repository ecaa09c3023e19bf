#pragma once

#include <hashcrbm/core/thread_pool.hpp>
#include <hashcrbm/sampling/gibbs.hpp>

namespace hashcrbm::detail {

/// Calls `move(chains)` `steps` times, and returns for each chain the state of lowest free energy
/// that it reached. Where it started does not count.
template <Real Scalar, std::invocable<GibbsChains<Scalar>&> Move>
Matrix<Scalar> lowest_visited(GibbsChains<Scalar>& chains, int steps, Move move) {
  Matrix<Scalar> best = chains.visible();
  Vector<Scalar> lowest(best.rows());
  for (int step = 0; step < steps; ++step) {
    move(chains);
    const Vector<Scalar> energy = chains.free_energy();
    for (Index row = 0; row < best.rows(); ++row) {
      if (step == 0 || energy(row) < lowest(row)) {
        lowest(row) = energy(row);
        best.row(row) = chains.visible().row(row);
      }
    }
  }
  return best;
}

/// How a conditional model's means of v are found, given u alone.
struct MeanField {
  Visible kind = Visible::binary;
  /// Keep the step of lowest free energy, as CD-PercLoss trains for, not the last.
  bool keep_lowest = false;

  static constexpr int steps = 10;

  /// CD-PercLoss starts from v = σ(b). Under the other trainers b has no meaning without the hidden
  /// units' input, so their chains start from the hidden units at σ(a).
  template <Real Scalar>
  [[nodiscard]] GibbsChains<Scalar> start(const ConditionalRBM<Scalar>& rbm,
                                          const Matrix<Scalar>& activations) const {
    Matrix<Scalar> field = activations.rightCols(rbm.visible());
    if (!keep_lowest) {
      const Matrix<Scalar> h = sigmoid(activations.leftCols(rbm.hidden()).array());
      field.noalias() += h * rbm.coupling.transpose();
    }
    return {rbm, kind, activations, visible_means(kind, std::move(field))};
  }

  /// The means for inputs whose activations [a b] are given.
  template <Real Scalar>
  Matrix<Scalar> operator()(const ConditionalRBM<Scalar>& rbm,
                            const Matrix<Scalar>& activations) const {
    GibbsChains<Scalar> chains = start(rbm, activations);
    if (keep_lowest) {
      return lowest_visited(chains, steps, [](auto& moving) { moving.mean_field_step(); });
    }
    for (int step = 0; step < steps; ++step) {
      chains.mean_field_step();
    }
    return chains.visible();
  }
};

/// Calls `visit(first_row, activations)` for blocks of the rows of `X`, from several threads.
template <Real Scalar, std::invocable<Index, const Matrix<Scalar>&> Visit>
void for_activations(const ConditionalRBM<Scalar>& rbm, const Features<Scalar>& X, ThreadPool& pool,
                     Visit visit) {
  pool.for_ranges(X.rows(), 128, [&](Index begin, Index end) {
    Matrix<Scalar> activations(end - begin, rbm.bias.size());
    for (Index row = begin; row < end; ++row) {
      rbm.activate(X.row(row), row_span(activations, row - begin));
    }
    visit(begin, activations);
  });
}

}  // namespace hashcrbm::detail
