#pragma once

#include <hashcrbm/core/error.hpp>
#include <hashcrbm/core/types.hpp>
#include <vector>

namespace hashcrbm {

/// What holds for a whole series: one of several styles, a blend of them, or any other numbers that
/// describe its context.
using Style = std::vector<double>;

/// Style `number` of `count`: 1 in that place, and 0 in the others.
inline Style one_style(Index number, Index count) {
  detail::require_within("the number of styles", count, 1, 8192);
  detail::require_within("a style's number", number, 0, count - 1);
  Style style(detail::to_size(count));
  style[detail::to_size(number)] = 1;
  return style;
}

/// An unbroken series, with a row for each frame, oldest first, and a column for each channel.
struct StyledSeries {
  Matrix<double> frames;
  Style style = {};
};

}  // namespace hashcrbm
