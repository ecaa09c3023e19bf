#include <algorithm>
#include <cmath>
#include <fstream>
#include <hashcrbm/evaluation/evaluate.hpp>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/synthetic.hpp"

namespace measures_test {

using namespace hashcrbm;

/// What scikit_learn_case.py recorded.
struct RecordedCase {
  nlohmann::json json =
      nlohmann::json::parse(std::ifstream(HASHCRBM_TESTS_DIR "/evaluation/scikit_learn_case.json"));
  Labels truth = matrix("truth");
  Matrix<double> p = matrix("probabilities");
  Labels predicted = p.array() > 0.5;

  [[nodiscard]] Matrix<double> matrix(const char* key) const {
    const auto rows = json.at(key).get<std::vector<std::vector<double>>>();
    Matrix<double> values(std::ssize(rows), std::ssize(rows.front()));
    for (Index row = 0; row < values.rows(); ++row) {
      std::ranges::copy(rows[detail::to_size(row)], values.row(row).begin());
    }
    return values;
  }

  [[nodiscard]] auto recorded(const std::string& path) const {
    return WithinAbs(json.at(nlohmann::json::json_pointer('/' + path)).get<double>(), 1e-12);
  }
};

TEST_CASE_METHOD(RecordedCase, "the set measures are scikit-learn's") {
  const SetMeasures measures = set_measures(truth, predicted);
  CHECK_THAT(measures.hamming_loss, recorded("hamming_loss"));
  CHECK_THAT(measures.subset_accuracy, recorded("subset_accuracy"));
  CHECK_THAT(measures.example_f1, recorded("example_f1"));
  CHECK_THAT(measures.micro_f1, recorded("micro_f1"));
  CHECK_THAT(measures.macro_f1, recorded("macro_f1"));
}

TEST_CASE_METHOD(RecordedCase, "the ranking measures are scikit-learn's, ties included") {
  const RankingMeasures measures = ranking_measures(truth, p);
  CHECK_THAT(measures.ranking_loss, recorded("ranking_loss"));
  CHECK_THAT(measures.average_precision, recorded("average_precision"));
  for (const std::size_t k : precision_ranks) {
    CHECK_THAT(measures.precision_at(k), recorded("precision_at/" + std::to_string(k)));
  }
  CHECK(ranking_measures(truth, 8 * p.array() - 100) == measures);
  CHECK(ranking_measures(truth, Eigen::SparseMatrix<double>(p.sparseView())) == measures);
}

TEST_CASE_METHOD(RecordedCase, "log loss and calibration are scikit-learn's") {
  const ProbabilityMeasures measures = probability_measures(truth, p);
  CHECK_THAT(measures.log_loss, recorded("log_loss"));
  CHECK_THAT(measures.calibration_error, recorded("calibration_error"));
}

TEST_CASE_METHOD(RecordedCase,
                 "with weights, the measures and each label's curve are scikit-learn's") {
  truth.set_weights(json.at("weights"));
  const auto weighted = [&](const std::string& key) { return recorded("with_weights/" + key); };
  const SetMeasures sets = set_measures(truth, predicted);
  CHECK_THAT(sets.hamming_loss, weighted("hamming_loss"));
  CHECK_THAT(sets.subset_accuracy, weighted("subset_accuracy"));
  CHECK_THAT(sets.example_f1, weighted("example_f1"));
  CHECK_THAT(sets.micro_f1, weighted("micro_f1"));
  CHECK_THAT(sets.macro_f1, weighted("macro_f1"));
  CHECK_THAT(sets.micro_precision, weighted("micro_precision"));
  CHECK_THAT(sets.micro_recall, weighted("micro_recall"));
  const RankingMeasures ranks = ranking_measures(truth, p);
  CHECK_THAT(ranks.ranking_loss, weighted("ranking_loss"));
  CHECK_THAT(ranks.average_precision, weighted("average_precision"));
  for (std::size_t i = 0; i < precision_ranks.size(); ++i) {
    CHECK_THAT(ranks.ndcg.at(i), weighted("ndcg_at/" + std::to_string(precision_ranks.at(i))));
  }
  CHECK_THAT(probability_measures(truth, p).log_loss, weighted("log_loss"));
  for (int label = 0; const LabelCurve& curve : label_curves(truth, p)) {
    CHECK_THAT(curve.average_precision.value_or(-1), weighted("label_ap/" + std::to_string(label)));
    CHECK_THAT(curve.roc_auc.value_or(-1), weighted("label_auc/" + std::to_string(label++)));
  }
}

TEST_CASE_METHOD(RecordedCase, "a curve's points are what their thresholds give") {
  for (Index label = 0; const LabelCurve& curve : label_curves(truth, p)) {
    REQUIRE(curve.points.back().recall == 1);
    for (const auto [threshold, precision, recall] : curve.points) {
      const SetMeasures at =
          set_measures(truth.to_dense().col(label), p.col(label).array() >= threshold);
      CHECK((precision == at.micro_precision && recall == at.micro_recall));
    }
    ++label;
  }
}

TEST_CASE_METHOD(RecordedCase,
                 "propensity-scored precision is its paper's formula, by brute force") {
  const Matrix<double> on = matrix("truth");
  const Matrix<double> training = on.topRows(9);
  const double c = (std::log(9.0) - 1) * std::pow(1.5 + 1, 0.55);
  const Eigen::ArrayXd inverse =
      1 + c * (-0.55 * (training.colwise().sum().array() + 1.5).log()).exp().transpose();
  const AtRanks measured = ranking_measures(truth, p, propensities_of(training))
                               .propensity_precision.value_or(AtRanks{});
  for (std::size_t i = 0; i < precision_ranks.size(); ++i) {
    const auto total_under = [&](const Matrix<double>& scores) {
      double total = 0;
      for (Index row = 0; row < on.rows(); ++row) {
        std::vector<Id> order = detail::first_ids(7);
        std::ranges::sort(order, {},
                          [&](Id label) { return std::pair(-scores(row, label), label); });
        for (std::size_t rank = 0; rank < precision_ranks.at(i); ++rank) {
          total += on(row, order[rank]) * inverse(order[rank]);
        }
      }
      return total;
    };
    CHECK_THAT(measured.at(i),
               WithinAbs(total_under(p) / total_under(on * inverse.matrix().asDiagonal()), 1e-12));
  }
  CHECK_FALSE(ranking_measures(truth, p).propensity_precision);
}

TEST_CASE("where a row keeps only its highest scores, the others tie for last place") {
  Random random(1);
  Matrix<double> scores = support::random_matrix(30, 40, random);
  const Labels truth = (scores + support::random_matrix(30, 40, random)).array() > 0;
  detail::CurveTally tally(40, 1'000'000);  // It keeps 32 of each row.
  for (Index row = 0; row < scores.rows(); ++row) {
    tally.add<double>(truth, row, detail::row_span(scores, row));
    std::vector<double> sorted(scores.row(row).begin(), scores.row(row).end());
    std::ranges::sort(sorted);
    scores.row(row) = (scores.row(row).array() > sorted[7]).select(scores.row(row), -9);
  }
  for (Id label = 0; const LabelCurve& expected : label_curves(truth, scores)) {
    const LabelCurve curve = tally.of_label(label++);
    CHECK((curve.average_precision == expected.average_precision &&
           curve.roc_auc == expected.roc_auc));
  }
}

TEST_CASE_METHOD(RecordedCase, "each label's measures are scikit-learn's") {
  SetCounts counts(truth.cols());
  detail::ProbabilityTally tally(truth.cols());
  for (Index row = 0; row < truth.rows(); ++row) {
    counts.add(truth.on(row), predicted.on(row));
    tally.add<double>(truth, row, detail::row_span(p, row));
  }
  for (Id label = 0; label < truth.cols(); ++label) {
    const std::string number = std::to_string(label);
    CHECK_THAT(counts.label(label).precision(), recorded("label_precision/" + number));
    CHECK_THAT(counts.label(label).recall(), recorded("label_recall/" + number));
    CHECK_THAT(counts.label(label).f1(), recorded("label_f1/" + number));
    CHECK_THAT(tally.log_loss(label), recorded("label_log_loss/" + number));
  }
}

TEST_CASE_METHOD(RecordedCase, "a label that no row knows is as good as absent") {
  LabelMatrix unknown = LabelMatrix::Zero(p.rows(), p.cols());
  unknown.rightCols(1).setOnes();
  const Labels partial = Labels::partly_known(truth, unknown);
  const Labels rest = truth.to_dense().leftCols(6);
  CHECK(probability_measures(partial, p) == probability_measures(rest, p.leftCols(6)));

  const SetMeasures measures = set_measures(partial, predicted);
  const SetMeasures expected = set_measures(rest, predicted.to_dense().leftCols(6));
  CHECK(measures.hamming_loss == expected.hamming_loss);
  CHECK(measures.micro_f1 == expected.micro_f1);
  CHECK(measures.macro_f1 == expected.macro_f1);
  CHECK(std::isnan(measures.subset_accuracy));
  CHECK(std::isnan(measures.example_f1));
  CHECK(std::isnan(ranking_measures(partial, p).ranking_loss));
}

TEST_CASE_METHOD(RecordedCase, "measures of whole rows leave out those with an unknown label") {
  LabelMatrix unknown = LabelMatrix::Zero(p.rows(), p.cols());
  unknown.bottomLeftCorner(10, 2).setOnes();
  const Labels partial = Labels::partly_known(truth, unknown);
  const Labels complete = truth.to_dense().topRows(14);
  CHECK(ranking_measures(partial, p) == ranking_measures(complete, p.topRows(14)));

  const SetMeasures expected = set_measures(complete, predicted.to_dense().topRows(14));
  CHECK(set_measures(partial, predicted).subset_accuracy == expected.subset_accuracy);
  CHECK(set_measures(partial, predicted).example_f1 == expected.example_f1);
}

TEST_CASE("precision at k divides by k even with fewer labels") {
  const RankingMeasures measures = ranking_measures(LabelMatrix{{0, 1}}, Matrix<float>{{2, 2}});
  CHECK(measures.precision_at(1) == 0);
  CHECK(measures.precision_at(5) == Approx(0.2));
  CHECK_THROWS_WITH(measures.precision_at(2), contains("not at 2"));
}

TEST_CASE("the measures refuse what they cannot score") {
  const LabelMatrix Y{{1, 0}};
  const Labels unknown = Labels::partly_known(Y, LabelMatrix{{1, 1}});
  const Matrix<double> nan{{0.5, std::numeric_limits<double>::quiet_NaN()}};
  CHECK_THROWS_WITH(ranking_measures(Y, nan), contains("not a number"));
  CHECK_THROWS_WITH(ranking_measures(Y, Y.transpose()), contains("2 by 1"));
  CHECK_THROWS_WITH(ranking_measures(Labels(2), Y.topRows(0)), contains("no rows"));
  CHECK_THROWS_WITH(probability_measures(Y, nan), contains("row 0, label 1"));
  CHECK_THROWS_WITH(probability_measures(Y, 2 * Y), contains("from 0 to 1"));
  CHECK_THROWS_WITH(probability_measures(unknown, Y), contains("every label is unknown"));
  CHECK_THROWS_WITH(set_measures(unknown, Y), contains("every label is unknown"));
  CHECK_THROWS_WITH(set_measures(Y, unknown), contains("cannot be unknown"));
}

TEST_CASE("a fixed-point sum carries past its low word") {
  detail::FixedPointSum sum;
  for (int i = 0; i < 1000; ++i) {
    sum += 36.25;
  }
  CHECK(sum.value() == 36250);
}

}  // namespace measures_test
