// Easy problems, of kinds that a fit with no options must not get wrong.
#include <algorithm>
#include <cmath>
#include <hashcrbm/hashcrbm.hpp>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace untidy_data_test {

using namespace hashcrbm;
using support::error_rate;
using support::random_matrix;
using support::sign_task;
using support::Task;

using Model = HashCRBM<float>;

Model fitted(const FeatureView& X, const Labels& Y) {
  Model model({.threads = 1});
  model.fit(X, Y);
  return model;
}

/// The predictions for the second half of the rows, after a fit on the first.
LabelMatrix second_half(const Task& task, Decision decision = Decision::marginal) {
  const Index half = task.X.rows() / 2;
  return fitted(task.X.topRows(half), task.Y.topRows(half))
      .predict(task.X.bottomRows(half), decision);
}

double error_on_second_half(const Task& task, Decision decision = Decision::marginal) {
  return error_rate(second_half(task, decision), task.Y.bottomRows(task.Y.rows() / 2));
}

TEST_CASE("label sets that were never stored are predicted") {
  CHECK(error_on_second_half(sign_task(1000, 24, 24),
                             GENERATE(Decision::marginal, Decision::joint)) < 0.015);
}

TEST_CASE("heavy tails and codes for missing lose nothing") {
  Task task = sign_task(1200, 3, 3);
  task.X.col(0) = (15 * task.X.col(0).array() + 20).exp();
  task.X.col(1) = (task.X.col(1).array() < -1).select(-9999, task.X.col(1));
  task.X.col(2) = task.X.col(2).array().cube().inverse();
  CHECK(error_on_second_half(task) < 0.015);
}

TEST_CASE("a few useful inputs are found among many") {
  CHECK(error_on_second_half(sign_task(600, 150, 3)) < 0.04);
}

TEST_CASE("a rare label that copies an input is predicted beside noisy ones") {
  Task task = sign_task(6000, 4, 3);
  Random random(2);
  task.X += random_matrix(6000, 4, random);
  for (Index row = 0; row < 6000; ++row) {
    task.X(row, 0) = task.Y(row, 0) = row % 300 == 0 ? 1 : 0;
  }
  CHECK(second_half(task).col(0) == task.Y.col(0).tail(3000));
}

TEST_CASE("repeated rows flatter neither the report nor cross-validation") {
  Random random(3);
  const Matrix<double> X = random_matrix(150, 10, random).replicate(4, 1);
  const LabelMatrix noise = (random_matrix(150, 4, random).array() > 0).cast<int>().replicate(4, 1);
  const Model model = fitted(X, noise);
  CHECK(model.report().held_out.value().hamming_loss > 0.4);
  CHECK(cross_validate(model, X, noise, {.folds = 3})[Decision::marginal].hamming_loss > 0.4);
  CHECK((model.predict_proba(random_matrix(100, 10, random)).array() - 0.5F).abs().mean() < 0.15F);
  // An input that does come again gets what its rows had.
  CHECK(support::round_trip<Model>(model).predict(X, Decision::joint) == noise);
  CHECK_THROWS_WITH(cross_validate(model, X, noise, {.folds = 200}), contains("distinct inputs"));
}

