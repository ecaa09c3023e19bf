#pragma once

#include <algorithm>
#include <cstdint>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/core/thread_pool.hpp>
#include <hashcrbm/hashtron/shards.hpp>
#include <hashcrbm/hashtron/truth_table.hpp>
#include <iterator>
#include <vector>

namespace hashcrbm {

/// A Hashtron for many keys: about two bits a key, learned in linear time, queried in constant.
///
/// Keys are hashed to shards of about eight. Each shard is a program of one step, modulo 2, whose
/// salt comes from a 16-bit nonce. The few shards too full for any nonce pass their keys on to a
/// next, smaller level. `save` and `load` take it.
class ShardedHashtron {
 public:
  /// Every output is 0.
  ShardedHashtron() = default;

  /// Gives every output of `table` exactly. `threads`: 0 means one for each core.
  explicit ShardedHashtron(const TruthTable& table, int threads = 0) : bits_(table.bits()) {
    detail::check_threads(threads);
    std::vector<Key> keys;
    keys.reserve(table.key_count());
    for (const bool value : {false, true}) {
      for (const std::uint32_t state : table.keys(value)) {
        keys.push_back({.state = state, .value = value ? 1U : 0U});
      }
    }
    detail::ThreadPool pool(keys.size() < 4096 ? 1 : threads);
    // Each level leaves about a fiftieth of its keys to the next.
    constexpr std::size_t level_limit = 64;
    while (!keys.empty()) {
      if (levels_.size() == level_limit) {
        throw Error(
            detail::message("no ShardedHashtron was found within ", level_limit, " levels"));
      }
      keys = add_level(keys, pool);
    }
  }

  [[nodiscard]] std::uint64_t operator()(std::uint32_t command) const {
    std::uint64_t output = 0;
    for (int bit = 0; bit < bits_; ++bit) {
      output |= std::uint64_t{classify(detail::start_state(command, bit))} << bit;
    }
    return output;
  }

  /// Output bit 0.
  [[nodiscard]] bool classify(std::uint32_t command) const {
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      const std::uint64_t digest = digest_of(command, level);
      const std::uint16_t nonce = levels_[level][detail::shard_of(digest, levels_[level].size())];
      if (nonce != passed_on) {
        return Step{.salt = detail::scattered_salt(nonce), .modulo = 2}(detail::state_of(digest)) ==
               1;
      }
    }
    return false;
  }

  [[nodiscard]] int bits() const { return bits_; }

  /// The size of the nonces.
  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    for (const auto& nonces : levels_) {
      total += nonces.size() * sizeof(std::uint16_t);
    }
    return total;
  }

  bool operator==(const ShardedHashtron&) const = default;

  static void fields(auto& self, Archive auto& archive) {
    archive.expect("kind", "ShardedHashtron");
    archive.sections("ShardedHashtron", [&](auto section) {
      section("bits", self.bits_);
      section("levels", self.levels_);
    });
    archive.require(self.bits_ >= 1 && self.bits_ <= max_output_bits &&
                        std::none_of(self.levels_.begin(), self.levels_.end(),
                                     [](const auto& level) { return level.empty(); }),
                    "the shards are inconsistent");
  }

 private:
  struct Key {
    std::uint32_t state = 0;
    std::uint32_t value = 0;
  };

  static constexpr std::uint16_t passed_on = UINT16_MAX;

  static std::uint64_t digest_of(std::uint32_t state, std::size_t level) {
    return detail::mix((std::uint64_t{level + 1} << 32U) | state);
  }

  /// Returns the keys that it passes on.
  std::vector<Key> add_level(const std::vector<Key>& keys, detail::ThreadPool& pool) {
    std::vector<std::uint64_t> digests(keys.size());
    std::transform(keys.begin(), keys.end(), digests.begin(),
                   [&](Key key) { return digest_of(key.state, levels_.size()); });
    std::vector<std::uint16_t>& nonces = levels_.emplace_back((keys.size() + 7) / 8);
    const auto shards = detail::group_by_shard(digests, nonces.size());
    pool.for_ranges(std::ssize(nonces), 256, [&](Index begin, Index end) {
      std::vector<Key> members;
      for (std::size_t shard = detail::to_size(begin); shard < detail::to_size(end); ++shard) {
        members.clear();
        for (const std::uint32_t i : shards[shard]) {
          members.push_back({.state = detail::state_of(digests[i]), .value = keys[i].value});
        }
        nonces[shard] = first_nonce(members);
      }
    });
    std::vector<Key> rest;
    for (std::size_t shard = 0; shard < nonces.size(); ++shard) {
      if (nonces[shard] == passed_on) {
        for (const Id i : shards[shard]) {
          rest.push_back(keys[i]);
        }
      }
    }
    return rest;
  }

  /// The first nonce that gets every key right. A block of nonces is tried at once.
  static std::uint16_t first_nonce(const std::vector<Key>& keys) {
    for (std::uint32_t first = 0; first < passed_on; first += detail::block_size) {
      detail::StateBlock wrong{};
      std::uint32_t all_wrong = 0;
      for (auto key = keys.begin(); key != keys.end() && all_wrong == 0; ++key) {
        const detail::StateBlock got = detail::step_nonces(key->state, first, 2);
        all_wrong = 1;
        for (std::size_t i = 0; i < wrong.size(); ++i) {
          wrong[i] |= got[i] ^ key->value;
          all_wrong &= wrong[i];
        }
      }
      if (all_wrong == 0) {
        return static_cast<std::uint16_t>(
            first + (std::find(wrong.begin(), wrong.end(), 0U) - wrong.begin()));
      }
    }
    return passed_on;
  }

  int bits_ = 1;
  std::vector<std::vector<std::uint16_t>> levels_;  // The nonce of each shard.
};

}  // namespace hashcrbm
