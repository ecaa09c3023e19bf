#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <hashcrbm/core/lists.hpp>
#include <hashcrbm/label_models/boosting/answer_index.hpp>
#include <hashcrbm/label_models/boosting/label_lanes.hpp>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// An oblivious tree, which is a learned hash code. Its questions give a row its code, the first
/// the highest bit, and the bucket of that code holds a step in the log-odds of each label of a
/// group.
struct HashTable {
  std::vector<Question> questions;
  std::vector<LabelLanes> steps;

  static void fields(auto& self, Archive auto& archive) { archive(self.questions, self.steps); }
};

/// A sum of such tables, packed for prediction. Steps are kept in 16 bits, as fractions of the
/// largest that there can be.
class HashTables {
 public:
  static constexpr std::size_t max_bits = 10;
  static constexpr float max_step = 1;
  static constexpr std::size_t max_tables = 1U << 16U;  ///< So that a sum of steps fits 32 bits.

  HashTables() = default;

  /// Before any table, the first `labels` lanes have the log-odds `start`.
  HashTables(std::size_t labels, const LabelLanes& start)
      : labels_(static_cast<Id>(labels)), start_(start) {}

  [[nodiscard]] std::size_t size() const { return questions_.size(); }

  /// Its steps count only for the `labels`, a bit for each.
  void push_back(const HashTable& table, std::uint8_t labels = UINT8_MAX) {
    questions_.push_back(table.questions);
    std::size_t end = steps_.size() - LabelLanes::size;
    steps_.resize(steps_.size() + table.steps.size() * labels_);
    std::array<float, LabelLanes::size> units{};
    for (const LabelLanes& step : table.steps) {
      (step * LabelLanes::of_bits(labels) / unit).store(units.data());
      for (std::size_t lane = 0; lane < labels_; ++lane) {
        steps_[end++] = static_cast<std::int16_t>(units[lane] + std::copysign(0.5F, units[lane]));
      }
    }
  }

  /// Call it after the last `push_back`.
  void index_questions() { index_ = AnswerIndex(questions_.joined()); }

  /// Of a row that has these bins. The lanes beyond the labels hold anything.
  [[nodiscard]] LabelLanes log_odds(Ids bins, std::vector<std::uint8_t>& scratch) const {
    index_.answer(bins, scratch);
    const std::uint8_t* const answers = scratch.data();
    // The time goes in waiting for the buckets, so a batch of tables asks for theirs together.
    constexpr std::size_t batch = 64;
    std::array<const std::int16_t*, batch> buckets;  // NOLINT(*-member-init): written before read
    std::array<std::int32_t, LabelLanes::size> sums{};
    const std::int16_t* steps = steps_.data();
    for (std::size_t first = 0; first < size(); first += batch) {
      const std::size_t count = std::min(batch, size() - first);
      for (std::size_t i = 0; i < count; ++i) {
        std::size_t code = 0;
        const Ids places = questions_.alongside(first + i, index_.places());
        for (std::size_t bit = 0; bit < std::min(places.size(), max_bits); ++bit) {
          code = 2 * code + answers[places[bit]];
        }
        prefetch(buckets[i] = steps + code * labels_);
        steps += std::size_t{labels_} << places.size();
      }
      for (const std::int16_t* const bucket : std::span(buckets).first(count)) {
        std::transform(sums.begin(), sums.end(), bucket, sums.begin(), std::plus{});
      }
    }
    std::array<float, LabelLanes::size> units{};
    std::transform(sums.begin(), sums.end(), units.begin(),
                   [](std::int32_t sum) { return static_cast<float>(sum); });
    return start_ + unit * LabelLanes::load(units.data());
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
    const auto is_known = [&](const Question& question) { return question.column < columns; };
    return labels == labels_ && labels <= LabelLanes::size && size() < max_tables &&
           steps_.size() == buckets * labels_ + LabelLanes::size &&
           std::isfinite((start_ * start_).sum()) &&
           std::all_of(questions_.joined().begin(), questions_.joined().end(), is_known);
  }

  template <Archive A>
  static void fields(auto& self, A& archive) {
    archive(self.labels_, self.start_, self.questions_, self.steps_);
    if constexpr (A::loading) {
      self.index_questions();
    }
  }

 private:
  static constexpr float unit = max_step / INT16_MAX;

  Id labels_ = 0;
  LabelLanes start_;
  Lists<Question> questions_;
  AnswerIndex index_;
  // By table, code and label. Spare numbers at the end let the last bucket be read whole.
  std::vector<std::int16_t> steps_ = std::vector<std::int16_t>(LabelLanes::size);
};

}  // namespace hashcrbm::detail
