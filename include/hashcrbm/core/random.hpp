#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace hashcrbm {

namespace detail {

/// The SplitMix64 finaliser: every bit of the result depends on every bit of `x`.
constexpr std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9U;
  x = (x ^ (x >> 27U)) * 0x94D049BB133111EBU;
  return x ^ (x >> 31U);
}

}  // namespace detail

/// Seeded random numbers (SplitMix64). The standard distributions differ between standard
/// libraries; these are the same everywhere.
class Random {
 public:
  /// Streams of one seed are independent, so each parallel task can have its own.
  constexpr explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : state_(detail::mix(detail::mix(seed) + stream)) {}

  constexpr std::uint64_t bits() { return detail::mix(state_ += 0x9E3779B97F4A7C15U); }

  /// Uniform on [0, 1).
  constexpr double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }

  /// Uniform with mean 0 and variance 1.
  constexpr double centred() { return (2 * uniform() - 1) * 1.7320508075688772; }

  /// Uniform on 0, ..., bound - 1.
  constexpr std::size_t below(std::size_t bound) {
    return static_cast<std::size_t>(bits() % bound);
  }

  template <std::swappable T>
  constexpr void shuffle(std::vector<T>& items) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace hashcrbm
