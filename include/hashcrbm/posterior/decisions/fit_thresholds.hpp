#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/fitting/fit_report.hpp>
#include <hashcrbm/posterior/decisions/decision_rule.hpp>
#include <hashcrbm/posterior/decisions/precision_tally.hpp>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// Chooses the `OperatingPoints` from the label probabilities of held-out rows. A rare label's rows
/// say little, so its threshold is shrunk towards what suits the labels together.
class ThresholdFit {
 public:
  /// Every label that is on must be added.
  void add(const Labels& Y, Id row, Id label, double p) {
    const bool on = has_id(Y.on(row), label);
    if (on || (p >= lowest_threshold && !has_id(Y.unknown(row), label))) {
      cases_.push_back({row, label, static_cast<float>(p), static_cast<float>(Y.weight(row)), on});
    }
  }

  void operator+=(const ThresholdFit& other) {
    cases_.insert(cases_.end(), other.cases_.begin(), other.cases_.end());
  }

  /// Also tells `report` what to expect of the point for `precision`.
  OperatingPoints run(std::size_t labels, std::optional<double> precision, FitReport& report) && {
    // Among ties the misses come first, so that no threshold is chosen on part of one.
    std::sort(cases_.begin(), cases_.end(), [](const Case& a, const Case& b) {
      return a.p != b.p ? a.p > b.p : a.on != b.on ? b.on : a.weight < b.weight;
    });
    weigh_labels(labels);
    OperatingPoints points{.macro_f1 = for_macro_f1(), .precision = {}};
    if (precision) {
      points.precision = for_precision(*precision);
      cross_validate(*precision)
          .write(*precision, std::accumulate(on_.begin(), on_.end(), 0.0), report);
    }
    return points;
  }

  static void fields(auto& self, Archive auto& archive) { archive(self.cases_); }

 private:
  struct Case {
    Id row = 0;
    Id label = 0;
    float p = 0;
    float weight = 0;
    bool on = false;

    static void fields(auto& self, Archive auto& archive) {
      archive(self.row, self.label, self.p, self.weight, self.on);
    }
  };

  struct Counts {
    double predicted = 0;
    double hits = 0;

    void add(const Case& held, double weight) {
      predicted += weight;
      hits += held.on ? weight : 0;
    }
  };

  /// A label's own rows count as much as all the other labels' once this many are on.
  static constexpr double rows_for_own_threshold = 10;
  /// The rows are cut into this many parts to measure the precision. Each costs a pass over them.
  static constexpr Id parts = 5;

  void weigh_labels(std::size_t labels) {
    on_.assign(labels, 0);
    for (const Case& held : cases_) {
      on_[held.label] += held.on ? double{held.weight} : 0;
    }
  }

  [[nodiscard]] std::vector<Counts> counts_at(std::span<const float> thresholds) const {
    std::vector<Counts> counts(on_.size());
    for (const Case& held : cases_) {
      counts[held.label].add(held, held.p >= thresholds[held.label] ? held.weight : 0);
    }
    return counts;
  }

  /// How far a label's threshold follows the other labels', from 0 to 1.
  [[nodiscard]] double lean(std::size_t label) const {
    return rows_for_own_threshold / (rows_for_own_threshold + on_[label]);
  }

  /// The mean F1 of the labels that some row has, each by its `lean`, and so mostly of the rare
  /// ones. ½ if there are none.
  [[nodiscard]] double shared_f1(const std::vector<Counts>& counts) const {
    double total = 0;
    double labels = 0;
    for (std::size_t label = 0; label < on_.size(); ++label) {
      if (on_[label] > 0) {
        total += lean(label) * 2 * counts[label].hits / (on_[label] + counts[label].predicted);
        labels += lean(label);
      }
    }
    return labels > 0 ? total / labels : 0.5;
  }

  /// For calibrated probabilities, the best threshold is half the best F1 (Lipton, Elkan and
  /// Naryanaswamy 2014). So each threshold is set to half its label's F1, until that settles.
  [[nodiscard]] std::vector<float> for_macro_f1() const {
    constexpr int rounds = 5;
    constexpr double prior =
        2 * rows_for_own_threshold;  // F1 divides by the true and the predicted.
    std::vector<float> thresholds(on_.size(), 0.25F);
    for (int round = 0; round < rounds; ++round) {
      const std::vector<Counts> counts = counts_at(thresholds);
      const double usual = shared_f1(counts);
      for (std::size_t label = 0; label < on_.size(); ++label) {
        const double f1 = (2 * counts[label].hits + prior * usual) /
                          (on_[label] + counts[label].predicted + prior);
        thresholds[label] = static_cast<float>(std::max(f1 / 2, lowest_threshold));
      }
    }
    return thresholds;
  }

  /// The lowest threshold at which precision beats `target` by a standard error: for each label,
  /// and for all together, where each counts by how much it leans on the others. None is below half
  /// the target, which would only trade hits for more misses. Where the rows are too few to show
  /// the target, the probabilities themselves must promise more.
  [[nodiscard]] std::vector<float> for_precision(double target) const {
    const double highest = (1 + target) / 2;
    std::vector<Counts> counts(on_.size() + 1);
    std::vector<double> squares(counts.size());  // Of the weights: a heavy row is still one row.
    std::vector<double> lowest(counts.size(), highest);  // Last that of all together.
    const auto lower = [&](std::size_t i, const Case& held, double weight) {
      counts[i].add(held, weight);
      squares[i] += weight * double{held.weight};
      const auto [predicted, hits] = counts[i];
      if (hits - target * predicted >= std::sqrt(squares[i] * target * (1 - target))) {
        lowest[i] = std::min(highest, double{held.p});
      }
    };
    for (const Case& held : cases_) {
      if (double{held.p} >= target / 2) {
        lower(held.label, held, held.weight);
        lower(on_.size(), held, double{held.weight} * lean(held.label));
      }
    }
    std::vector<float> thresholds(on_.size());
    for (Id label = 0; label < on_.size(); ++label) {
      thresholds[label] =
          static_cast<float>(lean(label) * lowest.back() + (1 - lean(label)) * lowest[label]);
    }
    return thresholds;
  }

  /// Thresholds stop just short of the misses of the rows that chose them, which flatters those
  /// rows' precision. So each part of the rows is predicted by thresholds that the others chose.
  [[nodiscard]] PrecisionTally cross_validate(double target) const {
    PrecisionTally tally;
    for (Id part = 0; part < parts; ++part) {
      ThresholdFit others = *this;
      std::erase_if(others.cases_, [&](const Case& held) { return held.row % parts == part; });
      others.weigh_labels(on_.size());
      const std::vector<float> thresholds = others.for_precision(target);
      for (const Case& held : cases_) {
        if (held.row % parts == part && held.p >= thresholds[held.label]) {
          tally.add(held.row, held.weight, held.on);
        }
      }
    }
    return tally;
  }

  std::vector<Case> cases_;
  std::vector<double> on_;  // The weight of the rows that have each label.
};

}  // namespace hashcrbm::detail
