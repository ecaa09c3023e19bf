#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <hashcrbm/core/quantile.hpp>
#include <hashcrbm/label_models/boosting/question.hpp>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// Answers many questions at once. For each bin of a column it holds the answers to all the
/// questions on that column side by side, so a row costs one copy for each column.
class AnswerIndex {
 public:
  AnswerIndex() = default;

  explicit AnswerIndex(std::span<const Question> questions) : places_(questions.size()) {
    std::vector<double> columns(questions.size());
    std::transform(questions.begin(), questions.end(), columns.begin(),
                   [](const Question& question) { return question.column; });
    std::vector<Question> same_column;
    for (Id place = 0; const Id i : largest_first(columns)) {
      if (!same_column.empty() && same_column.front().column != questions[i].column) {
        add_column(std::exchange(same_column, {}));
      }
      same_column.push_back(questions[i]);
      places_[i] = place++;
    }
    if (!same_column.empty()) {
      add_column(same_column);
    }
  }

  /// Where `answer` puts each question's answer.
  [[nodiscard]] const std::vector<Id>& places() const { return places_; }

  void answer(Ids bins, std::vector<std::uint8_t>& answers) const {
    answers.resize(std::max(answers.size(), places_.size()));
    for (std::uint8_t* out = answers.data();
         const auto [column, last_bin, questions, start] : columns_) {
      out = std::copy_n(&answers_[start + std::min(bins[column], last_bin) * questions], questions,
                        out);
    }
  }

 private:
  struct Column {
    Id column = 0;
    Id last_bin = 0;  // All later bins have its answers.
    std::size_t questions = 0;
    std::size_t start = 0;  // In `answers_`.
  };

  void add_column(const std::vector<Question>& questions) {
    Id last_bin = 0;
    for (const Question& question : questions) {
      Id bin = UINT8_MAX;
      while (bin > last_bin && question.answer(bin - 1) == question.answer(UINT8_MAX)) {
        --bin;
      }
      last_bin = bin;
    }
    const std::size_t start = answers_.size();
    columns_.push_back({questions.front().column, last_bin, questions.size(), start});
    answers_.resize(start + (last_bin + 1) * questions.size());
    std::uint8_t* out = &answers_[start];
    for (Id bin = 0; bin <= last_bin; ++bin) {
      for (const Question& question : questions) {
        *out++ = static_cast<std::uint8_t>(question.answer(bin));
      }
    }
  }

  std::vector<Column> columns_;
  std::vector<std::uint8_t> answers_;  // By column, bin and question.
  std::vector<Id> places_;
};

}  // namespace hashcrbm::detail
