#pragma once

#include <cstdint>
#include <limits>

// Totals that the order of their terms, and so the number of threads, cannot change.
namespace hashcrbm::detail {

/// A sum of numbers from 0 up, in 128-bit fixed point. Unlike floating-point addition, that is
/// associative. Each term is cut to a multiple of 2⁻⁵².
class FixedPointSum {
 public:
  void operator+=(double term) {
    if (term >= 0x1p12) {
      const auto whole = static_cast<std::uint64_t>(term * 0x1p-12);
      high_ += whole;
      term -= static_cast<double>(whole) * 0x1p12;
    }
    add_units(static_cast<std::uint64_t>(term * 0x1p52));
  }

  void operator+=(FixedPointSum other) {
    high_ += other.high_;
    add_units(other.low_);
  }

  [[nodiscard]] double value() const {
    return static_cast<double>(high_) * 0x1p12 + static_cast<double>(low_) * 0x1p-52;
  }

 private:
  void add_units(std::uint64_t units) {
    low_ += units;
    high_ += low_ < units ? 1 : 0;
  }

  std::uint64_t low_ = 0;
  std::uint64_t high_ = 0;
};

/// NaN if the whole is 0.
inline double share_of(auto part, auto whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole)
                   : std::numeric_limits<double>::quiet_NaN();
}

/// A weighted mean. NaN if nothing has a weight.
class Mean {
 public:
  void add(double value, double weight) {
    total_ += weight * value;
    weight_ += weight;
  }

  [[nodiscard]] double value() const { return share_of(total_.value(), weight_.value()); }

 private:
  FixedPointSum total_;
  FixedPointSum weight_;
};

}  // namespace hashcrbm::detail
