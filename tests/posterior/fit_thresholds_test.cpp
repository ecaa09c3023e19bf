#include <algorithm>
#include <cmath>
#include <cstdint>
#include <hashcrbm/posterior/decisions/fit_thresholds.hpp>
#include <optional>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/synthetic.hpp"

namespace fit_thresholds_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;
/// One label whose probabilities are right, and mostly low.
struct Calibrated {
  Labels Y{1};
  std::vector<double> p;
  FitReport report;

  explicit Calibrated(Id rows) {
    Random random(rows);
    for (Id row = 0; row < rows; ++row) {
      p.push_back(std::pow(random.uniform(), 4));
      Y.push_back(std::vector<Id>(random.uniform() < p.back() ? 1 : 0));
    }
  }

  OperatingPoints fit(std::optional<double> precision) {
    ThresholdFit thresholds;
    for (Id row = 0; row < p.size(); ++row) {
      thresholds.add(Y, row, 0, p[row]);
    }
    return std::move(thresholds).run(1, precision, report);
  }

  /// Precision and recall, by counting.
  [[nodiscard]] std::pair<double, double> at(float threshold) const {
    double on = 0;
    double predicted = 0;
    double hits = 0;
    for (Id row = 0; row < p.size(); ++row) {
      const double is_on = Y.on(row).empty() ? 0 : 1;
      const double is_predicted = static_cast<float>(p[row]) >= threshold ? 1 : 0;
      on += is_on;
      predicted += is_predicted;
      hits += is_on * is_predicted;
    }
    return {hits / predicted, hits / on};
  }
};

TEST_CASE("the threshold for F1 is as good as the best of a hundred") {
  Calibrated rows(10'000);
  const auto f1 = [&](float threshold) {
    const auto [precision, recall] = rows.at(threshold);
    return 2 * precision * recall / (precision + recall);
  };
  double best = 0;
  for (int i = 1; i < 100; ++i) {
    best = std::max(best, f1(static_cast<float>(i) / 100));
  }
  CHECK(f1(rows.fit({}).macro_f1.at(0)) > best - 0.004);
  CHECK(f1(0.5F) < best - 0.01);
}

TEST_CASE("the threshold for a precision beats it by a standard error") {
  Calibrated rows(10'000);
  const double target = GENERATE(0.7, 0.9);
  const float threshold = rows.fit(target).precision.at(0);
  const double precision = rows.at(threshold).first;
  const auto predicted =
      std::ranges::count_if(rows.p, [&](double p) { return p >= double{threshold}; });
  const double standard_error = std::sqrt(target * (1 - target) / static_cast<double>(predicted));
  CHECK_THAT((precision - target) / standard_error, WithinAbs(1, 0.3));
}

TEST_CASE("the report counts each fifth of the rows under the threshold that the others give") {
  Calibrated rows(10'000);
  const double target = GENERATE(0.7, 0.9);
  rows.fit(target);
  double on = 0;
  double hits = 0;
  std::uint64_t predicted = 0;
  for (Id part = 0; part < 5; ++part) {
    ThresholdFit others;
    for (Id row = 0; row < rows.p.size(); ++row) {
      if (row % 5 != part) {
        others.add(rows.Y, row, 0, rows.p[row]);
      }
    }
    FitReport unused;
    const float threshold = std::move(others).run(1, target, unused).precision.at(0);
    for (Id row = part; row < rows.p.size(); row += 5) {
      const bool is_on = !rows.Y.on(row).empty();
      const bool is_predicted = static_cast<float>(rows.p[row]) >= threshold;
      on += is_on ? 1 : 0;
      hits += is_on && is_predicted ? 1 : 0;
      predicted += is_predicted ? 1 : 0;
    }
  }
  CHECK(rows.report.held_out_predictions == predicted);
  CHECK_THAT(rows.report.held_out_precision.value(),
             WithinAbs(hits / static_cast<double>(predicted), 1e-9));
  CHECK_THAT(rows.report.held_out_recall.value(), WithinAbs(hits / on, 1e-9));
}

/// The report on rows of these weights, whose `labels` are all on and all predicted.
FitReport all_right(std::vector<double> weights, Id labels, double target) {
  Labels Y(labels);
  for (std::size_t row = 0; row < weights.size(); ++row) {
    Y.push_back(first_ids(labels));
  }
  Y.set_weights(std::move(weights));
  ThresholdFit thresholds;
  for (Id row = 0; row < to_size(Y.rows()); ++row) {
    for (const Id label : Y.on(row)) {
      thresholds.add(Y, row, label, 1);
    }
  }
  FitReport report;
  std::move(thresholds).run(labels, target, report);
  return report;
}

TEST_CASE("no precision is reported from a handful of rows") {
  const auto equal = [](std::size_t rows) { return std::vector<double>(rows, 1); };
  CHECK_FALSE(all_right(equal(12), 1, 0.5).held_out_precision);
  CHECK_FALSE(all_right(equal(12), 50, 0.9).held_out_precision);
  CHECK_FALSE(all_right(equal(100), 1, 0.99).held_out_precision);
  CHECK(all_right(equal(100), 1, 0.9).held_out_precision == 1);
  std::vector<double> weights = equal(100);
  std::fill_n(weights.begin(), 3, 1000);
  CHECK_FALSE(all_right(weights, 1, 0.9).held_out_precision);

  CHECK(all_right(weights, 1, 0.9).held_out_predictions == 3U);
  CHECK(all_right(equal(12), 50, 0.9).held_out_predictions == 600U);
  CHECK_FALSE(all_right(equal(12), 50, 0.9).precision_lower_bound);
  // Without a miss, Wilson's bound is n / (n + z²).
  CHECK_THAT(all_right(equal(96), 7, 0.9).precision_lower_bound.value(), WithinAbs(0.96, 1e-9));
}

TEST_CASE("over many fits of few rows, the reported precision is unbiased and its bound holds") {
  constexpr Id labels = 10;
  constexpr int fits = 400;
  double excess = 0;
  int below_bound = 0;
  for (int seed = 0; seed < fits; ++seed) {
    Random random(to_size(seed));
    Labels Y(labels);
    ThresholdFit thresholds;
    for (Id row = 0; row < 100; ++row) {
      std::vector<double> p;
      std::vector<Id> on;
      for (Id label = 0; label < labels; ++label) {
        p.push_back(random.uniform());
        if (random.uniform() < p.back()) {
          on.push_back(label);
        }
      }
      Y.push_back(on);
      for (Id label = 0; label < labels; ++label) {
        thresholds.add(Y, row, label, p[label]);
      }
    }
    FitReport report;
    const OperatingPoints points = std::move(thresholds).run(labels, 0.8, report);
    // A uniform probability passes t at the rate 1 − t, and is then right at the rate (1 + t) / 2.
    double predicted = 0;
    double hits = 0;
    for (const double t : points.precision) {
      predicted += 1 - t;
      hits += (1 - t) * (1 + t) / 2;
    }
    excess += report.held_out_precision.value() - hits / predicted;
    below_bound += hits / predicted < report.precision_lower_bound.value() ? 1 : 0;
  }
  CHECK(std::abs(excess / fits) < 0.007);
  CHECK(below_bound <= fits / 20);
}

TEST_CASE("where the rows are too few to show a precision, the probabilities must promise more") {
  CHECK_THAT(Calibrated(8).fit(0.9).precision.at(0), WithinAbs(0.95, 1e-6));
}

}  // namespace fit_thresholds_test
