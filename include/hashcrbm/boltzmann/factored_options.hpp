#pragma once

#include <cstdint>
#include <hashcrbm/core/error.hpp>

namespace hashcrbm {

/// How many layers a factor may join.
enum class Factors : std::uint8_t {
  three_way,  ///< The style is given, and may be a blend or any context.
  four_way,   ///< The style is a label layer, so the model can name it. Each series has just one.
};

/// The shape of a `FactoredCRBM`.
struct FactoredOptions {
  /// How many frames before a frame are its input.
  int order = 3;
  Factors factors = Factors::three_way;
  /// The factors in each of the three or four groups. Raise it with many channels or styles.
  int group_size = 32;

  /// Throws `InvalidInput` for the first option that is out of range.
  void validate() const {
    detail::require_within("order", order, 1, 4096);
    detail::require(factors <= Factors::four_way, "factors must be three_way or four_way");
    detail::require_within("group_size", group_size, 1, 4096);
  }
};

}  // namespace hashcrbm