TEST_CASE("a fit of over 10,000 rows and 4,096 label sets learns, and gives sparse results") {
  const support::SparseTask train = support::keyword_task(12'000, 300, 3, 1);
  const support::SparseTask test = support::keyword_task(500, 300, 3, 2);
  Model model({.threads = 2});
  model.fit(train.X, train.Y);
  CHECK(model.label_sets().size() > 4096);
  const IdLists sets = model.predict_sets(test.X, Decision::joint);
  const auto top = model.top_labels(test.X, 70);  // More than a shortlist has.
  const Matrix<float> p = model.predict_proba(test.X);
  int right = 0;
  int ranked_alike = 0;
  for (Index row = 0; row < 500; ++row) {
    right += detail::same_ids(sets[detail::to_size(row)], test.Y.on(row)) ? 1 : 0;
    ranked_alike += top[detail::to_size(row)] == top_labels(detail::row_span(p, row), 70) ? 1 : 0;
  }
  CHECK(right >= 495);
  CHECK(ranked_alike == 500);
}

TEST_CASE("labels and features that never occur cost little, and are never predicted") {
  const support::SparseTask used = support::keyword_task(200, 5, 1, 1);
  Features<float> X(1'000'000);
  Labels Y(100'000);
  for (Index row = 0; row < 200; ++row) {
    X.push_back(used.X.row(row));
    Y.push_back(used.Y.on(row));
  }
  const Model model = fitted(X, Y);
  CHECK(support::saved_bytes(model).size() < 2'000'000);
  CHECK(model.predict_sets(X).joined().size() == 200);
  CHECK(model.predict_sets(X, Decision::f1).all_below(5));
}

#ifdef NDEBUG  // A sanitizer ends the program when it is asked for so much.
TEST_CASE("a fit that cannot fit in memory says so at once") {
  Features<float> X(1'000'000);
  X.add(0, 1);
  X.end_row();
  Labels Y(1'000'000);
  Y.push_back(std::vector<Id>{0});
  CHECK_THROWS_WITH(Model(Options::paper()).fit(X, Y),
                    contains("GB of memory") && contains("the open model"));
}
#endif

TEST_CASE("what held-out rows cannot foresee is still learned: a keyword that one input has") {
  Random random(4);
  const Index repeats = GENERATE(1, 5);
  const LabelMatrix Y = (random_matrix(60, 4, random).array() > 0).cast<int>();
  Matrix<double> X = Matrix<double>::Identity(60, 61);
  const Model model = fitted(X.replicate(repeats, 1), Y.replicate(repeats, 1));
  X.col(60).setOnes();
  CHECK(error_rate(model.predict(X), Y) < 0.02);
}

TEST_CASE("rows with the same inputs complete each other's labels") {
  Random random(5);
  const Matrix<double> X = random_matrix(40, 2, random);
  const LabelMatrix Y = (random_matrix(40, 3, random).array() > 0).cast<int>();
  const LabelMatrix unknown = LabelMatrix::Identity(3, 3).replicate(80, 1);
  CHECK(fitted(X.replicate(6, 1), Labels::partly_known(Y.replicate(6, 1), unknown)).predict(X) ==
        Y);
}

TEST_CASE("a measurement is read even where nearly every row lacks it") {
  Task task = sign_task(2000, 12, 1, 1, 0.1);
  const double missing = GENERATE(0.0, -9999.0);
  task.X.col(0) = (task.X.col(0).array() == 0).select(missing, task.X.col(0).array() + 2000);
  CHECK(error_on_second_half(task) < 0.01);
}

TEST_CASE("a row gets all its labels, however many more than usual they are") {
  Random random(7);
  Task task{.X = random_matrix(1200, 150, random, 1, 0.02).cwiseAbs().cwiseSign(), .Y = {}};
  for (Index row = 19; row < 1200; row += 20) {
    task.X.row(row).segment(row % 50, 100).setOnes();
  }
  task.Y = task.X.cast<int>();
  CHECK(second_half(task).bottomRows(1).sum() > 90);
}

TEST_CASE("a label that is on in one row of 2,500 is expected about that often") {
  double total = 0;
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const Matrix<double> X = random_matrix(20'000, 3, random);
    LabelMatrix Y = LabelMatrix::Zero(20'000, 1);
    Y.topRows(8).setOnes();
    Model model({.inputs = Inputs::features, .seed = seed, .threads = 1});
    model.fit(X, Y);
    const double expected = model.predict_proba(random_matrix(20'000, 3, random)).sum();
    CHECK_THAT(expected, WithinAbs(8, 2 * std::sqrt(8.0)));  // Two deviations of a count of 8.
    total += expected;
  }
  CHECK_THAT(total / 8, WithinAbs(8, 1.5));
}

TEST_CASE("on few rows with random labels it is not overconfident, and reports what new rows get") {
  double reported = 0;
  double actual = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    const Matrix<double> X = random_matrix(560, 1000, random, 1, 0.015).cwiseAbs().cwiseSign();
    const LabelMatrix Y = (random_matrix(560, 6, random, 1, 0.3).array() != 0).cast<int>();
    const Model model = fitted(X.topRows(60), Y.topRows(60));
    reported += model.report().held_out.value().log_loss / 10;
    actual +=
        probability_measures(Y.bottomRows(500), model.predict_proba(X.bottomRows(500))).log_loss /
        10;
  }
  CHECK(actual < 0.64);  // The true rate gives 0.611, and each label's frequency 0.62.
  CHECK_THAT(reported, WithinAbs(actual, 0.02));
}

}  // namespace untidy_data_test
