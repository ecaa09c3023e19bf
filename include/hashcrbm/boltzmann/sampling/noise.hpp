#pragma once

#include <cstdint>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/core/types.hpp>
#include <numbers>

namespace hashcrbm::detail {

/// Random numbers uniform on (0, 1), in steps of 2⁻²³. Each is a hash of its position and of one
/// draw from `random`. None waits for the one before, so the loop is vectorised.
template <Real Scalar>
Matrix<Scalar> uniform_noise(Index rows, Index cols, Random& random) {
  Matrix<Scalar> noise(rows, cols);
  for (Index row = 0; row < rows; ++row) {
    const std::uint64_t key = random.bits();
    const auto offset = static_cast<std::uint32_t>(key);
    const auto mask = static_cast<std::uint32_t>(key >> 32U);
    Scalar* const out = noise.data() + row * cols;
    for (Index i = 0; i < cols; ++i) {
      std::uint32_t x = static_cast<std::uint32_t>(i) * 0x9E3779B1U + offset;
      x = (x ^ (x >> 16U)) * 0x85EBCA6BU;  // The finaliser of MurmurHash3, keyed half way.
      x = (x ^ (x >> 13U) ^ mask) * 0xC2B2AE35U;
      x ^= x >> 16U;
      out[i] =
          (static_cast<Scalar>(static_cast<std::int32_t>(x >> 9U)) + Scalar{0.5}) * Scalar{0x1p-23};
    }
  }
  return noise;
}

/// Standard normal random numbers, by the Box-Muller transform.
template <Real Scalar>
Matrix<Scalar> normal_noise(Index rows, Index cols, Random& random) {
  const Matrix<Scalar> radius = uniform_noise<Scalar>(rows, cols, random);
  const Matrix<Scalar> angle = uniform_noise<Scalar>(rows, cols, random);
  return (-2 * radius.array().log()).sqrt() *
         (2 * std::numbers::pi_v<Scalar> * angle.array()).cos();
}

}  // namespace hashcrbm::detail
