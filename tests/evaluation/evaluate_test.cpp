#include <cmath>
#include <hashcrbm/core/thread_pool.hpp>
#include <hashcrbm/evaluation/evaluate.hpp>
#include <random>
#include <vector>

#include "support/catch.hpp"

namespace evaluate_test {

using namespace hashcrbm;

/// Gives every row the candidates 110, 101 and 011, with the probabilities in its features.
struct ThreeSetModel {
  int threads = 1;
  Smoothing smoothing = {};

  [[nodiscard]] Index label_count() const { return 3; }

  void for_each_posterior(const Features<double>& X, auto visit) const {
    LabelSets sets;
    for (const std::vector<Id>& set : {std::vector<Id>{0, 1}, {0, 2}, {1, 2}}) {
      sets.push_back(set);
    }
    detail::ThreadPool(threads).for_ranges(X.rows(), 7, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        visit(row, Posterior<double>{&sets, X.row(row).columns, X.row(row).values, &smoothing});
      }
    });
  }
};

struct LabelsOnlyModel {
  [[nodiscard]] Index label_count() const { return 3; }
};

static_assert(PosteriorModel<ThreeSetModel>);
static_assert(!PosteriorModel<LabelsOnlyModel>);

LabelMatrix random_labels(Index rows, Index labels, unsigned seed) {
  std::mt19937 random(seed);
  return LabelMatrix::NullaryExpr(rows, labels, [&] { return random() % 3 == 0 ? 1 : 0; });
}

TEST_CASE("the set measures of a small case are those worked out on paper") {
  const LabelMatrix truth{{1, 1, 0, 0}, {0, 0, 0, 0}, {1, 0, 0, 0}, {0, 1, 1, 0}};
  const LabelMatrix predicted{{1, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 1, 0}, {0, 1, 1, 0}};
  const SetMeasures measures = set_measures(truth, predicted);
  CHECK(measures.hamming_loss == Approx(3.0 / 16));
  CHECK(measures.subset_accuracy == Approx(2.0 / 4));
  CHECK(measures.example_f1 == Approx((2.0 / 3 + 1 + 0 + 1) / 4));
  CHECK(measures.micro_f1 == Approx(6.0 / 9));
  CHECK(measures.macro_f1 == Approx((2.0 / 3 + 2.0 / 3 + 2.0 / 3 + 0) / 4));
}

TEST_CASE("the set measures match their definitions on dense matrices") {
  const LabelMatrix truth = random_labels(300, 5, 1);
  const LabelMatrix predicted = random_labels(300, 5, 2);
  const Eigen::ArrayXXd both = truth.cwiseProduct(predicted).cast<double>();
  const Eigen::ArrayXXd sizes = (truth + predicted).cast<double>();
  const Eigen::ArrayXXd wrong = sizes - 2 * both;
  const Eigen::ArrayXd row_sizes = sizes.rowwise().sum();
  const Eigen::ArrayXd row_f1 = (row_sizes == 0).select(1, 2 * both.rowwise().sum() / row_sizes);

  const SetMeasures measures = set_measures(truth, predicted);
  CHECK(measures.hamming_loss == Approx(wrong.mean()));
  CHECK(measures.subset_accuracy == Approx((wrong.rowwise().sum() == 0).cast<double>().mean()));
  CHECK(measures.example_f1 == Approx(row_f1.mean()));
  CHECK(measures.micro_f1 == Approx(2 * both.sum() / sizes.sum()));
  CHECK(measures.macro_f1 == Approx((2 * both.colwise().sum() / sizes.colwise().sum()).mean()));
}

TEST_CASE("an evaluation scores each decision, and the candidates") {
  const Matrix<double> p{{0.4, 0.3, 0.3}, {0.0, 0.1, 0.9}};
  const Features<double> X = Eigen::SparseMatrix<double>(p.sparseView());
  const Evaluation evaluation = evaluate(ThreeSetModel{}, X, LabelMatrix{{1, 1, 1}, {0, 1, 1}});
  CHECK(evaluation.rows == 2);
  CHECK(evaluation.candidate_recall == 0.5);
  CHECK(evaluation.mean_candidates == 2.5);
  CHECK(evaluation[Decision::marginal].subset_accuracy == 1);
  CHECK(evaluation[Decision::joint].subset_accuracy == 0.5);
  CHECK(evaluation[Decision::f1].example_f1 == 1);
}

