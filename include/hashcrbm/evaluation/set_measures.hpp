#pragma once

#include <algorithm>
#include <cstdint>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/evaluation/tally.hpp>
#include <hashcrbm/evaluation/truth.hpp>
#include <vector>

namespace hashcrbm {

/// How well predicted label sets match the true ones. Each is a fraction from 0 to 1.
///
/// Unknown labels are left out. The two measures of whole rows leave out every row that has one,
/// and are NaN if no row is left.
struct SetMeasures {
  double hamming_loss = 0;     ///< The share of all labels of all rows that are wrong.
  double subset_accuracy = 0;  ///< The share of rows with no label wrong.
  double example_f1 = 0;       ///< The mean of each row's F1. Two empty sets count as 1.
  double micro_f1 = 0;         ///< The F1 of all labels of all rows. 0 if none is ever on.
  double macro_f1 = 0;         ///< The mean of each label's F1. One that is never on counts as 0.

  bool operator==(const SetMeasures&) const = default;
};

/// The decisions on one label, in the rows that know it. A ratio of 0 to 0 counts as 0.
struct LabelCounts {
  std::uint64_t known = 0;
  std::uint64_t on = 0;
  std::uint64_t predicted = 0;
  std::uint64_t hits = 0;  ///< Both on and predicted.

  [[nodiscard]] std::uint64_t errors() const { return on + predicted - 2 * hits; }
  [[nodiscard]] double precision() const { return hits_in(predicted); }
  [[nodiscard]] double recall() const { return hits_in(on); }
  [[nodiscard]] double f1() const { return 2 * hits_in(on + predicted); }

  bool operator==(const LabelCounts&) const = default;

 private:
  [[nodiscard]] double hits_in(std::uint64_t whole) const {
    return hits > 0 ? detail::share_of(hits, whole) : 0;
  }
};

/// Gathers `SetMeasures` a row at a time. The order of the rows cannot change a bit of the result.
class SetCounts {
 public:
  explicit SetCounts(Index label_count)
      : columns_(detail::to_size(label_count)), labels_(columns_) {}

  /// Each is the ascending numbers of some labels: those that are on, predicted, unknown, and
  /// `Labels::unseen`.
  void add(Ids truth, Ids predicted, Ids unknown = {}, Ids unseen = {}) {
    for (const Ids labels : {truth, predicted, unknown}) {
      for (const Id label : labels) {
        detail::require(label < columns_, "a row's labels must be below ", columns_);
      }
    }
    std::size_t hits = 0;
    for (const Id label : truth) {
      ++labels_[label].on;
    }
    for (const Id label : unseen) {
      labels_.resize(std::max(labels_.size(), columns_ + label + 1));
      ++labels_[columns_ + label].on;
    }
    for (const Id label : unknown) {
      ++labels_[label].unknown;
    }
    for (const Id label : predicted) {
      labels_[label].predicted += detail::has_id(unknown, label) ? 0U : 1U;
      if (detail::has_id(truth, label)) {
        ++labels_[label].hits;
        ++hits;
      }
    }
    ++rows_;
    if (unknown.empty()) {
      const std::size_t size = truth.size() + unseen.size() + predicted.size();
      row_f1_ += size > 0 ? detail::share_of(2 * hits, size) : 1;
      exact_rows_ += size == 2 * hits ? 1 : 0;
      ++complete_rows_;
    }
  }

  [[nodiscard]] LabelCounts label(Id label) const {
    const Tally& tally = labels_.at(label);
    return {.known = rows_ - tally.unknown,
            .on = tally.on,
            .predicted = tally.predicted,
            .hits = tally.hits};
  }

  [[nodiscard]] SetMeasures measures() const {
    detail::require(rows_ > 0 && !labels_.empty(), "there are no rows or no labels to evaluate");
    LabelCounts all;
    double label_f1 = 0;
    std::uint64_t known_labels = 0;
    for (Id i = 0; i < labels_.size(); ++i) {
      const LabelCounts counts = label(i);
      all.known += counts.known;
      all.on += counts.on;
      all.predicted += counts.predicted;
      all.hits += counts.hits;
      label_f1 += counts.f1();
      known_labels += counts.known > 0 ? 1 : 0;
    }
    detail::require(all.known > 0, "there is nothing to evaluate: every label is unknown");
    return {.hamming_loss = detail::share_of(all.errors(), all.known),
            .subset_accuracy = detail::share_of(exact_rows_, complete_rows_),
            .example_f1 = detail::mean_of(row_f1_.value(), complete_rows_),
            .micro_f1 = all.f1(),
            .macro_f1 = detail::mean_of(label_f1, known_labels)};
  }

 private:
  /// It counts the unknown rows, not the known ones, so that a row costs only the labels it names.
  struct Tally {
    std::uint64_t unknown = 0;
    std::uint64_t on = 0;
    std::uint64_t predicted = 0;
    std::uint64_t hits = 0;
  };

  std::size_t columns_;
  std::vector<Tally> labels_;  // Then the unseen ones.
  detail::FixedPointSum row_f1_;
  std::uint64_t rows_ = 0;
  std::uint64_t complete_rows_ = 0;
  std::uint64_t exact_rows_ = 0;
};

/// The measures of predictions that are already made. Both are any Eigen matrices of 0 and 1.
inline SetMeasures set_measures(const Labels& truth, const Labels& predicted) {
  detail::require_same_shape("set_measures", truth, predicted.rows(), predicted.cols());
  detail::require(predicted.unknown_count() == 0, "set_measures: a prediction cannot be unknown");
  SetCounts counts(truth.cols());
  for (Index row = 0; row < truth.rows(); ++row) {
    counts.add(truth.on(row), predicted.on(row), truth.unknown(row), truth.unseen(row));
  }
  return counts.measures();
}

}  // namespace hashcrbm
