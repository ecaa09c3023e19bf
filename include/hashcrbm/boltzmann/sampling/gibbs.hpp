#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <hashcrbm/boltzmann/sampling/noise.hpp>
#include <hashcrbm/crbm/conditional_rbm.hpp>
#include <utility>

namespace hashcrbm {

/// What the visible units are.
enum class Visible : std::uint8_t {
  binary,    ///< 0 or 1.
  gaussian,  ///< Real, of variance 1 given the hidden units. The free energy gains ‖v‖²/2.
};

namespace detail {

/// Two layers whose units are independent given the other layer, as in a `ConditionalRBM`. Each
/// `add_` function adds to `field` what a batch of the other layer's states sends.
template <class M, class Scalar>
concept Bipartite =
    requires(const M& machine, const Matrix<Scalar>& states, Matrix<Scalar>& field) {
      { machine.visible() } -> std::same_as<Index>;
      { machine.hidden() } -> std::same_as<Index>;
      machine.add_hidden_input(states, field);
      machine.add_visible_input(states, field);
    };

/// Bits that are 1 with the probabilities `p`.
template <Real Scalar>
Matrix<Scalar> sample_bits(const Matrix<Scalar>& p, Random& random) {
  Matrix<Scalar> bits = uniform_noise<Scalar>(p.rows(), p.cols(), random);
  std::transform(bits.data(), bits.data() + bits.size(), p.data(), bits.data(),
                 [](Scalar noise, Scalar on) { return noise < on ? Scalar{1} : Scalar{0}; });
  return bits;
}

/// The means of visible units whose total inputs are `field`, at inverse temperature `beta`.
template <Real Scalar>
Matrix<Scalar> visible_means(Visible kind, Matrix<Scalar> field, Scalar beta = 1) {
  if (kind == Visible::binary) {
    field = sigmoid(beta * field.array());
  }
  return field;
}

/// A sample of the same units.
template <Real Scalar>
Matrix<Scalar> sample_visible(Visible kind, Matrix<Scalar> field, Random& random, Scalar beta = 1) {
  if (kind == Visible::binary) {
    return sample_bits(visible_means(kind, std::move(field), beta), random);
  }
  return field + normal_noise<Scalar>(field.rows(), field.cols(), random) / std::sqrt(beta);
}

}  // namespace detail

/// A batch of visible vectors, one to a row, that move by block Gibbs sampling or by mean field.
/// Each layer's units are independent given the other layer:
///
///     p(h | v) = σ(β (a + vWᵛʰ))        p(v | h) = σ(β (b + hWᵛʰᵀ))
///
/// At inverse temperature β the chains sample from p(v, h) ∝ exp(−β E(v, h)). `rbm` must outlive
/// them.
template <Real Scalar, detail::Bipartite<Scalar> Machine = ConditionalRBM<Scalar>>
class GibbsChains {
 public:
  /// `activations` has [a b] for each row of `start`.
  GibbsChains(const Machine& rbm, Visible kind, const Matrix<Scalar>& activations,
              Matrix<Scalar> start)
      : rbm_(&rbm), kind_(kind) {
    detail::require(activations.cols() == rbm.hidden() + rbm.visible(),
                    "GibbsChains: the activations have ", activations.cols(),
                    " columns, but the model has ", rbm.hidden() + rbm.visible(), " units");
    a_ = activations.leftCols(rbm.hidden());
    b_ = activations.rightCols(rbm.visible());
    move_to(std::move(start));
  }

  /// Chains with no input.
  GibbsChains(const ConditionalRBM<Scalar>& rbm, Visible kind, const Matrix<Scalar>& start)
      : GibbsChains(rbm, kind, rbm.bias.replicate(start.rows(), 1), start) {}

  /// From now on, the units where `mask` is true keep the values that they have.
  void clamp(Matrix<bool> mask) {
    require_shape(mask.rows(), mask.cols());
    clamped_ = std::move(mask);
  }

  /// Samples the hidden units, then the visible ones.
  void step(Random& random, Scalar beta = 1) {
    const Matrix<Scalar> h = detail::sample_bits(hidden_means(beta), random);
    move_to(detail::sample_visible(kind_, visible_field(h), random, beta));
  }

  /// The same with each layer's means in place of samples.
  void mean_field_step(Scalar beta = 1) {
    move_to(detail::visible_means(kind_, visible_field(hidden_means(beta)), beta));
  }

  /// Sets the visible units that are not clamped.
  void move_to(Matrix<Scalar> v) {
    require_shape(v.rows(), v.cols());
    if (clamped_.size() > 0) {
      v = clamped_.select(v_, v);
    }
    v_ = std::move(v);
    hidden_field_ = a_;
    rbm_->add_hidden_input(v_, hidden_field_);
  }

  [[nodiscard]] const Matrix<Scalar>& visible() const { return v_; }

  [[nodiscard]] Matrix<Scalar> hidden_means(Scalar beta = 1) const {
    detail::require(beta > 0 && std::isfinite(beta),
                    "the inverse temperature must be positive, but is ", beta);
    return detail::sigmoid(beta * hidden_field_.array());
  }

  /// a + vWᵛʰ.
  [[nodiscard]] const Matrix<Scalar>& hidden_field() const { return hidden_field_; }

  /// b + hWᵛʰᵀ.
  [[nodiscard]] Matrix<Scalar> visible_field(const Matrix<Scalar>& h) const {
    Matrix<Scalar> field = b_;
    rbm_->add_visible_input(h, field);
    return field;
  }

  /// F(v, u) of each row.
  [[nodiscard]] Vector<Scalar> free_energy() const {
    const Matrix<Scalar> hidden_terms = detail::softplus(hidden_field_.array());
    const Scalar square = kind_ == Visible::gaussian ? Scalar{0.5} : Scalar{0};
    const Matrix<Scalar> visible_terms = v_.array() * (square * v_.array() - b_.array());
    return visible_terms.rowwise().sum() - hidden_terms.rowwise().sum();
  }

 private:
  void require_shape(Index rows, Index cols) const {
    detail::require(rows == b_.rows() && cols == b_.cols(), "GibbsChains: the chains are ",
                    b_.rows(), " by ", b_.cols(), ", but were given ", rows, " by ", cols);
  }

  const Machine* rbm_;
  Visible kind_;
  Matrix<Scalar> a_;
  Matrix<Scalar> b_;
  Matrix<Scalar> v_;
  Matrix<Scalar> hidden_field_;
  Matrix<bool> clamped_;
};

namespace detail {

/// The ends of `count` chains of `steps` steps, started from independent units with biases `base`.
template <Real Scalar>
Matrix<Scalar> sample_chains(const ConditionalRBM<Scalar>& rbm, Visible kind,
                             const RowVector<Scalar>& base, Index count, int steps,
                             std::uint64_t seed) {
  require_within("count", count, 0, INT32_MAX);
  require_within("steps", steps, 1, INT32_MAX);
  Random random(seed);
  GibbsChains<Scalar> chains(rbm, kind,
                             sample_visible<Scalar>(kind, base.replicate(count, 1), random));
  for (int step = 0; step < steps; ++step) {
    chains.step(random);
  }
  return chains.visible();
}

}  // namespace detail
}  // namespace hashcrbm
