#pragma once

#include <array>
#include <bit>
#include <compare>
#include <cstdint>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/core/types.hpp>

namespace hashcrbm {

inline constexpr int max_code_bits = 256;

/// 1 to 256 bits, or `Dynamic`.
template <int Bits>
concept CodeWidth = Bits == Dynamic || (Bits >= 1 && Bits <= max_code_bits);

/// A binary code. Bit i is bit i % 64 of `words[i / 64]`; bits past the width in use are 0.
template <int Bits>
  requires CodeWidth<Bits>
struct Code {
  static constexpr int capacity = Bits == Dynamic ? max_code_bits : Bits;

  std::array<std::uint64_t, std::size_t{capacity + 63} / 64> words{};

  [[nodiscard]] constexpr bool test(int bit) const { return (words[word(bit)] & mask(bit)) != 0; }
  constexpr void set(int bit) { words[word(bit)] |= mask(bit); }
  constexpr void flip(int bit) { words[word(bit)] ^= mask(bit); }

  /// Whether every bit from `bits` up is 0.
  [[nodiscard]] constexpr bool fits(int bits) const {
    for (std::size_t i = word(bits); i < words.size(); ++i) {
      if (words[i] >= (i == word(bits) ? mask(bits) : 1)) {
        return false;
      }
    }
    return true;
  }

  /// 64 well-mixed bits. A code has the same digest in every type that can hold it.
  [[nodiscard]] constexpr std::uint64_t digest(std::uint64_t seed = 0) const {
    std::uint64_t digest = detail::mix(words[0] + seed);
    for (std::size_t i = 1; i < words.size(); ++i) {
      digest = words[i] == 0 ? digest : detail::mix(detail::mix(digest + i) ^ words[i]);
    }
    return digest;
  }

  /// The Hamming distance.
  friend constexpr int distance(const Code& a, const Code& b) {
    int count = 0;
    for (std::size_t i = 0; i < a.words.size(); ++i) {
      count += std::popcount(a.words[i] ^ b.words[i]);
    }
    return count;
  }

  friend constexpr bool operator==(const Code& a, const Code& b) {
    std::uint64_t differences = 0;  // The default would call memcmp.
    for (std::size_t i = 0; i < a.words.size(); ++i) {
      differences |= a.words[i] ^ b.words[i];
    }
    return differences == 0;
  }

  constexpr auto operator<=>(const Code&) const = default;

 private:
  static constexpr std::size_t word(int bit) { return static_cast<std::size_t>(bit) / 64; }
  static constexpr std::uint64_t mask(int bit) {
    return std::uint64_t{1} << (static_cast<unsigned>(bit) % 64);
  }
};

namespace detail {

/// Whether a `Code<Bits>` can be `bits` wide.
template <int Bits>
constexpr bool is_width(int bits) {
  return Bits == Dynamic ? bits >= 1 && bits <= max_code_bits : bits == Bits;
}

/// The width in a type, or 0 for `Dynamic`.
template <int Bits>
inline constexpr int fixed_width = Bits == Dynamic ? 0 : Bits;

/// In either width, 0 stands for any.
inline void require_same_width(int requested, int fixed) {
  require(fixed == 0 || requested == 0 || requested == fixed, "code_bits is ", requested,
          ", but the type has ", fixed,
          " bits; use hashcrbm::Dynamic to set the width at run time");
}

inline void require_saved_width(int saved, int fixed) {
  if (fixed != 0 && saved != fixed) {
    ArchiveReader::mismatch("code width", message(saved, " bits"),
                            message(fixed, " bits; hashcrbm::Dynamic loads any width"));
  }
}

/// Saves or loads a width. A `Dynamic` type reads any.
template <int Bits, Archive A>
void archive_width(auto& bits, A& archive) {
  archive(bits);
  if constexpr (A::loading) {
    require_saved_width(bits, fixed_width<Bits>);
  }
  archive.require(is_width<Bits>(bits), "the code width is out of range");
}

/// The width in use: `requested`, where 0 stands for the type's own.
template <int Bits>
int code_width(int requested) {
  require_same_width(requested, fixed_width<Bits>);
  const int bits = requested == 0 ? fixed_width<Bits> : requested;
  require(is_width<Bits>(bits), "code_bits must be from 1 to ", max_code_bits, ", but is ", bits);
  return bits;
}

}  // namespace detail
}  // namespace hashcrbm
