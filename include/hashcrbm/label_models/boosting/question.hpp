#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <hashcrbm/label_models/boosting/binned_column.hpp>
#include <span>

namespace hashcrbm::detail {

/// One bit of a hash code: whether a row's bin in one column is among some bins.
struct Question {
  Id column = 0;
  std::array<std::uint32_t, 8> bins{};  ///< A bit for each.

  [[nodiscard]] unsigned answer(std::size_t bin) const { return bins[bin / 32] >> bin % 32 & 1U; }

  /// Gives each of `codes` one more bit, the answer for the bin in the same place of `of_rows`.
  void append_answers(const Bin* of_rows, std::span<std::uint16_t> codes) const {
    std::array<std::uint8_t, 256> answers{};
    std::size_t runs = 0;
    Bin first = 0;
    Bin length = 0;
    for (std::size_t bin = 0; bin < answers.size(); ++bin) {
      length += answers[bin] = static_cast<std::uint8_t>(answer(bin));
      if (answer(bin) > answer((bin + 255) % 256)) {
        first = static_cast<Bin>(bin);
        ++runs;
      }
    }
    const auto append = [&](auto answer_for) {
      for (std::size_t row = 0; row < codes.size(); ++row) {
        codes[row] = static_cast<std::uint16_t>(2 * codes[row] + answer_for(of_rows[row]));
      }
    };
    // A threshold is one run of bins, perhaps on into the missing one, and compilers vectorise
    // that.
    runs == 1 ? append([=](Bin bin) { return static_cast<Bin>(bin - first) < length ? 1 : 0; })
              : append([&](Bin bin) { return answers[bin]; });
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.column);
    for (auto& word : self.bins) {
      archive(word);
    }
  }
};

}  // namespace hashcrbm::detail
