#pragma once

#include <hashcrbm/boltzmann/sampling/gibbs.hpp>
#include <hashcrbm/core/thread_pool.hpp>

namespace hashcrbm::detail {

/// Calls `move(chains)` `steps` times, and returns for each chain the state of lowest free energy
/// that it reached. Where it started does not count.
template <Real Scalar, Bipartite<Scalar> Machine,
          std::invocable<GibbsChains<Scalar, Machine>&> Move>
Matrix<Scalar> lowest_visited(GibbsChains<Scalar, Machine>& chains, int steps, Move move) {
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
  /// Whether the hidden units start at p(h | v = 0), or else at ½. v = 0 is the mean of Gaussian
  /// units, but for binary units it is too far from the data to converge from in ten steps.
  bool starts_at_zero = kind == Visible::gaussian;

  static constexpr int steps = 10;

  /// CD-PercLoss starts from the visible biases b alone, as it did in training. The other trainers
  /// add the hidden units' input, since their b is no prediction by itself.
  template <Real Scalar, Bipartite<Scalar> Machine>
  [[nodiscard]] GibbsChains<Scalar, Machine> start(const Machine& rbm,
                                                   const Matrix<Scalar>& activations) const {
    Matrix<Scalar> field = activations.rightCols(rbm.visible());
    if (!keep_lowest) {
      Matrix<Scalar> h = Matrix<Scalar>::Constant(activations.rows(), rbm.hidden(), Scalar{0.5});
      if (starts_at_zero) {
        h = sigmoid(activations.leftCols(rbm.hidden()).array());
      }
      rbm.add_visible_input(h, field);
    }
    return {rbm, kind, activations, visible_means(kind, std::move(field))};
  }

  /// The means for inputs whose activations [a b] are given.
  template <Real Scalar, Bipartite<Scalar> Machine>
  Matrix<Scalar> operator()(const Machine& rbm, const Matrix<Scalar>& activations) const {
    GibbsChains<Scalar, Machine> chains = start(rbm, activations);
    if (keep_lowest) {
      return lowest_visited(chains, steps, [](auto& moving) { moving.mean_field_step(); });
    }
    for (int step = 0; step < steps; ++step) {
      chains.mean_field_step();
    }
    return chains.visible();
  }
};

/// Chains at each row of `given`, which has the first visible units only. The others are latent,
/// and stand at their means under mean field.
template <Real Scalar>
GibbsChains<Scalar> chains_given(const ConditionalRBM<Scalar>& rbm, Visible kind,
                                 const Matrix<Scalar>& activations, Matrix<Scalar> given) {
  const Index latent = rbm.visible() - given.cols();
  if (latent == 0) {
    return {rbm, kind, activations, std::move(given)};
  }
  // The given units never move, so their input to the hidden units is found once, as a bias.
  ConditionalRBM<Scalar> rest{
      .input_weights = {}, .bias = {}, .coupling = rbm.coupling.bottomRows(latent)};
  Matrix<Scalar> field = activations.leftCols(rbm.hidden());
  add_state_product<Scalar>(given, rbm.coupling.topRows(given.cols()), field);
  Matrix<Scalar> biases(given.rows(), rbm.hidden() + latent);
  biases << field, activations.rightCols(latent);
  GibbsChains<Scalar> chains(rest, kind, biases,
                             Matrix<Scalar>::Constant(given.rows(), latent, Scalar{0.5}));
  for (int step = 0; step < MeanField::steps; ++step) {
    chains.mean_field_step();
  }
  Matrix<Scalar> whole(given.rows(), rbm.visible());
  whole << given, chains.visible();
  return {rbm, kind, activations, std::move(whole)};
}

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
