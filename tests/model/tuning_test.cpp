// What `fit` chooses, and labels that are known only in part.
#include <algorithm>
#include <cmath>
#include <hashcrbm/hashcrbm.hpp>
#include <map>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace tuning_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;
using support::error_rate;
using support::IdVector;
using support::random_matrix;
using support::same_bytes;
using support::sign_task;
using support::Task;

using Model = HashCRBM<float>;

const Options quick{.hidden_units = 8, .max_epochs = 20, .threads = 1};

Model fitted(const Features<double>& X, const Labels& Y, const Options& options = quick) {
  Model model(options);
  model.fit(X, Y);
  return model;
}

double brier_score(const Matrix<float>& p, const LabelMatrix& Y) {
  return (p.cast<double>() - Y.cast<double>()).array().square().mean();
}

/// 1 in a share of the entries, at random.
LabelMatrix coin_flips(Index rows, Index cols, double share, std::uint64_t seed) {
  Random random(seed);
  return (random_matrix(rows, cols, random, 1, share).array() != 0).cast<int>();
}

/// Half the labels follow a feature each. The others are random, but each row has a twin.
Task twins(Index rows) {
  Task task = sign_task(rows / 2, 6, 6);
  task.Y.rightCols(3) = coin_flips(rows / 2, 3, 0.5, 5);
  return {.X = task.X.replicate(2, 1), .Y = task.Y.replicate(2, 1)};
}

TEST_CASE("the report says what was chosen, and its scores hold on new rows") {
  const Task train = sign_task(200, 6, 3, 1);
  const Task test = sign_task(500, 6, 3, 2);
  Options options = quick;
  options.open = GENERATE(true, false);
  options.folds = 5;
  const Model model = fitted(train.X, train.Y, options);
  const FitReport& report = model.report();
  CHECK(report.trials.size() >= 3);
  CHECK(report.folds == 5);
  CHECK(report.held_out_rows == 200);
  CHECK(std::ranges::is_sorted(report.trials, std::greater{}, &TrialReport::weight));
  double weight = 0;
  for (const TrialReport& trial : report.trials) {
    CHECK((trial.best_epoch <= trial.epochs_run && trial.epochs_run <= quick.max_epochs));
    weight += trial.weight;
  }
  CHECK_THAT(weight, WithinAbs(1, 1e-9));
  CHECK(model.ensemble().members.size() == (options.open ? 0 : 5));
  CHECK(brier_score(model.predict_proba(test.X), test.Y) < report.held_out.value().brier + 0.01);
  CHECK(error_rate(model.predict(test.X), test.Y) < report.held_out->hamming_loss + 0.01);
}

TEST_CASE(
    "the reported scores of a closed model are those of its predictions for the held-out rows") {
  const Task task = sign_task(300, 20, 3);
  Options options = quick;
  options.tune = false;
  options.open = false;
  const Model model = fitted(task.X, task.Y, options);
  const IdVector rows = Split(RowGroups(300), 1, 10, options.seed).folds[0].held_out;
  const Features<double> X = Features<double>(task.X).select(rows);
  const LabelMatrix Y = Labels(task.Y).select(rows).to_dense();
  const Matrix<float> p = model.predict_proba(X);
  const double log_loss = -(1 - (p - Y.cast<float>()).array().abs()).log().mean();
  const HeldOutScores scores = model.report().held_out.value();
  CHECK_THAT(scores.brier, WithinRel(brier_score(p, Y), 1e-3));
  CHECK_THAT(scores.log_loss, WithinRel(log_loss, 1e-3));
  CHECK_THAT(scores.hamming_loss, WithinRel(error_rate(model.predict(X), Y), 1e-9));
}

TEST_CASE("on labels that are pure noise the held-out rows do no better than a coin") {
  // Any prediction has an expected Brier score of at least 1/4. A row that reached itself through
  // the vote or through a small support would score far less.
  Options options = quick;
  options.code_bits = 16;
  options.min_candidates = GENERATE(1, 512);
  const Index rows = GENERATE(200, 1500);
  options.open = GENERATE(true, false);
  const Model model = fitted(sign_task(rows, 20, 1).X, coin_flips(rows, 6, 0.5, 2), options);
  CHECK(model.report().held_out.value().brier > 0.245);
}

