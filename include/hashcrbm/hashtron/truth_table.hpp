#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <hashcrbm/hashtron/hashtron.hpp>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm {

namespace detail {

using States = std::vector<std::uint32_t>;

inline void sort_distinct(States& states) {
  std::sort(states.begin(), states.end());
  states.erase(std::unique(states.begin(), states.end()), states.end());
}

}  // namespace detail

/// What a Hashtron is to learn. Repeats are harmless; a contradiction throws `InvalidInput`.
class TruthTable {
 public:
  struct Row {
    std::uint32_t command = 0;
    std::uint64_t output = 0;

    auto operator<=>(const Row&) const = default;
  };

  /// One output bit. Either set may be empty.
  TruthTable(std::span<const std::uint32_t> true_commands,
             std::span<const std::uint32_t> false_commands)
      : keys_{detail::States(false_commands.begin(), false_commands.end()),
              detail::States(true_commands.begin(), true_commands.end())} {
    detail::sort_distinct(keys_[0]);
    detail::sort_distinct(keys_[1]);
    detail::States both;
    std::set_intersection(keys_[0].begin(), keys_[0].end(), keys_[1].begin(), keys_[1].end(),
                          std::back_inserter(both));
    if (!both.empty()) {
      throw InvalidInput(detail::message("command ", both.front(), " is both true and false"));
    }
  }

  /// Outputs of `bits` bits. With more than one, commands must be below 65536.
  TruthTable(std::vector<Row> rows, int bits) : bits_(bits) {
    detail::check_output_bits(bits);
    std::sort(rows.begin(), rows.end());
    for (const Row* previous = nullptr; const Row& row : rows) {
      if (previous != nullptr && previous->command == row.command) {
        detail::require(previous->output == row.output, "command ", row.command,
                        " has two outputs, ", previous->output, " and ", row.output);
      } else {
        add(row);
      }
      previous = &row;
    }
  }

  [[nodiscard]] int bits() const { return bits_; }

  /// The distinct start states whose output bit is `value`: one for each command and bit.
  [[nodiscard]] const detail::States& keys(bool value) const { return keys_[value ? 1 : 0]; }
  [[nodiscard]] std::size_t key_count() const { return keys_[0].size() + keys_[1].size(); }

 private:
  void add(Row row) {
    detail::require(std::cmp_less_equal(std::bit_width(row.output), bits_), "command ", row.command,
                    " has output ", row.output, ", which does not fit ", bits_, " bits");
    detail::require(bits_ == 1 || row.command <= UINT16_MAX, "command ", row.command,
                    " is above 65535, the limit for outputs of more than one bit");
    for (int bit = 0; bit < bits_; ++bit) {
      keys_[(row.output >> bit) & 1U].push_back(detail::start_state(row.command, bit));
    }
  }

  std::array<detail::States, 2> keys_;
  int bits_ = 1;
};

}  // namespace hashcrbm
