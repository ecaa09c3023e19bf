#pragma once

#include <algorithm>
#include <cstdint>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/evaluation/tally.hpp>
#include <hashcrbm/evaluation/truth.hpp>
#include <optional>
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
  double micro_precision = 0;  ///< The share of all predicted labels that are on, or 0.
  double micro_recall = 0;     ///< The share of all labels that are on that were predicted.

  bool operator==(const SetMeasures&) const = default;
};

/// The total weights of the rows that `LabelCounts` counts. A ratio of 0 to 0 counts as 0.
struct LabelWeights {
  double known = 0;
  double on = 0;
  double predicted = 0;
  double hits = 0;

  [[nodiscard]] double precision() const { return hits > 0 ? hits / predicted : 0; }
  [[nodiscard]] double recall() const { return hits > 0 ? hits / on : 0; }
  [[nodiscard]] double f1() const { return hits > 0 ? 2 * hits / (on + predicted) : 0; }

  bool operator==(const LabelWeights&) const = default;
};

/// The decisions on one label, in the rows that know it. Its ratios are those of the rows' weights.
struct LabelCounts {
  std::uint64_t known = 0;
  std::uint64_t on = 0;
  std::uint64_t predicted = 0;
  std::uint64_t hits = 0;                              ///< Both on and predicted.
  std::optional<LabelWeights> weights = std::nullopt;  ///< Unless every row weighs 1.

  [[nodiscard]] LabelWeights weighed() const {
    return weights.value_or(LabelWeights{static_cast<double>(known), static_cast<double>(on),
                                         static_cast<double>(predicted),
                                         static_cast<double>(hits)});
  }

  [[nodiscard]] std::uint64_t errors() const { return on + predicted - 2 * hits; }
  [[nodiscard]] double precision() const { return weighed().precision(); }
  [[nodiscard]] double recall() const { return weighed().recall(); }
  [[nodiscard]] double f1() const { return weighed().f1(); }

  bool operator==(const LabelCounts&) const = default;
};

/// Gathers `SetMeasures` a row at a time. The order of the rows cannot change a bit of the result.
class SetCounts {
 public:
  explicit SetCounts(Index label_count)
      : columns_(detail::to_size(label_count)), labels_(columns_) {}

  /// Each is the ascending numbers of some labels: those that are on, predicted, unknown, and
  /// `Labels::unseen`.
  void add(Ids truth, Ids predicted, Ids unknown = {}, Ids unseen = {}, double weight = 1) {
    for (const Ids labels : {truth, predicted, unknown}) {
      for (const Id label : labels) {
        detail::require(label < columns_, "a row's labels must be below ", columns_);
      }
    }
    detail::require_within("a weight", weight, 0, max_weight);
    if (weight > 0) {
      count(truth, predicted, unknown, unseen, weight);
    }
  }

  [[nodiscard]] LabelCounts label(Id label) const {
    const auto& [unknown, on, predicted, hits] = labels_.at(label);
    LabelCounts counts{rows_.count - unknown.count, on.count, predicted.count, hits.count};
    if (is_weighted_) {
      counts.weights = {rows_.weight.value() - unknown.weight.value(), on.weight.value(),
                        predicted.weight.value(), hits.weight.value()};
    }
    return counts;
  }

  [[nodiscard]] SetMeasures measures() const {
    detail::require(rows_.count > 0 && !labels_.empty(),
                    "there are no rows or no labels to evaluate");
    LabelWeights all;
    double label_f1 = 0;
    std::uint64_t known_labels = 0;
    for (Id i = 0; i < labels_.size(); ++i) {
      const LabelCounts counts = label(i);
      const LabelWeights own = counts.weighed();
      all = {all.known + own.known, all.on + own.on, all.predicted + own.predicted,
             all.hits + own.hits};
      label_f1 += own.f1();
      known_labels += counts.known > 0 ? 1 : 0;
    }
    detail::require(known_labels > 0, "there is nothing to evaluate: every label is unknown");
    return {.hamming_loss = (all.on + all.predicted - 2 * all.hits) / all.known,
            .subset_accuracy = is_exact_.value(),
            .example_f1 = row_f1_.value(),
            .micro_f1 = all.f1(),
            .macro_f1 = detail::share_of(label_f1, known_labels),
            .micro_precision = all.precision(),
            .micro_recall = all.recall()};
  }

 private:
  struct Rows {
    std::uint64_t count = 0;
    detail::FixedPointSum weight;

    void add(double row_weight) {
      ++count;
      weight += row_weight;
    }
  };

  /// It counts the unknown rows, not the known ones, so that a row costs only the labels it names.
  struct Tally {
    Rows unknown;
    Rows on;
    Rows predicted;
    Rows hits;
  };

  void count(Ids truth, Ids predicted, Ids unknown, Ids unseen, double weight) {
    for (const Id label : truth) {
      labels_[label].on.add(weight);
    }
    for (const Id label : unseen) {
      labels_.resize(std::max(labels_.size(), columns_ + label + 1));
      labels_[columns_ + label].on.add(weight);
    }
    for (const Id label : unknown) {
      labels_[label].unknown.add(weight);
    }
    std::size_t hits = 0;
    for (const Id label : predicted) {
      if (!detail::has_id(unknown, label)) {
        labels_[label].predicted.add(weight);
      }
      if (detail::has_id(truth, label)) {
        labels_[label].hits.add(weight);
        ++hits;
      }
    }
    rows_.add(weight);
    is_weighted_ = is_weighted_ || weight != 1;
    if (unknown.empty()) {
      const std::size_t size = truth.size() + unseen.size() + predicted.size();
      row_f1_.add(size > 0 ? detail::share_of(2 * hits, size) : 1, weight);
      is_exact_.add(size == 2 * hits ? 1 : 0, weight);
    }
  }

  std::size_t columns_;
  std::vector<Tally> labels_;  // Then the unseen ones.
  Rows rows_;
  bool is_weighted_ = false;
  detail::Mean row_f1_;
  detail::Mean is_exact_;
};

/// The measures of predictions that are already made. Both are any Eigen matrices of 0 and 1.
inline SetMeasures set_measures(const Labels& truth, const Labels& predicted) {
  detail::require_same_shape("set_measures", truth, predicted.rows(), predicted.cols());
  detail::require(predicted.unknown_count() == 0, "set_measures: a prediction cannot be unknown");
  SetCounts counts(truth.cols());
  for (Index row = 0; row < truth.rows(); ++row) {
    counts.add(truth.on(row), predicted.on(row), truth.unknown(row), truth.unseen(row),
               truth.weight(row));
  }
  return counts.measures();
}

}  // namespace hashcrbm