TEST_CASE("options that are set are used as they are") {
  const Task task = twins(120);
  Options options = quick;
  options.folds = 3;
  options.inputs = GENERATE(Inputs::features, Inputs::kernel);
  options.smoothing = 0.07;
  options.learning_rate = 0.02;
  options.dropout = 0.1;
  options.weight_decay = 5;
  options.batch_size = 17;
  const Model model = fitted(task.X, task.Y, options);
  for (const TrialReport& trial : model.report().trials) {
    CHECK(trial.setting == Setting{.inputs = *options.inputs,
                                   .learning_rate = 0.02,
                                   .dropout = 0.1,
                                   .weight_decay = 5,
                                   .batch_size = 17,
                                   .selects_inputs = trial.setting.selects_inputs});
  }
  CHECK(model.report().folds == 3);
  CHECK(model.report().held_out_rows == 36);
  CHECK(model.smoothing().strength == 0.07);
  options.blend = false;
  CHECK(fitted(task.X, task.Y, options).predict_proba(task.X) != model.predict_proba(task.X));
  options.blend = true;
  options.open = false;
  options.inputs = Inputs::kernel;
  CHECK_THROWS_WITH(fitted(task.X, task.Y, options), contains("open model"));
}

TEST_CASE("without tuning there is one setting and one fold") {
  const Task task = twins(120);
  Options options = quick;
  options.tune = false;
  const Model model = fitted(task.X, task.Y, options);
  CHECK(model.report().trials.size() == 1);
  CHECK(model.report().held_out_rows == 12);
}

TEST_CASE("labels get settings of their own, the same on any threads and after loading") {
  // Label 0 is linear. Label 1 is the exclusive or of two, which needs the
  // kernel.
  Task task = sign_task(600, 8, 2);
  task.Y.col(0) = (task.X.rowwise().sum().array() > 0).cast<int>();
  task.Y.col(1) = (task.X.col(1).array() * task.X.col(2).array() > 0).cast<int>();
  Options options = quick;
  const Model first = fitted(task.X, task.Y, options);
  const std::vector<TrialReport>& trials = first.report().trials;
  CAPTURE(trials[0].weight, trials[0].setting.inputs, trials[1].setting.inputs);
  CHECK((trials[0].weight == 0.5 && trials[0].setting.inputs != trials[1].setting.inputs));
  options.threads = 3;
  const Model second = fitted(task.X, task.Y, options);
  CHECK(same_bytes(second, first));
  CHECK(support::round_trip<Model>(second).predict_proba(task.X) == first.predict_proba(task.X));
}

TEST_CASE("with no options a few rows are learned, exclusive or included") {
  const Index rows = GENERATE(1, 2, 3, 4);
  const Matrix<double> X = Matrix<double>{{0, 0}, {0, 1}, {1, 0}, {1, 1}}.topRows(rows);
  const LabelMatrix Y = LabelMatrix{{0, 0}, {1, 0}, {1, 0}, {0, 1}}.topRows(rows);
  const Model model = fitted(X, Y, {});
  const Matrix<float> p = model.predict_proba(X);
  CAPTURE(rows, p);
  for (const Decision decision : {Decision::marginal, Decision::joint, Decision::f1}) {
    CHECK(model.predict(X, decision) == Y);
  }
  CHECK((p - Y.cast<float>()).cwiseAbs().maxCoeff() < 0.4F);
  CHECK((p.minCoeff() > 0 && p.maxCoeff() < 1));
}

TEST_CASE("with no options a few sparse rows are learned") {
  const Index rows = GENERATE(5, 29);
  const LabelMatrix Y = coin_flips(rows, 4, 0.5, 1);
  const Features<double> X(LabelMatrix::Identity(rows, rows));
  CHECK(fitted(X, Y, {.threads = 1}).predict(X) == Y);
}

TEST_CASE("with no options tens of rows generalise, on either side of holding some out") {
  const Index rows = GENERATE(10, 29, 30, 31);
  const Task train = sign_task(rows, 3, 2, 1);
  const Task test = sign_task(300, 3, 2, 2);
  const Model model = fitted(train.X, train.Y, {.threads = 1});
  CAPTURE(rows);
  CHECK(model.report().held_out.has_value() == (rows >= 30));
  CHECK(error_rate(model.predict(test.X), test.Y) < (rows == 10 ? 0.3 : 0.15));
  CHECK(brier_score(model.predict_proba(test.X), test.Y) < (rows == 10 ? 0.2 : 0.11));
}

