#pragma once

#include <cstdint>
#include <limits>

// Totals that the order of their terms, and so the number of threads, cannot change.
namespace hashcrbm::detail {

/// A sum of numbers from 0 to 1024, in 128-bit fixed point. Unlike floating-point addition, that is
/// associative. Each term is cut to a multiple of 2⁻⁵².
class FixedPointSum {
 public:
  void operator+=(double term) {
    const auto units = static_cast<std::uint64_t>(term * 0x1p52);
    low_ += units;
    high_ += low_ < units ? 1 : 0;
  }

  [[nodiscard]] double value() const {
    return static_cast<double>(high_) * 0x1p12 + static_cast<double>(low_) * 0x1p-52;
  }

 private:
  std::uint64_t low_ = 0;
  std::uint64_t high_ = 0;
};

/// NaN if there are no terms.
inline double mean_of(double total, std::uint64_t terms) {
  return terms > 0 ? total / static_cast<double>(terms) : std::numeric_limits<double>::quiet_NaN();
}

/// The same for a total that is a count.
inline double share_of(std::uint64_t part, std::uint64_t whole) {
  return mean_of(static_cast<double>(part), whole);
}

}  // namespace hashcrbm::detail
