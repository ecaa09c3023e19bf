#pragma once

#include <array>
#include <cstdint>

namespace hashcrbm {

/// One step of a Hashtron: it mixes a state with `salt`, and reduces it to below `modulo`.
struct Step {
  std::uint32_t salt = 0;
  std::uint32_t modulo = 1;

  /// The reduction is a multiply and a shift, not a remainder.
  constexpr std::uint32_t operator()(std::uint32_t state) const {
    std::uint32_t v = state - salt;
    v ^= v << 2U;
    v ^= v << 3U;
    v ^= v >> 5U;
    v ^= v >> 7U;
    v ^= v << 11U;
    v ^= v << 13U;
    v ^= v >> 17U;
    v ^= v << 19U;
    v += salt;
    return static_cast<std::uint32_t>((std::uint64_t{v} * modulo) >> 32U);
  }

  bool operator==(const Step&) const = default;
};

namespace detail {

inline constexpr std::uint32_t block_size = 16;

/// States that take a step together. Loops of a fixed length are vectorised even at -O2.
using StateBlock = std::array<std::uint32_t, block_size>;

constexpr StateBlock step_block(Step step, StateBlock states) {
  for (std::uint32_t& state : states) {
    state = step(state);
  }
  return states;
}

/// The mixer is linear over GF(2), so nearby salts act much alike. This takes them far apart.
constexpr std::uint32_t scattered_salt(std::uint32_t nonce) { return nonce * 0x9E3779B1U; }

/// One state under the scattered salts of a block of consecutive nonces.
constexpr StateBlock step_nonces(std::uint32_t state, std::uint32_t first, std::uint32_t modulo) {
  StateBlock results{};
  for (std::uint32_t i = 0; i < results.size(); ++i) {
    results[i] = Step{.salt = scattered_salt(first + i), .modulo = modulo}(state);
  }
  return results;
}

/// The state that output bit `bit` of a command starts from.
constexpr std::uint32_t start_state(std::uint32_t command, int bit) {
  return command | (static_cast<std::uint32_t>(bit) << 16U);
}

}  // namespace detail
}  // namespace hashcrbm
