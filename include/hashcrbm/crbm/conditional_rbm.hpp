#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/activation.hpp>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/crbm/state_product.hpp>
#include <span>

namespace hashcrbm {
namespace detail {

/// Writes vW for the vector v that has the bits `on`.
template <Real Scalar>
void sum_rows(const Matrix<Scalar>& weights, Ids on, std::span<Scalar> sum) {
  std::fill(sum.begin(), sum.end(), Scalar{0});
  for (const Id row : on) {
    add_scaled(Scalar{1}, row_span(weights, row).data(), sum);
  }
}

}  // namespace detail

/// The parameters of a conditional restricted Boltzmann machine: input u, visible bits v and
/// hidden bits h. With no inputs it is a plain RBM. Summing over h gives the free energy
///
///     F(v, u) = −v·b − Σⱼ softplus(aⱼ + cⱼ)
///
/// The input enters only through the activations a = bʰ + uWᵘʰ and b = bᵛ + uWᵘᵛ, and the hidden
/// units see v only through its drive c = vWᵛʰ. a and b are kept side by side, a first, so that
/// one product gives both.
template <Real Scalar>
struct ConditionalRBM {
  Matrix<Scalar> input_weights;  ///< [Wᵘʰ Wᵘᵛ]: inputs × (hidden + visible).
  RowVector<Scalar> bias;        ///< [bʰ bᵛ].
  Matrix<Scalar> coupling;       ///< Wᵛʰ: visible × hidden.

  static ConditionalRBM zero(Index inputs, Index visible, Index hidden) {
    return {.input_weights = Matrix<Scalar>::Zero(inputs, hidden + visible),
            .bias = RowVector<Scalar>::Zero(hidden + visible),
            .coupling = Matrix<Scalar>::Zero(visible, hidden)};
  }

  [[nodiscard]] Index inputs() const { return input_weights.rows(); }
  [[nodiscard]] Index visible() const { return coupling.rows(); }
  [[nodiscard]] Index hidden() const { return coupling.cols(); }

  [[nodiscard]] auto hidden_bias() { return bias.head(hidden()); }
  [[nodiscard]] auto hidden_bias() const { return bias.head(hidden()); }
  [[nodiscard]] auto visible_bias() { return bias.tail(visible()); }
  [[nodiscard]] auto visible_bias() const { return bias.tail(visible()); }

  [[nodiscard]] bool is_finite() const {
    return std::isfinite(input_weights.sum() + bias.sum() + coupling.sum());
  }

  /// Writes [a b] for the input u.
  void activate(FeatureRow<Scalar> u, std::span<Scalar> activations) const {
    std::copy_n(bias.data(), bias.size(), activations.data());
    u.add_product(input_weights, activations);
  }

  /// Adds vWᵛʰ for each row of `v`.
  void add_hidden_input(const Matrix<Scalar>& v, Matrix<Scalar>& field) const {
    detail::add_state_product(v, coupling, field);
  }

  /// Adds hWᵛʰᵀ for each row of `h`.
  void add_visible_input(const Matrix<Scalar>& h, Matrix<Scalar>& field) const {
    field.noalias() += h * coupling.transpose();
  }

  /// F(v, u) by its formula, for the visible vector that has the bits `on`.
  [[nodiscard]] Scalar free_energy(Ids on, FeatureRow<Scalar> u) const {
    for (const Id unit : on) {
      detail::require(std::cmp_less(unit, visible()), "free_energy: the model has ", visible(),
                      " visible units, and so no unit ", unit);
    }
    u.require_within(inputs());
    RowVector<Scalar> activations(bias.size());
    RowVector<Scalar> c(hidden());
    activate(u, detail::row_span(activations, 0));
    detail::sum_rows(coupling, on, detail::row_span(c, 0));
    c += activations.head(hidden());
    Scalar energy = -detail::softplus(c.array()).sum();
    for (const Id unit : on) {
      energy -= activations(hidden() + unit);
    }
    return energy;
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.input_weights, self.bias, self.coupling);
    archive.require(self.bias.size() == self.hidden() + self.visible() &&
                        self.input_weights.cols() == self.bias.size(),
                    "the weights' shapes disagree");
  }
};

}  // namespace hashcrbm
