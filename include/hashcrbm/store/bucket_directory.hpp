#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <hashcrbm/hashing/code.hpp>
#include <limits>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

namespace hashcrbm {

/// Finds a code's bucket, which is its position among the distinct occupied codes.
///
/// `build` may reorder the codes. The store keeps them and lends them to `find`, so a directory
/// needs no copy to recognise an absent code. A `Serializable` directory is saved with the model;
/// any other is built again on loading.
template <class D, int Bits>
concept BucketDirectory = CodeWidth<Bits> && std::semiregular<D> &&
                          requires(D& directory, const D& built, std::span<Code<Bits>> codes,
                                   std::span<const Code<Bits>> occupied, const Code<Bits>& code) {
                            directory.build(codes);
                            { built.find(code, occupied) } -> std::same_as<std::optional<Id>>;
                          };

/// A bit for every code, set if it is occupied. Buckets are in the order of their codes, so a
/// code's bucket is the number of set bits before its own: one load for a lookup. For up to 24
/// bits.
class DirectDirectory {
 public:
  template <int Bits>
    requires(Bits != Dynamic && Bits <= 24)
  void build(std::span<Code<Bits>> codes) {
    std::sort(codes.begin(), codes.end());
    blocks_.assign((std::size_t{1} << unsigned{Bits}) / 32 + 1, Block{});
    for (Id bucket = 0; const Code<Bits>& code : codes) {
      Block& block = blocks_[code.words[0] / 32];
      block.first_bucket = block.occupied == 0 ? bucket : block.first_bucket;
      block.occupied |= 1U << (code.words[0] % 32);
      ++bucket;
    }
  }

  template <int Bits>
    requires CodeWidth<Bits>
  [[nodiscard]] std::optional<Id> find(const Code<Bits>& code,
                                       std::span<const Code<Bits>> /*occupied*/) const {
    const auto [occupied, first_bucket] = blocks_[code.words[0] / 32];
    const std::uint32_t bit = 1U << (code.words[0] % 32);
    if ((occupied & bit) == 0) {
      return std::nullopt;
    }
    return first_bucket + static_cast<Id>(std::popcount(occupied & (bit - 1)));
  }

  [[nodiscard]] std::size_t bytes() const { return blocks_.size() * sizeof(Block); }

 private:
  /// 32 consecutive codes.
  struct Block {
    std::uint32_t occupied = 0;
    Id first_bucket = 0;
  };

  std::vector<Block> blocks_;
};

/// An open-addressed table, at most half full. For codes of any width.
class HashDirectory {
 public:
  template <int Bits>
    requires CodeWidth<Bits>
  void build(std::span<Code<Bits>> codes) {
    slots_.assign(std::bit_ceil(2 * codes.size() + 1), Slot{});
    for (Id bucket = 0; bucket < codes.size(); ++bucket) {
      const std::uint64_t digest = codes[bucket].digest();
      std::size_t at = wrap(digest);
      while (slots_[at].bucket != absent) {
        at = wrap(at + 1);
      }
      slots_[at] = {.tag = tag(digest), .bucket = bucket};
    }
  }

  template <int Bits>
    requires CodeWidth<Bits>
  [[nodiscard]] std::optional<Id> find(const Code<Bits>& code,
                                       std::span<const Code<Bits>> occupied) const {
    const std::uint64_t digest = code.digest();
    for (std::size_t at = wrap(digest); slots_[at].bucket != absent; at = wrap(at + 1)) {
      if (slots_[at].tag == tag(digest) && occupied[slots_[at].bucket] == code) {
        return slots_[at].bucket;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::size_t bytes() const { return slots_.size() * sizeof(Slot); }

 private:
  static constexpr Id absent = std::numeric_limits<Id>::max();

  struct Slot {
    std::uint32_t tag = 0;  // Spares a look at the code itself for nearly every mismatch.
    Id bucket = absent;
  };

  static std::uint32_t tag(std::uint64_t digest) {
    return static_cast<std::uint32_t>(digest >> 32U);
  }
  [[nodiscard]] std::size_t wrap(std::uint64_t at) const {
    return static_cast<std::size_t>(at) & (slots_.size() - 1);
  }

  std::vector<Slot> slots_;
};

/// The direct table up to 24 bits, where it takes 4 MB, otherwise the hash table.
template <int Bits>
  requires CodeWidth<Bits>
using DefaultDirectory =
    std::conditional_t<Bits != Dynamic && Bits <= 24, DirectDirectory, HashDirectory>;

}  // namespace hashcrbm
