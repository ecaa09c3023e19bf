#pragma once

#include <concepts>

// Both take an Eigen array or `Lanes`.
namespace hashcrbm::detail {

/// log(1 + eˣ), for any x.
template <class X>
auto softplus(const X& x) {
  using Scalar = typename X::Scalar;
  return x.max(Scalar{0}) + (Scalar{1} + (-x.abs()).exp()).log();
}

/// 1 / (1 + e⁻ˣ). The bound keeps the result from being denormal, which is slow.
template <class X>
auto sigmoid(const X& x) {
  using Scalar = typename X::Scalar;
  constexpr Scalar bound = std::same_as<Scalar, float> ? 80 : 700;
  return (Scalar{1} + (-x).min(bound).max(-bound).exp()).inverse();
}

}  // namespace hashcrbm::detail
