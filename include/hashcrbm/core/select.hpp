#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <hashcrbm/core/types.hpp>
#include <span>
#include <utility>
#include <vector>

// Picking the best few of some hundred, which a prediction does several times. The standard
// algorithms spend most of that time on branches that cannot be predicted, and these have few.
namespace hashcrbm::detail {

/// What is ranked: a rank in the upper half, where lower is better, and an id in the lower.
using Ranked = std::uint64_t;

/// A higher score comes first, and a tie goes to the lower id.
inline Ranked by_score(float score, Id id) {
  const auto bits = std::bit_cast<std::uint32_t>(score + 0.0F);  // The sum makes −0 into 0.
  const std::uint32_t if_positive = (bits >> 31U) - 1;
  return Ranked{bits ^ (if_positive >> 1U)} << 32U | id;
}

/// Splits three or more distinct keys at the median of three, and returns where that ends up.
inline std::size_t split_at_pivot(std::span<Ranked> keys) {
  Ranked& first = keys[keys.size() / 4];
  Ranked& middle = keys[keys.size() / 2];
  Ranked& last = keys.back();
  const Ranked low = std::min({first, middle, last});
  const Ranked high = std::max({first, middle, last});
  const Ranked pivot = first ^ middle ^ last ^ low ^ high;
  first = low;
  middle = high;
  last = pivot;
  std::size_t below = 0;
  for (Ranked& key : keys.first(keys.size() - 1)) {
    const Ranked moved = std::exchange(key, keys[below]);
    keys[below] = moved;
    below += static_cast<std::size_t>(moved < pivot);
  }
  std::swap(keys[below], last);
  return below;
}

/// Moves the `count` lowest of some distinct keys to the front, in order if `sorts`.
inline void select_lowest(std::span<Ranked> keys, std::size_t count, bool sorts) {
  constexpr std::size_t few = 16;
  while (count > 0 && (sorts || count < keys.size())) {
    if (keys.size() <= few) {  // A key's place is the number of those below it.
      std::array<Ranked, few> all{};
      all.fill(UINT64_MAX);
      std::copy(keys.begin(), keys.end(), all.begin());
      for (const Ranked key : std::span(all).first(keys.size())) {
        std::size_t below = 0;
        for (const Ranked other : all) {
          below += static_cast<std::size_t>(other < key);
        }
        keys[below] = key;
      }
      return;
    }
    const std::size_t pivot = split_at_pivot(keys);
    if (pivot >= count) {
      keys = keys.first(pivot);
    } else {
      select_lowest(keys.first(pivot), pivot, sorts);
      keys = keys.subspan(pivot + 1);
      count -= pivot + 1;
    }
  }
}

/// Keeps the `count` lowest of some distinct keys, in order if `sorts`.
inline void keep_lowest(std::vector<Ranked>& keys, std::size_t count, bool sorts = true) {
  select_lowest(keys, count, sorts);
  keys.resize(std::min(count, keys.size()));
}

}  // namespace hashcrbm::detail