TEST_CASE("repeated rows that disagree give their label frequencies") {
  const Index repeats = GENERATE(3, 25);
  const Matrix<double> X = Matrix<double>{{0}, {0}, {0}, {0}, {1}, {1}, {1}, {1}};
  const LabelMatrix Y{{0}, {0}, {0}, {1}, {0}, {1}, {1}, {1}};
  const Model model = fitted(X.replicate(repeats, 1), Y.replicate(repeats, 1), {.threads = 1});
  const Matrix<float> p = model.predict_proba(X);
  CHECK_THAT(double{p(0)}, WithinAbs(0.25, 0.07));
  CHECK_THAT(double{p(7)}, WithinAbs(0.75, 0.07));
}

TEST_CASE("hidden labels are better treated as unknown than as off") {
  const Task train = sign_task(300, 6, 4, 1);
  const Task test = sign_task(300, 6, 4, 2);
  const Labels some = Labels::partly_known(train.Y, coin_flips(300, 4, 0.4, 3));
  const Model unknown = fitted(train.X, some);
  const Model off = fitted(train.X, some.to_dense());
  CHECK(error_rate(unknown.predict(test.X), test.Y) < error_rate(off.predict(test.X), test.Y) / 2);
  CHECK_THAT(double{unknown.predict_proba(test.X).mean()}, WithinAbs(0.5, 0.04));
}

TEST_CASE("given known labels, one model's posterior is its own renormalised") {
  const auto [X, Y] = sign_task(200, 6, 4);
  Options options = quick;
  options.open = GENERATE(true, false);
  HashCRBM<double> model(options);  // A float has no room for the least likely sets here.
  model.fit(X, Y);
  // Label 0 is on, and label 2 is off.
  const Labels known = Labels::partly_known(LabelMatrix{{1, 0, 0, 0}}, LabelMatrix{{0, 1, 0, 1}});
  for (Index row = 0; row < 10; ++row) {
    std::map<IdVector, double> expected;
    double total = 0;
    for (const auto& [labels, probability] : model.posterior(X.row(row))) {
      if (std::ranges::count(labels, 0U) == 1 && std::ranges::count(labels, 2U) == 0) {
        expected[labels] = probability;
        total += probability;
      }
    }
    const std::vector<RankedSet> ranking = model.posterior(X.row(row), known);
    REQUIRE(ranking.size() == 4);
    for (const auto& [labels, probability] : ranking) {
      CHECK_THAT(probability, WithinRel(expected.at(labels) / total, 1e-4) || WithinAbs(0, 1e-12));
    }
  }
}

TEST_CASE("known labels stay as they are, whether or not a candidate agrees") {
  const Task task = twins(60);
  Options options = quick;
  options.min_candidates = GENERATE(1, 512);
  options.open = GENERATE(true, false);
  const Model model = fitted(task.X, task.Y, options);
  const LabelMatrix unknown = coin_flips(60, 6, 0.3, 2);
  const LabelMatrix given = coin_flips(60, 6, 0.5, 3).array() * (1 - unknown.array());
  const Labels known = Labels::partly_known(given, unknown);
  for (const Decision decision : {Decision::marginal, Decision::joint, Decision::f1}) {
    CHECK(Labels::partly_known(model.predict(task.X, known, decision), unknown) == known);
  }
  const Matrix<float> p = model.predict_proba(task.X, known);
  const auto open = unknown.array() == 1;
  CHECK(
      open.select(p.array() > 0 && p.array() < 1, p.array() == given.cast<float>().array()).all());
  CHECK(Labels(model.predict(task.X, known)) == Labels(p.array() > 0.5F));
  CHECK(model.predict_proba(task.X, Labels::at_least(0 * given))
            .isApprox(model.predict_proba(task.X)));
}

TEST_CASE("when no stored set agrees with the known labels, the others still follow the input") {
  auto [X, Y] = sign_task(200, 4, 3);
  Y.col(2).setZero();
  Options options = quick;
  options.open = GENERATE(true, false);
  const Model model = fitted(X, Y, options);
  LabelMatrix given = LabelMatrix::Zero(200, 3);
  given.col(2).setOnes();
  CHECK(error_rate(model.predict(X, Labels::at_least(given)), Y + given) < 0.05);
  const auto ranking = model.posterior(X.row(0), Labels::at_least(given.row(0)));
  REQUIRE(ranking.size() == 4);
  double total = 0;
  for (const auto& [labels, probability] : ranking) {
    total += probability;
  }
  CHECK_THAT(total, WithinAbs(1, 1e-5));
}

}  // namespace tuning_test
