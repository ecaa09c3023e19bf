#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <hashcrbm/core/lists.hpp>
#include <hashcrbm/label_models/boosting/binned_column.hpp>
#include <hashcrbm/label_models/boosting/label_lanes.hpp>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// One bit of a hash code: whether a row's bin in one column is among some bins.
struct Question {
  Id column = 0;
  std::array<std::uint32_t, 8> bins{};  ///< A bit for each.

  void add(std::size_t bin) { bins[bin / 32] |= 1U << bin % 32; }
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

/// An oblivious tree, which is a learned hash code. Its questions give a row its code, the first
/// the highest bit, and the bucket of that code holds a step in the log-odds of each label of a
/// group.
struct HashTable {
  std::vector<Question> questions;
  std::vector<LabelLanes> steps;

  static void fields(auto& self, Archive auto& archive) { archive(self.questions, self.steps); }
};

/// A sum of such tables, packed for prediction.
class HashTables {
 public:
  static constexpr std::size_t max_bits = 10;

  explicit HashTables(std::size_t labels = 1) : labels_(static_cast<Id>(labels)) {}

  [[nodiscard]] std::size_t size() const { return questions_.size(); }

  /// Its steps count only for the `labels`, a bit for each.
  void push_back(const HashTable& table, std::uint8_t labels = UINT8_MAX) {
    questions_.push_back(table.questions);
    std::size_t end = steps_.size() - LabelLanes::size;
    steps_.resize(steps_.size() + table.steps.size() * labels_);
    for (const LabelLanes& step : table.steps) {
      (step * LabelLanes::of_bits(labels)).store(&steps_[std::exchange(end, end + labels_)]);
    }
  }

  /// Of a row that has these bins. The lanes beyond the labels hold anything.
  [[nodiscard]] LabelLanes log_odds(Ids bins) const {
    LabelLanes sum;
    const float* steps = steps_.data();
    for (std::size_t table = 0; table < size(); ++table) {
      std::size_t code = 0;
      for (const Question& question : questions_[table]) {
        code = 2 * code + question.answer(bins[question.column]);
      }
      sum += LabelLanes::load(steps + code * labels_);
      steps += std::size_t{labels_} << questions_[table].size();
    }
    return sum;
  }

  /// Whether it is safe on this many columns, and has a lane for this many labels.
  [[nodiscard]] bool accepts(std::size_t columns, std::size_t labels) const {
    std::size_t buckets = 0;
    for (std::size_t table = 0; table < size(); ++table) {
      if (questions_[table].size() > max_bits) {
        return false;
      }
      buckets += std::size_t{1} << questions_[table].size();
    }
    const auto all = questions_.joined();
    return labels == labels_ && labels <= LabelLanes::size &&
           steps_.size() == buckets * labels_ + LabelLanes::size &&
           std::all_of(steps_.begin(), steps_.end(),
                       [](float step) { return std::abs(step) < 100; }) &&
           std::all_of(all.begin(), all.end(),
                       [&](const Question& q) { return q.column < columns; });
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.labels_, self.questions_, self.steps_);
  }

 private:
  Id labels_;
  Lists<Question> questions_;
  // By table, code and label. Spare numbers at the end let the last bucket be loaded whole.
  std::vector<float> steps_ = std::vector<float>(LabelLanes::size);
};

}  // namespace hashcrbm::detail
