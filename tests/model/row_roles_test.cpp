// Weights, groups and validation rows.
#include <hashcrbm/boltzmann/full_crbm.hpp>
#include <hashcrbm/evaluation/cross_validate.hpp>
#include <hashcrbm/model/hash_crbm.hpp>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace row_roles_test {

using namespace hashcrbm;
using support::random_matrix;
using support::same_bytes;
using support::sign_task;

template <class T>
std::vector<T> by_row(Index rows, auto value) {
  std::vector<T> values;
  values.reserve(static_cast<std::size_t>(rows));
  for (Index row = 0; row < rows; ++row) {
    values.push_back(static_cast<T>(value(row)));
  }
  return values;
}

/// The one label is on in every `period`-th row.
Labels on_in_every(Index period, Index rows) {
  return LabelMatrix::NullaryExpr(rows, 1,
                                  [period](Index row, Index) { return row % period == 0 ? 1 : 0; });
}

HashCRBM<float> fitted(const Matrix<double>& X, const Labels& Y,
                       const Options& options = {.tune = false}) {
  HashCRBM<float> model(options);
  model.fit(X, Y);
  return model;
}

TEST_CASE("a label of half the rows, which weigh four times as much, has the probability 0.8") {
  Random random(1);
  Labels Y = on_in_every(2, 1000);
  Y.set_weights(by_row<double>(1000, [](Index row) { return row % 2 == 0 ? 4 : 1; }));
  const Matrix<double> noise = random_matrix(1000, 3, random);
  const Matrix<double> new_noise = random_matrix(500, 3, random);
  for (const Options& options : {Options{}, Options{.tune = false}, Options{.open = false}}) {
    CHECK_THAT(fitted(noise, Y, options).predict_proba(new_noise).mean(), WithinAbs(0.8, 0.05));
  }
  const Matrix<double> three_inputs = Matrix<double>::NullaryExpr(
      1000, 1, [](Index row, Index) { return static_cast<double>(row % 3); });
  CHECK_THAT(fitted(three_inputs, Y).predict_proba(three_inputs).mean(), WithinAbs(0.8, 0.01));
}

TEST_CASE("the order of the rows that share an input does not decide its probability") {
  Random random(1);
  const Matrix<double> X = random_matrix(600, 3, random).replicate(2, 1);
  for (const int first : {0, 1}) {
    const LabelMatrix on = LabelMatrix::NullaryExpr(
        1200, 1, [&](Index row, Index) { return row < 600 ? first : 1 - first; });
    Labels Y = on;
    CHECK_THAT(fitted(X, Y, {}).predict_proba(random_matrix(300, 3, random)).mean(),
               WithinAbs(0.5, 0.06));
    Y.set_weights(by_row<double>(1200, [&](Index row) { return 1 + 3 * on(row, 0); }));
    const Matrix<float> p = fitted(X, Y, {}).predict_proba(X);
    CHECK_THAT(p.mean(), WithinAbs(0.8, 0.05));
    CHECK((p.array() - 0.8F).abs().maxCoeff() < 0.08F);
  }
}

TEST_CASE("where rows disagree, the heavier ones decide") {
  auto [X, matrix] = sign_task(600, 4, 2);
  matrix.bottomRows(400) = 1 - matrix.bottomRows(400).array();
  Labels Y = matrix;
  Y.set_weights(by_row<double>(600, [](Index row) { return row < 200 ? 1 : 0.01; }));
  const auto test = sign_task(300, 4, 2, 2);
  CHECK(set_measures(test.Y, fitted(X, Y, {}).predict(test.X)).hamming_loss < 0.08);
  CHECK(set_measures(test.Y, fitted(X, matrix).predict(test.X)).hamming_loss > 0.7);
}

TEST_CASE("a weight of 0 is the same as no row, and equal weights are the same as none") {
  auto [X, matrix] = sign_task(150, 4, 2);
  X.bottomRows(50) *= 1000;
  Labels Y = matrix;
  Y.set_weights(by_row<double>(150, [](Index row) { return row < 100 ? 0.1 : 0; }));
  const HashCRBM<float> model = fitted(X, Y);
  CHECK(same_bytes(model, fitted(X.topRows(100), matrix.topRows(100))));

  Y.set_weights(by_row<double>(150, [](Index row) { return row < 100 ? 1 : 0; }));
  CHECK(evaluate(model, X, Y) == evaluate(model, X.topRows(100), matrix.topRows(100)));
  CHECK(cross_validate(model, X, Y) == cross_validate(model, X.topRows(100), matrix.topRows(100)));

  CHECK_THROWS_WITH(Y.set_weights({1, 2}), contains("2 weights for 150 rows"));
  CHECK_THROWS_WITH(Y.set_weights(std::vector<double>(150, -1)),
                    contains("a weight must be from 0"));
  CHECK_THROWS_WITH(Y.set_weights(std::vector<double>(150, NAN)),
                    contains("a weight must be from 0"));
  CHECK_THROWS_WITH(Y.set_weights(std::vector<double>(150)), contains("some weight must be"));
  CHECK_THROWS_WITH(FullCRBM<float>().fit(X, Y), contains("only HashCRBM trains on weights"));
}

