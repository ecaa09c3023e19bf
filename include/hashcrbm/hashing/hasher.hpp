#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/hashing/code.hpp>

namespace hashcrbm {

/// Where a principal axis of the spectral hash begins and ends.
enum class Ranges : std::uint8_t {
  robust,   ///< As long as from the 2nd to the 98th percentile, and centred on the median.
  min_max,  ///< At the extremes, as published. One outlier can put every bit on one axis.
};
constexpr auto value_names(Ranges) { return std::array{"robust", "min_max"}; }

struct HashOptions {
  /// The width of a `Dynamic` code. 0 stands for the width in the type.
  int code_bits = 0;
  /// Use `min_max` to reproduce the authors' codes.
  Ranges ranges = Ranges::robust;
  /// For whatever is random in fitting.
  std::uint64_t seed = 0;
};

/// Learns from inputs, then maps an input to a code, so that similar inputs get similar codes.
/// `fit` replaces whatever was learned before. `encode` is called from many threads at once.
template <class H, class Scalar, int Bits>
concept Hasher =
    Real<Scalar> && CodeWidth<Bits> && std::semiregular<H> &&
    requires(H& hasher, const H& fitted, const Features<Scalar>& X, const HashOptions& options) {
      hasher.fit(X, options);
      { fitted.encode(X.row(0)) } -> std::same_as<Code<Bits>>;
    };

}  // namespace hashcrbm
