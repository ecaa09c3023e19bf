#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <hashcrbm/evaluation/tally.hpp>
#include <hashcrbm/evaluation/truth.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm {

/// The precision and recall of predicting every label that scores at least `threshold`.
struct CurvePoint {
  double threshold = 0;
  double precision = 0;
  double recall = 0;

  bool operator==(const CurvePoint&) const = default;
};

/// How well one label's scores put the rows that have it first, as scikit-learn measures it.
struct LabelCurve {
  std::optional<double> average_precision;  ///< Empty if no row has the label.
  std::optional<double> roc_auc;            ///< Empty unless some rows have it and some have not.
  std::vector<CurvePoint> points;           ///< One for each fiftieth of recall, at most.

  bool operator==(const LabelCurve&) const = default;
};

namespace detail {

/// Keeps each label's scores. Beyond `max_scores`, a row keeps only its highest, and the others tie
/// for last place.
class CurveTally {
 public:
  static constexpr std::size_t max_scores = std::size_t{1} << 23U;

  CurveTally(Index label_count, Index rows)
      : labels_(to_size(label_count)),
        kept_in_row_(std::max<std::size_t>(32, max_scores / to_size(std::max<Index>(rows, 1024)))) {
  }

  template <Real Scalar>
  void add(const Labels& truth, Index row, std::span<const Scalar> scores) {
    const double weight = truth.weight(row);
    const double cut = kept_in_row_ < scores.size() ? highest_dropped(scores) : -HUGE_VAL;
    rows_ += weight;
    for (const Id label : truth.on(row)) {
      labels_[label].on += weight;
    }
    for (const Id label : truth.unknown(row)) {
      labels_[label].unknown += weight;
    }
    unseen_ += weight * static_cast<double>(truth.unseen(row).size());
    for (Id label = 0; label < scores.size() && weight > 0; ++label) {
      if (const auto score = static_cast<double>(scores[label]);
          score > cut && !has_id(truth.unknown(row), label)) {
        labels_[label].cases.emplace_back(-score, has_id(truth.on(row), label) ? weight : -weight);
      }
    }
  }

  [[nodiscard]] LabelCurve of_label(Id id) const {
    const Label& label = labels_[id];
    return curve_of(label.cases, label.on.value(), rows_.value() - label.unknown.value());
  }

  [[nodiscard]] std::vector<CurvePoint> of_all_labels() const {
    Cases cases;
    double on = unseen_.value();
    double known = on;
    for (const Label& label : labels_) {
      cases.insert(cases.end(), label.cases.begin(), label.cases.end());
      on += label.on.value();
      known += rows_.value() - label.unknown.value();
    }
    return curve_of(std::move(cases), on, known).points;
  }

 private:
  /// The negative of a score, and a row's weight, which is negative if the label is off.
  using Cases = std::vector<std::pair<double, double>>;

  struct Label {
    Cases cases;
    FixedPointSum on;
    FixedPointSum unknown;
  };

  template <Real Scalar>
  double highest_dropped(std::span<const Scalar> scores) {
    // A heap of the highest so far, which most scores are too low to enter.
    highest_.assign(kept_in_row_ + 1, -HUGE_VAL);
    for (const Scalar score : scores) {
      if (static_cast<double>(score) > highest_.front()) {
        std::pop_heap(highest_.begin(), highest_.end(), std::greater{});
        highest_.back() = static_cast<double>(score);
        std::push_heap(highest_.begin(), highest_.end(), std::greater{});
      }
    }
    return highest_.front();
  }

  /// `on` and `known` are the weights of all the rows, with those that have no case.
  static LabelCurve curve_of(Cases cases, double on, double known) {
    constexpr double recall_step = 0.02;
    LabelCurve curve;
    if (on <= 0) {
      return curve;
    }
    std::sort(cases.begin(), cases.end());
    double hits = 0;
    double misses = 0;
    double precisions = 0;
    double pairs = 0;  // In which the row that has the label is first. A tie counts half.
    const auto add_tie = [&](double more_hits, double more_misses) {
      pairs += more_misses * (hits + more_hits / 2);
      hits += more_hits;
      misses += more_misses;
      precisions += more_hits > 0 ? more_hits * hits / (hits + misses) : 0;
    };
    for (std::size_t first = 0, end = 0; first < cases.size(); first = end) {
      std::array<double, 2> tie{};
      for (; end < cases.size() && cases[end].first == cases[first].first; ++end) {
        tie[cases[end].second > 0 ? 0 : 1] += std::abs(cases[end].second);
      }
      const double step_before = std::ceil(hits / on / recall_step);
      add_tie(tie[0], tie[1]);
      if (std::ceil(hits / on / recall_step) > step_before) {
        curve.points.push_back({-cases[first].first, hits / (hits + misses), hits / on});
      }
    }
    add_tie(on - hits, known - on - misses);
    curve.average_precision = precisions / on;
    if (known > on) {
      curve.roc_auc = pairs / (on * (known - on));
    }
    return curve;
  }

  std::vector<Label> labels_;
  std::size_t kept_in_row_;
  FixedPointSum rows_;
  FixedPointSum unseen_;
  std::vector<double> highest_;
};

}  // namespace detail

/// The curve of each label under `scores(row, label)`, which may be any numbers.
template <InputMatrix M>
std::vector<LabelCurve> label_curves(const Labels& truth, const M& scores) {
  detail::CurveTally tally(truth.cols(), truth.rows());
  detail::for_each_predicted_row("label_curves", truth, scores,
                                 [&](Index row, std::span<const double> values) {
                                   detail::require_scores("label_curves", row, values);
                                   tally.add(truth, row, values);
                                 });
  std::vector<LabelCurve> curves(detail::to_size(truth.cols()));
  for (Id label = 0; label < curves.size(); ++label) {
    curves[label] = tally.of_label(label);
  }
  return curves;
}

}  // namespace hashcrbm
