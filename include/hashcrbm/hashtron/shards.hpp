#pragma once

#include <cstdint>
#include <hashcrbm/core/lists.hpp>
#include <span>

namespace hashcrbm::detail {

/// The upper half of a well-mixed digest picks the shard. The lower half is left for its step.
constexpr std::size_t shard_of(std::uint64_t digest, std::size_t shards) {
  return static_cast<std::size_t>(((digest >> 32U) * shards) >> 32U);
}

constexpr std::uint32_t state_of(std::uint64_t digest) {
  return static_cast<std::uint32_t>(digest);
}

/// The positions of some digests, by shard.
inline Lists<std::uint32_t> group_by_shard(std::span<const std::uint64_t> digests,
                                           std::size_t shards) {
  return Lists<std::uint32_t>::grouped(shards, [&](auto put) {
    for (std::uint32_t i = 0; i < digests.size(); ++i) {
      put(shard_of(digests[i], shards), i);
    }
  });
}

}  // namespace hashcrbm::detail