TEST_CASE("an evaluation scores the smoothed probabilities, and each label") {
  const ThreeSetModel model{.smoothing = {.strength = 0.1, .frequencies = {0.5, 0.5, 0.5}}};
  const Matrix<double> X{{1, 0, 0}, {0, 0.25, 0.75}};
  const Matrix<double> p{{0.95, 0.95, 0.05}, {0.275, 0.725, 0.95}};
  const LabelMatrix Y{{1, 0, 1}, {0, 1, 1}};
  const Evaluation evaluation = evaluate(model, X, Y);
  CHECK(evaluation.ranking == ranking_measures(Y, p));
  const ProbabilityMeasures expected = probability_measures(Y, p);
  CHECK(evaluation.probabilities.log_loss == Approx(expected.log_loss));
  CHECK(evaluation.probabilities.calibration_error == Approx(expected.calibration_error));
  REQUIRE(evaluation.per_label.size() == 3);
  CHECK(evaluation.per_label[2].counts ==
        LabelCounts{.known = 2, .on = 2, .predicted = 1, .hits = 1});
  CHECK(evaluation.per_label[2].log_loss == Approx(-std::log(0.05 * 0.95) / 2));
}

TEST_CASE("an evaluation counts known labels singly, and only complete rows as wholes") {
  const Matrix<double> X{{0.8, 0.1, 0.1}, {0.8, 0.1, 0.1}};
  const LabelMatrix Y{{1, 1, 0}, {0, 0, 0}};
  const Evaluation evaluation =
      evaluate(ThreeSetModel{}, X, Labels::partly_known(Y, LabelMatrix{{0, 0, 0}, {1, 0, 0}}));
  CHECK(evaluation.rows == 2);
  CHECK(evaluation.complete_rows == 1);
  CHECK(evaluation.candidate_recall == 1);
  CHECK(evaluation.ranking.precision_at(1) == 1);
  CHECK(evaluation[Decision::joint].subset_accuracy == 1);
  CHECK(evaluation[Decision::joint].hamming_loss == Approx(1.0 / 5));
  CHECK(evaluation.per_label[0].counts ==
        LabelCounts{.known = 1, .on = 1, .predicted = 1, .hits = 1});
}

TEST_CASE("an evaluation does not depend on the threads or on the order of the rows") {
  Matrix<double> X = random_labels(1000, 3, 3).cast<double>().array() + 0.1;
  X.array().colwise() /= X.rowwise().sum().eval().array();
  const LabelMatrix Y = random_labels(1000, 3, 4);
  const Evaluation serial = evaluate(ThreeSetModel{.threads = 1}, X, Y);
  CHECK(evaluate(ThreeSetModel{.threads = 4}, X, Y) == serial);

  Evaluator in_parts(3);
  in_parts.add(ThreeSetModel{}, X.bottomRows(700), Y.bottomRows(700));
  in_parts.add(ThreeSetModel{}, X.topRows(300), Y.topRows(300));
  CHECK(in_parts.result() == serial);
}

TEST_CASE("an evaluation refuses shapes that do not match") {
  const Matrix<double> X{{0.2, 0.3, 0.5}};
  CHECK_THROWS_WITH(evaluate(ThreeSetModel{}, X, random_labels(2, 3, 1)), contains("Y has 2"));
  CHECK_THROWS_WITH(evaluate(ThreeSetModel{}, X, random_labels(1, 4, 1)), contains("Y has 4"));
  CHECK_THROWS_WITH(evaluate(ThreeSetModel{}, Features<double>(3), Labels(3)), contains("no rows"));
  CHECK_THROWS_WITH(set_measures(random_labels(2, 3, 1), Labels(3)), contains("0 by 3"));
}

}  // namespace evaluate_test
