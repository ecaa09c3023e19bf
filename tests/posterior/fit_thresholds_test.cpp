#include <algorithm>
#include <cmath>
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

TEST_CASE("the threshold for a precision beats it by a standard error, as the report says") {
  Calibrated rows(10'000);
  const double target = GENERATE(0.7, 0.9);
  const float threshold = rows.fit(target).precision.at(0);
  const auto [precision, recall] = rows.at(threshold);
  const auto predicted =
      std::ranges::count_if(rows.p, [&](double p) { return p >= double{threshold}; });
  const double standard_error = std::sqrt(target * (1 - target) / static_cast<double>(predicted));
  CHECK_THAT((precision - target) / standard_error, WithinAbs(1, 0.3));
  CHECK_THAT(rows.report.held_out_precision.value(), WithinAbs(precision, 1e-9));
  CHECK_THAT(rows.report.held_out_recall.value(), WithinAbs(recall, 1e-9));
}

TEST_CASE("where the rows are too few to show a precision, the probabilities must promise more") {
  CHECK_THAT(Calibrated(8).fit(0.9).precision.at(0), WithinAbs(0.95, 1e-6));
}

}  // namespace fit_thresholds_test
