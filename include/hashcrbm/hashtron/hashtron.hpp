#pragma once

#include <algorithm>
#include <cstdint>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/hashtron/step.hpp>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm {

inline constexpr int max_output_bits = 64;

namespace detail {

constexpr void check_output_bits(std::int64_t bits) {
  require(bits >= 1 && bits <= max_output_bits, "a Hashtron has 1 to ", max_output_bits,
          " output bits, not ", bits);
}

}  // namespace detail

/// A chain of steps that maps integer commands to bits. Output bit j of a command is the lowest
/// bit of what the chain makes of `command | (j << 16)`.
///
/// It gives the commands that it was learned from exactly, and any other an arbitrary answer.
class Hashtron {
 public:
  /// Throws `InvalidInput` for a malformed program.
  constexpr explicit Hashtron(std::vector<Step> steps, int bits = 1)
      : steps_(std::move(steps)), bits_(bits) {
    detail::check_output_bits(bits);
    detail::require(!steps_.empty(), "a Hashtron needs at least one step");
    const auto zero =
        std::find_if(steps_.begin(), steps_.end(), [](Step step) { return step.modulo == 0; });
    detail::require(zero == steps_.end(), "step ", zero - steps_.begin() + 1, " has modulo 0");
  }

  [[nodiscard]] constexpr std::uint64_t operator()(std::uint32_t command) const {
    std::uint64_t output = 0;
    for (int bit = 0; bit < bits_; ++bit) {
      output |= std::uint64_t{classify(detail::start_state(command, bit))} << bit;
    }
    return output;
  }

  /// The outputs of many commands. A chain is serial, so this is several times as fast as asking
  /// for them one by one.
  [[nodiscard]] constexpr std::vector<std::uint64_t> operator()(
      std::span<const std::uint32_t> commands) const {
    std::vector<std::uint64_t> outputs(commands.size());
    std::array<detail::StateBlock, 4> blocks{};  // Several, to hide the latency of a step.
    constexpr std::size_t width = detail::block_size;
    for (std::size_t first = 0; first < commands.size(); first += blocks.size() * width) {
      const std::size_t count = std::min(blocks.size() * width, commands.size() - first);
      for (int bit = 0; bit < bits_; ++bit) {
        for (std::size_t i = 0; i < count; ++i) {
          blocks[i / width][i % width] = detail::start_state(commands[first + i], bit);
        }
        for (const Step step : steps_) {
          for (detail::StateBlock& block : blocks) {
            block = detail::step_block(step, block);
          }
        }
        for (std::size_t i = 0; i < count; ++i) {
          outputs[first + i] |= std::uint64_t{blocks[i / width][i % width] & 1U} << bit;
        }
      }
    }
    return outputs;
  }

  /// Output bit 0.
  [[nodiscard]] constexpr bool classify(std::uint32_t command) const {
    for (const Step step : steps_) {
      command = step(command);
    }
    return (command & 1U) != 0;
  }

  [[nodiscard]] constexpr std::span<const Step> steps() const { return steps_; }
  [[nodiscard]] constexpr int bits() const { return bits_; }

  bool operator==(const Hashtron&) const = default;

 private:
  std::vector<Step> steps_;
  int bits_;
};

}  // namespace hashcrbm
