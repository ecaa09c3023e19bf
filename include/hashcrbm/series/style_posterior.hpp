#pragma once

#include <hashcrbm/energy/factored_rbm.hpp>
#include <hashcrbm/sampling/partition.hpp>
#include <utility>

// The label layer of a four-way model. Its states are few, so they are enumerated.
namespace hashcrbm::detail {

/// The layers' states with h at its means, and the free energy of each row, for rows whose other
/// layers are `states`.
template <Real Scalar>
std::pair<Layers<Scalar>, Vector<Scalar>> sum_out_hidden(const FactoredRBM<Scalar>& factored,
                                                         Layers<Scalar> states) {
  const GatedRBM<Scalar> rbm(factored, states[layer::past], states[layer::style]);
  const GibbsChains<Scalar, GatedRBM<Scalar>> chains(rbm, Visible::gaussian, rbm.activations(),
                                                     states[layer::visible]);
  states[layer::hidden] = chains.hidden_means();
  return {std::move(states), chains.free_energy()};
}

/// `states` as if every row were of one style.
template <Real Scalar>
Layers<Scalar> in_style(Layers<Scalar> states, Index style) {
  Matrix<Scalar>& styles = states[layer::style];
  styles.leftCols(styles.cols() - 1).setZero();
  styles.col(style).setOnes();
  return states;
}

/// log p(y | v, u) for each row and style y, which is a softmax of `log_priors` − F(v, u, y).
template <Real Scalar>
Matrix<Scalar> log_style_posterior(const FactoredRBM<Scalar>& factored,
                                   const Layers<Scalar>& states,
                                   const RowVector<Scalar>& log_priors) {
  Matrix<Scalar> scores = log_priors.replicate(states[layer::visible].rows(), 1);
  for (Index style = 0; style < scores.cols(); ++style) {
    scores.col(style) -= sum_out_hidden(factored, in_style(states, style)).second;
  }
  for (Index row = 0; scores.cols() > 0 && row < scores.rows(); ++row) {
    scores.row(row).array() -= log_sum_exp<Scalar>(scores.row(row).transpose());
  }
  return scores;
}

}  // namespace hashcrbm::detail
