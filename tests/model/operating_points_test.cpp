#include <hashcrbm/boltzmann/full_crbm.hpp>
#include <hashcrbm/evaluation/evaluate.hpp>
#include <hashcrbm/model/hash_crbm.hpp>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace operating_points_test {

using namespace hashcrbm;

/// Label i follows feature i, more noisily and more rarely as i grows.
support::Task uneven_task(Index rows, std::uint64_t seed) {
  Random random(seed);
  support::Task task{.X = support::random_matrix(rows, 6, random), .Y = {}};
  const Eigen::RowVectorXd noise = Eigen::RowVectorXd::LinSpaced(6, 0.3, 1.3);
  const Matrix<double> drive =
      task.X + support::random_matrix(rows, 6, random) * noise.asDiagonal();
  task.Y = ((drive.rowwise() - 3 * (noise.array() - 0.3).matrix()).array() > 0).cast<int>();
  return task;
}

TEST_CASE(
    "the operating points keep their promises on new rows, in an open model and a closed one") {
  const auto [X, Y] = uneven_task(3000, 1);
  const auto test = uneven_task(4000, 2);
  HashCRBM<float> first(
      {.tune = false, .folds = 5, .open = GENERATE(true, false), .precision = 0.85});
  first.fit(X, Y);
  const auto model = support::round_trip<HashCRBM<float>>(first);
  REQUIRE(model.decision() == Decision::precision);
  CHECK(model.report().held_out_precision > 0.85);

  const Evaluation result = evaluate(model, test.X, test.Y);
  CHECK((result[Decision::precision].micro_precision > 0.84 &&
         result[Decision::precision].micro_recall > 0.5));
  for (const LabelMeasures& label : result.per_label) {
    CHECK((label.counts.predicted < 100 || label.counts.precision() > 0.8));
  }
  for (const Decision other : decisions) {
    CHECK(result[Decision::macro_f1].macro_f1 > result[other].macro_f1);
  }

  const Matrix<float> p = model.predict_proba(test.X);
  for (const Decision decision : {Decision::macro_f1, Decision::precision}) {
    const Eigen::Map<const RowVector<float>> thresholds(model.operating_points()[decision].data(),
                                                        6);
    CHECK((model.predict(test.X, decision) ==
           ((p.rowwise() - thresholds).array() >= 0).cast<int>().matrix()));
  }
  CHECK((model.predict(test.X) == model.predict(test.X, Decision::precision)));
}

TEST_CASE("a threshold takes every label that reaches it, on the shortlist or off it") {
  const auto [X, Y] = support::keyword_task(600, 200, 2, 1);
  HashCRBM<float> model({.tune = false});
  model.fit(X, Y);
  const Matrix<float> p = model.predict_proba(X);
  for (const float threshold : {1e-9F, p.row(0).minCoeff(), 1e-4F, 0.3F, 1.0F}) {
    CAPTURE(threshold);
    CHECK(
        (model.predict(X, Threshold{threshold}) == (p.array() >= threshold).cast<int>().matrix()));
  }
  const Evaluation result = evaluate(model, X, Y, {.rule = Threshold{0.25}});
  CHECK(result[Threshold{0.25}] == set_measures(Y, p.array() >= 0.25F));
}

TEST_CASE("a decision that a model lacks is refused") {
  const auto [X, Y] = support::sign_task(40, 3, 2);
  HashCRBM<float> model({.tune = false});
  model.fit(X, Y);
  CHECK_THROWS_WITH(model.predict(X, Decision::precision), contains("no target precision"));
  CHECK_THROWS_WITH(evaluate(model, X, Y)[Decision::precision], contains("not evaluated"));
  CHECK_THROWS_WITH(model.predict(X, Threshold{0}), contains("above 0"));
  CHECK_THROWS_WITH(HashCRBM<float>({.precision = 1}), contains("between 0 and 1"));

  const auto old = support::released<HashCRBM<float>>("version_1/hash");
  CHECK_THROWS_WITH(old.predict(Matrix<double>::Zero(1, old.feature_count()), Decision::macro_f1),
                    contains("train it again"));
  FullCRBM<float> full({.max_epochs = 1});
  full.fit(X, Y);
  CHECK_THROWS_WITH(full.predict(X, Decision::macro_f1), contains("only HashCRBM"));
}

}  // namespace operating_points_test
