#pragma once

#include <hashcrbm/boltzmann/sampling/partition.hpp>
#include <hashcrbm/boltzmann/series/factored_rbm.hpp>
#include <utility>

namespace hashcrbm::detail {

/// `states` with h at its means given the other layers, and the free energy of each row.
template <Real Scalar>
std::pair<Layers<Scalar>, Vector<Scalar>> sum_out_hidden(const FactoredRBM<Scalar>& factored,
                                                         Layers<Scalar> states) {
  const GatedRBM<Scalar> rbm(factored, states[layer::past], states[layer::style]);
  const GibbsChains<Scalar, GatedRBM<Scalar>> chains(rbm, Visible::gaussian, rbm.activations(),
                                                     states[layer::visible]);
  states[layer::hidden] = chains.hidden_means();
  return {std::move(states), chains.free_energy()};
}

/// The styles of a four-way model. They are few, so they are enumerated.
template <Real Scalar>
struct LabelLayer {
  RowVector<Scalar> log_priors;  ///< Of a frame's style. Empty in a three-way model.
  Matrix<Scalar> offsets;        ///< What the linear part subtracts from v in each style.

  [[nodiscard]] Index styles() const { return log_priors.size(); }

  /// `states` as they would be if every row were of one style.
  [[nodiscard]] Layers<Scalar> in_style(Layers<Scalar> states, Index style) const {
    auto y = states[layer::style].leftCols(styles());
    states[layer::visible] += y * offsets;
    states[layer::visible].rowwise() -= offsets.row(style);
    y.setZero();
    y.col(style).setOnes();
    return states;
  }

  /// log p(y | v, u) for each row and style y: a softmax of the log prior less F(v, u, y).
  [[nodiscard]] Matrix<Scalar> log_posterior(const FactoredRBM<Scalar>& factored,
                                             const Layers<Scalar>& states) const {
    Matrix<Scalar> scores = log_priors.replicate(states[layer::visible].rows(), 1);
    for (Index style = 0; style < styles(); ++style) {
      scores.col(style) -= sum_out_hidden(factored, in_style(states, style)).second;
    }
    for (Index row = 0; styles() > 0 && row < scores.rows(); ++row) {
      scores.row(row).array() -= log_sum_exp<Scalar>(scores.row(row).transpose());
    }
    return scores;
  }

  /// Adds the gradient of Σ −log p(y | v, u) over the rows of `states`, and returns that sum. It is
  /// exact: Σₛ ([s = y] − p(s | v, u)) ∇F(v, u, s).
  Scalar add_gradient(const FactoredRBM<Scalar>& factored, const Layers<Scalar>& states,
                      Layers<Scalar>& gradient) const {
    const Matrix<Scalar> log_p = log_posterior(factored, states);
    const Matrix<Scalar> truth = states[layer::style].leftCols(styles());
    // The bound keeps a probability from being denormal, which is slow.
    const Matrix<Scalar> errors = truth.array() - log_p.array().max(-20).exp();
    for (Index style = 0; style < styles(); ++style) {
      factored.add_gradient(sum_out_hidden(factored, in_style(states, style)).first,
                            errors.col(style), gradient);
    }
    return -truth.cwiseProduct(log_p).sum();
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.log_priors, self.offsets);
    archive.require(self.offsets.rows() == self.styles(), "a style has no offset");
  }
};

}  // namespace hashcrbm::detail
