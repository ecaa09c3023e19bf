#pragma once

#include <hashcrbm/core/types.hpp>
#include <optional>
#include <span>

namespace hashcrbm::detail {

/// A row-major matrix of a model's weights, as the optimiser sees it. The model owns the memory.
template <Real Scalar>
struct ParameterBlock {
  std::span<Scalar> values;
  std::span<Scalar> average;  ///< The running average of `values`, which the optimiser keeps up.
  std::size_t width = 0;      ///< The length of a row.
  /// Of the mean loss of the last batch. With `rows` it has a row for each of those, in that order.
  std::span<const Scalar> gradient;
  /// The rows that the batch touched, if the block is touched by rows only. The gradient of the
  /// others is 0, and a step does not visit them.
  std::optional<Ids> rows = std::nullopt;
  double rate = 1;     ///< Multiplies the learning rate.
  bool decays = true;  ///< Whether weight decay applies.

  [[nodiscard]] std::size_t height() const { return width == 0 ? 0 : values.size() / width; }
};

}  // namespace hashcrbm::detail
