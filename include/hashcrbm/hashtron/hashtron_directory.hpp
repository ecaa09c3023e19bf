#pragma once

#include <algorithm>
#include <cstdint>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/hashing/code.hpp>
#include <hashcrbm/hashtron/shards.hpp>
#include <hashcrbm/hashtron/step.hpp>
#include <optional>
#include <span>
#include <vector>

namespace hashcrbm {

/// A `BucketDirectory` of two bytes a bucket, at any code width: `HashCRBM<float, 32,
/// HashtronDirectory>`.
///
/// Codes are hashed to shards of about four. A shard of k codes learns one step, modulo k, that
/// sends each to a different one of the shard's k buckets: a minimal perfect hash. An absent code
/// lands in some bucket too, and is recognised because another code is stored there.
class HashtronDirectory {
 public:
  /// Puts each of the distinct `codes` in its bucket.
  template <int Bits>
    requires CodeWidth<Bits>
  void build(std::span<Code<Bits>> codes) {
    // Rarely, a shard is too full to solve. Then all codes are hashed again, to smaller shards.
    constexpr std::uint64_t attempts = 8;
    std::vector<std::uint64_t> digests(codes.size());
    for (std::uint64_t attempt = 0; attempt < attempts; ++attempt) {
      seed_ = detail::mix(attempt);
      std::transform(codes.begin(), codes.end(), digests.begin(),
                     [&](const auto& code) { return code.digest(seed_); });
      if (learn(digests, codes.size() * (attempt + 1) / 4 + 1)) {
        const std::vector<Code<Bits>> unsorted(codes.begin(), codes.end());
        for (std::size_t i = 0; i < codes.size(); ++i) {
          codes[bucket_of(digests[i])] = unsorted[i];
        }
        return;
      }
    }
    throw InvalidInput("HashtronDirectory: the codes cannot be told apart; they must be distinct");
  }

  template <int Bits>
    requires CodeWidth<Bits>
  [[nodiscard]] std::optional<Id> find(const Code<Bits>& code,
                                       std::span<const Code<Bits>> occupied) const {
    const Id bucket = bucket_of(code.digest(seed_));
    return bucket < occupied.size() && occupied[bucket] == code ? std::optional(bucket)
                                                                : std::nullopt;
  }

  [[nodiscard]] std::size_t bytes() const { return shards_.size() * sizeof(Shard); }

  static void fields(auto& self, Archive auto& archive) {
    archive.expect("directory", "HashtronDirectory");
    archive(self.seed_, self.shards_);
    archive.require(self.shards_.size() >= 2, "the directory has no shards");
  }

 private:
  /// Its modulo is the distance to the next shard's first bucket.
  struct Shard {
    Id first_bucket = 0;
    std::uint32_t salt = 0;

    static void fields(auto& self, Archive auto& archive) { archive(self.first_bucket, self.salt); }
  };

  [[nodiscard]] Id bucket_of(std::uint64_t digest) const {
    const std::size_t shard = detail::shard_of(digest, shards_.size() - 1);
    const auto [first, salt] = shards_[shard];
    const Step step{.salt = salt, .modulo = shards_[shard + 1].first_bucket - first};
    return first + step(detail::state_of(digest));
  }

  bool learn(std::span<const std::uint64_t> digests, std::size_t count) {
    const auto members = detail::group_by_shard(digests, count);
    shards_.assign(count + 1, {.first_bucket = static_cast<Id>(digests.size())});
    std::vector<std::uint32_t> states;
    for (std::size_t shard = 0; shard < count; ++shard) {
      states.clear();
      for (const std::uint32_t i : members[shard]) {
        states.push_back(detail::state_of(digests[i]));
      }
      const std::optional<std::uint32_t> salt = separating_salt(states);
      if (!salt) {
        return false;
      }
      shards_[shard] = {.first_bucket = static_cast<Id>(members.start(shard)), .salt = *salt};
    }
    return true;
  }

  /// A salt under which k states take all of 0, ..., k − 1. About one in eᵏ / √(2πk) does.
  static std::optional<std::uint32_t> separating_salt(std::span<const std::uint32_t> states) {
    constexpr std::uint32_t nonce_limit = 1U << 24U;
    const auto k = static_cast<std::uint32_t>(states.size());
    for (std::uint32_t first = 0; k <= 20 && first < nonce_limit; first += detail::block_size) {
      detail::StateBlock taken{};
      for (const std::uint32_t state : states) {
        const detail::StateBlock got = detail::step_nonces(state, first, k);
        for (std::size_t i = 0; i < taken.size(); ++i) {
          taken[i] |= 1U << got[i];
        }
      }
      const auto lane = static_cast<std::uint32_t>(
          std::find(taken.begin(), taken.end(), (1U << k) - 1) - taken.begin());
      if (lane < taken.size()) {
        return detail::scattered_salt(first + lane);
      }
    }
    return std::nullopt;
  }

  std::uint64_t seed_ = 0;
  std::vector<Shard> shards_ = std::vector<Shard>(2);  // And one more, where the last one ends.
};

}  // namespace hashcrbm
