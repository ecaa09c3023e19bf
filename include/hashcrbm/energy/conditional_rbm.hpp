#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/features.hpp>
#include <span>

namespace hashcrbm {
namespace detail {

/// log(1 + eˣ) of an Eigen array, for any x.
template <class X>
auto softplus(const Eigen::ArrayBase<X>& x) {
  using Scalar = typename X::Scalar;
  return x.max(Scalar{0}) + (1 + (-x.abs()).exp()).log();
}

/// 1 / (1 + e⁻ˣ) of an Eigen array. The bound keeps the result from being denormal, which is slow.
template <class X>
auto sigmoid(const Eigen::ArrayBase<X>& x) {
  using Scalar = typename X::Scalar;
  constexpr Scalar bound = std::same_as<Scalar, float> ? 80 : 700;
  return (1 + (-x).min(bound).max(-bound).exp()).inverse();
}

/// Writes vW for the vector v that has the bits `on`.
template <Real Scalar>
void sum_rows(const Matrix<Scalar>& weights, Ids on, std::span<Scalar> sum) {
  as_array(sum).setZero();
  for (const Id row : on) {
    as_array(sum) += weights.row(row).array();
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
    detail::as_array(activations) = bias;
    u.add_product(input_weights, activations);
  }

  /// F(v, u) by its formula, for the visible vector that has the bits `on`.
  [[nodiscard]] Scalar free_energy(Ids on, FeatureRow<Scalar> u) const {
    detail::require(std::ranges::all_of(on, [&](Id unit) { return unit < visible(); }) &&
                        (u.size() == 0 || u.columns.back() < inputs()),
                    "free_energy: the model has ", visible(), " visible units and ", inputs(),
                    " inputs, and the arguments go beyond them");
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