TEST_CASE(
    "people with random labels are learned by heart without groups, and are chance with them") {
  Random random(2);
  const Matrix<double> people = random_matrix(150, 8, random);
  const LabelMatrix theirs = (random_matrix(150, 3, random).array() > 0).cast<int>();
  const Matrix<double> X = people.replicate(6, 1) + random_matrix(900, 8, random, 0.05);
  Labels Y = theirs.replicate(6, 1);
  const HashCRBM<float> quick({.tune = false});
  CHECK(cross_validate(quick, X, Y)[Decision::marginal].hamming_loss < 0.2);

  Y.set_groups(by_row<Id>(900, [](Index row) { return 7 * (row % 150); }));
  CHECK_THAT(cross_validate(quick, X, Y)[Decision::marginal].hamming_loss, WithinAbs(0.5, 0.08));
  const HashCRBM<float> model = fitted(X, Y, {});
  CHECK(model.report().held_out.value_or(HeldOutScores{}).log_loss > 0.64);
  CHECK((model.predict_proba(random_matrix(300, 8, random)).array() - 0.5F).abs().mean() < 0.1);
}

TEST_CASE("copies in different groups flatter neither the report nor cross-validation") {
  Random random(4);
  const Index copies = GENERATE(2, 12);
  const Matrix<double> X = random_matrix(150, 10, random).replicate(copies, 1);
  Labels Y = (random_matrix(150, 3, random).array() > 0).cast<int>().eval().replicate(copies, 1);
  Y.set_groups(by_row<Id>(X.rows(), [&](Index) { return random.below(60); }));
  CHECK(fitted(X, Y, {}).report().held_out.value().hamming_loss > 0.42);
  std::vector<int> predictions(detail::to_size(X.rows()));
  const auto count = [&](Index row, std::span<const double> /*p*/) {
    ++predictions[detail::to_size(row)];
  };
  const Evaluation result = cross_validate(HashCRBM<float>({.tune = false}), X, Y,
                                           {.folds = 3, .evaluation = {.on_row = count}});
  CHECK(result[Decision::marginal].hamming_loss > 0.42);
  CHECK(predictions == std::vector(predictions.size(), 1));
}

TEST_CASE("an input that several groups have labelled is not taken to be certain") {
  Random random(5);
  const Matrix<double> X = random_matrix(200, 3, random).replicate(3, 1);
  Labels Y = (random_matrix(600, 3, random).array() > 0).cast<int>();
  Y.set_groups(by_row<Id>(600, [](Index row) { return row / 200; }));
  CHECK((fitted(X, Y, {}).predict_proba(X).array() - 0.5F).abs().mean() < 0.06F);
}

TEST_CASE("two or three groups are held out whole, and one cannot be") {
  const auto [X, matrix] = sign_task(240, 4, 3);
  Labels Y = matrix;
  for (const int groups : {1, 2, 3}) {
    Y.set_groups(by_row<Id>(240, [&](Index row) { return row % groups; }));
    const HashCRBM<float> model = fitted(X, Y, {});
    CHECK(model.report().held_out_rows == (groups > 1 ? 240U : 0U));
    CHECK(set_measures(matrix, model.predict(X)).hamming_loss < 0.05);
    CHECK_THROWS_WITH(cross_validate(model, X, Y), contains("5 folds need as many groups"));
  }
  Y.set_groups(by_row<Id>(240, [](Index row) { return std::min<Index>(row, 20); }));
  CHECK(fitted(X, Y, {}).report().held_out_rows == 20);  // The group of most rows always trains.
}

TEST_CASE("validation rows calibrate the probabilities, and are not learned from") {
  Random random(3);
  const Matrix<double> X = random_matrix(400, 3, random);
  const Matrix<double> later = random_matrix(400, 3, random);
  HashCRBM<float> model;
  model.fit(X, on_in_every(2, 400), later, on_in_every(10, 400));
  CHECK((model.report().held_out_rows == 400 && model.report().training_rows == 400));
  CHECK_THAT(model.predict_proba(random_matrix(400, 3, random)).mean(), WithinAbs(0.1, 0.04));

  // Label 1 follows feature 1 only in the validation rows.
  auto training = sign_task(300, 4, 2);
  training.Y.col(1) = on_in_every(2, 300).to_dense().cwiseProduct(training.Y.col(0));
  const auto validation = sign_task(300, 4, 2, 2);
  for (const bool open : {true, false}) {
    model = HashCRBM<float>({.open = open});
    model.fit(training.X, training.Y, validation.X, validation.Y);
    const Evaluation result = evaluate(model, validation.X, validation.Y);
    CHECK((result.per_label[0].counts.errors() < 20 && result.per_label[1].counts.errors() > 45));
    CHECK(model.report().held_out_rows == 300);
    CHECK(support::round_trip<HashCRBM<float>>(model).label_sets().size() == 3);
  }
  CHECK_THROWS_WITH(model.fit(training.X, training.Y, later, validation.Y),
                    contains("need 4 features"));
}

TEST_CASE("cross-validation hands over the very probabilities that it measures") {
  const auto [X, Y] = sign_task(120, 4, 3);
  Matrix<double> held_out = Matrix<double>::Constant(120, 3, -1);
  const auto keep = [&](Index row, std::span<const double> p) {
    std::ranges::copy(p, held_out.row(row).begin());
  };
  const Evaluation result =
      cross_validate(HashCRBM<float>({.tune = false}), X, Y, {.evaluation = {.on_row = keep}});
  CHECK(probability_measures(Y, held_out) == result.probabilities);
}

}  // namespace row_roles_test
