#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// The upper half of a well-mixed digest picks the shard. The lower half is left for its step.
constexpr std::size_t shard_of(std::uint64_t digest, std::size_t shards) {
  return static_cast<std::size_t>(((digest >> 32U) * shards) >> 32U);
}

constexpr std::uint32_t state_of(std::uint64_t digest) {
  return static_cast<std::uint32_t>(digest);
}

/// The positions of some digests, grouped by shard in linear time.
class Shards {
 public:
  Shards(std::span<const std::uint64_t> digests, std::size_t shards)
      : starts_(shards + 1), members_(digests.size()) {
    for (const std::uint64_t digest : digests) {
      ++starts_[shard_of(digest, shards) + 1];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    std::vector<std::uint32_t> next = starts_;
    for (std::uint32_t i = 0; i < digests.size(); ++i) {
      members_[next[shard_of(digests[i], shards)]++] = i;
    }
  }

  [[nodiscard]] std::uint32_t start(std::size_t shard) const { return starts_[shard]; }

  [[nodiscard]] std::span<const std::uint32_t> operator[](std::size_t shard) const {
    return {members_.data() + starts_[shard], members_.data() + starts_[shard + 1]};
  }

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> members_;
};

}  // namespace hashcrbm::detail
