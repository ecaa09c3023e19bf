#pragma once

#include <algorithm>
#include <cstdint>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/core/labels.hpp>
#include <vector>

namespace hashcrbm {

/// How well predicted label sets match the true ones. Each is a fraction from 0 to 1.
struct SetMeasures {
  double hamming_loss = 0;     ///< The share of all labels of all rows that are wrong.
  double subset_accuracy = 0;  ///< The share of rows with no label wrong.
  double example_f1 = 0;       ///< The mean of each row's F1. Two empty sets count as 1.
  double micro_f1 = 0;         ///< The F1 of all labels of all rows. 0 if none is ever on.
  double macro_f1 = 0;         ///< The mean of each label's F1. One that is never on counts as 0.

  bool operator==(const SetMeasures&) const = default;
};

/// Gathers `SetMeasures` a row at a time. It keeps only integers, so the order of the rows cannot
/// change a bit of the result.
class SetCounts {
 public:
  explicit SetCounts(Index label_count) : labels_(detail::to_size(label_count)) {}

  /// Both are the ascending numbers of the labels that are on.
  void add(Ids truth, Ids predicted) {
    const auto is_label = [this](Id label) { return label < labels_.size(); };
    detail::require(
        std::ranges::all_of(truth, is_label) && std::ranges::all_of(predicted, is_label),
        "a row's labels must be below ", labels_.size());
    std::size_t hits = 0;
    for (const Id label : truth) {
      ++labels_[label].truths;
    }
    for (const Id label : predicted) {
      ++labels_[label].predictions;
      if (std::ranges::binary_search(truth, label)) {
        ++labels_[label].hits;
        ++hits;
      }
    }
    const std::size_t size = truth.size() + predicted.size();
    hits_by_size_.resize(std::max(hits_by_size_.size(), size + 1));
    hits_by_size_[size] += hits;
    empty_rows_ += size == 0 ? 1 : 0;
    exact_rows_ += size == 2 * hits ? 1 : 0;
    ++rows_;
  }

  [[nodiscard]] SetMeasures measures() const {
    detail::require(rows_ > 0 && !labels_.empty(), "there are no rows or no labels to evaluate");
    Tally all;
    double label_f1 = 0;
    for (const Tally& label : labels_) {
      all.truths += label.truths;
      all.predictions += label.predictions;
      all.hits += label.hits;
      label_f1 += label.f1();
    }
    auto row_f1 = static_cast<double>(empty_rows_);
    for (std::size_t size = 1; size < hits_by_size_.size(); ++size) {
      row_f1 += ratio(2 * hits_by_size_[size], size);
    }
    return {.hamming_loss = ratio(all.errors(), rows_ * labels_.size()),
            .subset_accuracy = ratio(exact_rows_, rows_),
            .example_f1 = row_f1 / static_cast<double>(rows_),
            .micro_f1 = all.f1(),
            .macro_f1 = label_f1 / static_cast<double>(labels_.size())};
  }

 private:
  struct Tally {
    std::uint64_t truths = 0;
    std::uint64_t predictions = 0;
    std::uint64_t hits = 0;

    [[nodiscard]] std::uint64_t errors() const { return truths + predictions - 2 * hits; }
    [[nodiscard]] double f1() const { return hits > 0 ? ratio(2 * hits, truths + predictions) : 0; }
  };

  static double ratio(std::uint64_t part, std::uint64_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  }

  std::vector<Tally> labels_;
  // A row's F1 is 2 · hits / (|truth| + |predicted|), so rows of one denominator add up exactly.
  std::vector<std::uint64_t> hits_by_size_;
  std::uint64_t rows_ = 0;
  std::uint64_t empty_rows_ = 0;
  std::uint64_t exact_rows_ = 0;
};

/// The measures of predictions that are already made. Both are any Eigen matrices of 0 and 1.
inline SetMeasures set_measures(const Labels& truth, const Labels& predicted) {
  detail::require(truth.rows() == predicted.rows() && truth.cols() == predicted.cols(),
                  "set_measures: the truth is ", truth.rows(), " by ", truth.cols(),
                  " but the predictions are ", predicted.rows(), " by ", predicted.cols());
  SetCounts counts(truth.cols());
  for (Index row = 0; row < truth.rows(); ++row) {
    counts.add(truth.on(row), predicted.on(row));
  }
  return counts.measures();
}

}  // namespace hashcrbm
