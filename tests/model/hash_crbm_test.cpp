#include <algorithm>
#include <hashcrbm/hashcrbm.hpp>
#include <limits>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace hash_crbm_test {

using namespace hashcrbm;
using support::error_rate;
using support::same_bytes;
using support::sign_task;
using support::Task;

using Model = HashCRBM<float>;

const Options quick{.hidden_units = 16, .max_epochs = 4, .threads = 1};
const Options thorough{.hidden_units = 16, .max_epochs = 60, .threads = 1};

Model fitted(const Features<double>& X, const Labels& Y, const Options& options = quick) {
  Model model(options);
  model.fit(X, Y);
  return model;
}

Options small_paper() {
  Options options = Options::paper();
  options.hidden_units = 16;
  options.max_epochs = 40;
  options.threads = 1;
  return options;
}

TEST_CASE("a model learns to predict new rows") {
  Options options = GENERATE(false, true) ? small_paper() : thorough;
  options.hidden_units = GENERATE(0, 16);
  const Task train = sign_task(300, 6, 3, 1);
  const Task test = sign_task(200, 6, 3, 2);
  const Model model = fitted(train.X, train.Y, options);
  for (const Decision decision : {Decision::marginal, Decision::joint, Decision::f1}) {
    CHECK(error_rate(model.predict(test.X, decision), test.Y) < 0.15);
  }
}

TEST_CASE("labels, probabilities and ranked sets come from one posterior") {
  const auto [X, Y] = sign_task(60, 6, 4);
  const Model model = fitted(X, Y);
  const Matrix<float> p = model.predict_proba(X);
  CHECK((p.minCoeff() > 0 && p.maxCoeff() < 1));
  const Labels modes = model.predict(X, Decision::joint);
  CHECK(Labels(model.predict(X)) == Labels(p.array() > 0.5F));
  for (Index row = 0; row < 10; ++row) {
    const std::vector<RankedSet> ranking = model.posterior(X.row(row));
    CHECK(std::ranges::is_sorted(ranking, std::greater{}, &RankedSet::probability));
    CHECK(ranking.front().labels == support::to_vector(modes.on(row)));
    double total = 0;
    RowVector<float> marginals = RowVector<float>::Zero(4);
    for (const auto& [labels, probability] : ranking) {
      total += probability;
      for (const Id label : labels) {
        marginals(label) += static_cast<float>(probability);
      }
    }
    CHECK_THAT(total, WithinAbs(1, 1e-5));
    for (Id label = 0; label < 4; ++label) {
      marginals(label) = model.smoothing().of(label, marginals(label));
    }
    CHECK(marginals.isApprox(p.row(row)));
    CHECK(model.posterior(X.row(row), 2).size() == 2);
  }
  CHECK(model.predict(X.topRows(0)).rows() == 0);
}

TEST_CASE("the model and its predictions are the same on 1, 2 and 5 threads") {
  const double density = GENERATE(1.0, 0.05);
  const auto [X, Y] = sign_task(300, 280, 8, 1, density);
  const Features<double> features =
      density == 1 ? Features<double>(X) : Features<double>(X.sparseView());
  Options options = GENERATE(false, true) ? small_paper() : quick;
  options.max_epochs = 2;
  options.batch_size = 100;
  const Model first = fitted(features, Y, options);
  for (const int threads : {2, 5}) {
    CAPTURE(density, threads);
    options.threads = threads;
    const Model model = fitted(features, Y, options);
    CHECK(same_bytes(model, first));
    CHECK((model.predict_proba(features).array() == first.predict_proba(features).array()).all());
  }
  options.seed = 1;
  CHECK_FALSE(fitted(features, Y, options).predict_proba(features) ==
              first.predict_proba(features));
}

TEST_CASE("many threads may predict with one model") {
  const Task task = sign_task(100, 6, 4);
  const Model model = fitted(task.X, task.Y);
  std::vector<Matrix<float>> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (Matrix<float>& result : results) {
    threads.emplace_back([&] { result = model.predict_proba(task.X); });
  }
  std::ranges::for_each(threads, &std::thread::join);
  CHECK(std::ranges::count(results, model.predict_proba(task.X)) == 4);
}

TEST_CASE("expressions, maps and uncompressed sparse matrices give the same model") {
  const auto [X, Y] = sign_task(60, 10, 3, 1, GENERATE(0.9, 0.15));
  const Model expected = fitted(X, Y);
  const Matrix<double> halved_columns = X.transpose() / 2;
  CHECK(same_bytes(fitted(2 * halved_columns.transpose(), X.leftCols(3).array() > 0), expected));
  const Eigen::Map<const Matrix<double>> map(X.data(), X.rows(), X.cols());
  CHECK(same_bytes(fitted(map, Y.sparseView()), expected));
  Eigen::SparseMatrix<double> loose = X.sparseView();
  loose.reserve(Eigen::VectorXi::Constant(X.cols(), 2));
  REQUIRE_FALSE(loose.isCompressed());
  CHECK(same_bytes(fitted(loose, Y), expected));
  CHECK((expected.predict_proba(loose).array() == expected.predict_proba(X).array()).all());
}

TEST_CASE("features of extreme magnitude or offset are learned like any others") {
  const auto [X, Y] = sign_task(100, 4, 2);
  const Matrix<float> expected = fitted(X, Y).predict_proba(X);
  Matrix<double> moved = X;
  moved.col(0) *= 1e-250;
  moved.col(1).array() += 1e11;
  moved.col(2) *= 1e250;
  const Model model = fitted(moved, Y);
  CHECK((model.predict_proba(moved) - expected).cwiseAbs().maxCoeff() < 0.01F);
  moved.setConstant(std::numeric_limits<double>::max());
  CHECK(model.predict_proba(moved).allFinite());
}

TEST_CASE("unscaled features that are too large are an error that says so") {
  const auto [X, Y] = sign_task(100, 4, 2);
  CHECK_THROWS_WITH(fitted(X * 1e37, Y, small_paper()), contains("scale the features"));
  CHECK_THROWS_WITH(fitted(X, Y, small_paper()).predict(X * 1e39), contains("scale_features"));
}

TEST_CASE("a held-out row never supplies its own candidates") {
  // Each row has a label and a code of its own. Stored, it would be its own only candidate and
  // score 0. Otherwise it misses its label and gains another's.
  constexpr Index rows = 60;
  Options options = quick;
  options.code_bits = 256;
  options.radius = 0;
  options.min_candidates = 1;
  options.open = false;
  std::vector<double> scores;
  Model model(options);
  model.fit(sign_task(rows, 20, 1).X, LabelMatrix::Identity(rows, rows), [&](const Progress& now) {
    if (now.held_out_score) {
      scores.push_back(*now.held_out_score);
    }
    return Control::proceed;
  });
  REQUIRE_FALSE(scores.empty());
  CHECK(std::ranges::min(scores) > 1.0 / rows);
  // The finished model stores every row.
  CHECK(model.predict(sign_task(rows, 20, 1).X).isIdentity());
}

TEST_CASE("progress comes in order on the calling thread, and noise stops the fit early") {
  Model model({.hidden_units = 16, .max_epochs = 5000, .threads = 3});
  std::vector<Progress> seen;
  bool on_caller = true;
  const auto caller = std::this_thread::get_id();
  model.fit(sign_task(100, 6, 3, 1).X, sign_task(100, 6, 3, 2).Y, [&](const Progress& now) {
    seen.push_back(now);
    on_caller = on_caller && std::this_thread::get_id() == caller;
    return Control::proceed;
  });
  CHECK(on_caller);
  REQUIRE_FALSE(seen.empty());
  CHECK(seen.size() < 2500);
  CHECK(seen.back().epoch == std::ssize(seen));
  CHECK(std::ranges::is_sorted(seen, {}, &Progress::fraction));
  CHECK((seen.front().fraction >= 0 && seen.back().fraction <= 1));
}

TEST_CASE("without early stopping a fit runs exactly max_epochs") {
  const auto [X, Y] = sign_task(60, 6, 3);
  Progress last;
  Model model({.hidden_units = 16, .max_epochs = 7, .early_stopping = false});
  model.fit(X, Y, [&](const Progress& now) {
    last = now;
    return Control::proceed;
  });
  CHECK(model.report().trials.front().epochs_run == 7);
  CHECK(last.fraction == 1);
  CHECK_FALSE(last.held_out_score.has_value());
}

TEST_CASE("cancelling stops at once and leaves the model as it was") {
  const auto [X, Y] = sign_task(60, 6, 3);
  int calls = 0;
  const auto cancel = [&](const Progress&) {
    return ++calls % 2 == 0 ? Control::cancel : Control::proceed;
  };
  Model model({.hidden_units = 16, .max_epochs = 4, .threads = 2});
  CHECK_THROWS_AS(model.fit(X, Y, cancel), Cancelled);
  CHECK_FALSE(model.fitted());
  model.fit(X, Y);
  const Model before = model;
  CHECK_THROWS_AS(model.fit(X.leftCols(2), Y.leftCols(1), cancel), Cancelled);
  CHECK(calls == 4);
  CHECK(same_bytes(model, before));
}

TEST_CASE("a second fit forgets the first, and a reference to the report follows it") {
  const Task first = sign_task(200, 6, 3, 1);
  const Task second = sign_task(40, 4, 2, 2);
  Model model = fitted(first.X, first.Y);
  const FitReport& report = model.report();
  model.fit(second.X, second.Y);
  CHECK(same_bytes(model, fitted(second.X, second.Y)));
  CHECK(report.held_out_rows == 40);
}

TEST_CASE("bad input names its cause and leaves the model as it was") {
  const auto [X, Y] = sign_task(40, 5, 3);
  Model model = fitted(X, Y);
  const Model before = model;
  CHECK_THROWS_WITH(model.fit(X, Y.topRows(39)), contains("X has 40 rows but Y has 39"));
  CHECK_THROWS_WITH(model.fit(X.topRows(0), Y.topRows(0)), contains("no rows"));
  CHECK_THROWS_WITH(model.fit(X.leftCols(0), Y), contains("X has no columns"));
  CHECK_THROWS_WITH(model.fit(X, Y.leftCols(0)), contains("Y has no columns"));
  CHECK_THROWS_WITH(model.fit(X, Labels::at_least(0 * Y)), contains("every label is unknown"));
  CHECK_THROWS_WITH(model.predict(X, Y.topRows(39)), contains("40 by 3, but are 39 by 3"));
  using Limits = std::numeric_limits<double>;
  for (const double bad : {Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()}) {
    Matrix<double> X_bad = X;
    X_bad(7, 2) = bad;
    CHECK_THROWS_WITH(model.fit(X_bad, Y), contains("finite, but row 7, column 2"));
    CHECK_THROWS_WITH(model.predict(X_bad), contains("finite, but row 7, column 2"));
  }
  for (const double bad : {-1.0, 0.5, 2.0, Limits::quiet_NaN()}) {
    Matrix<double> Y_bad = Y.cast<double>();
    Y_bad(3, 1) = bad;
    CHECK_THROWS_WITH(model.fit(X, Y_bad), contains("0 or 1, but row 3, label 1"));
  }
  CHECK_THROWS_WITH(model.predict(X.leftCols(4)), contains("4 columns") && contains("on 5"));
  CHECK_THROWS_WITH(model.posterior(X), contains("one row, but has 40"));
  CHECK_THROWS_WITH(model.set_threads(-1), contains("threads"));
  CHECK(same_bytes(model, before));
}

TEST_CASE("predicting before fit is an error") {
  const Matrix<double> x{{1, 2}};
  const Model model;
  CHECK_THROWS_WITH(model.predict(x), contains("not been fitted"));
  CHECK_THROWS_WITH(model.predict_proba(x), contains("not been fitted"));
  CHECK_THROWS_WITH(model.posterior(x), contains("not been fitted"));
}

TEST_CASE("an option out of range is named") {
  const std::vector<std::pair<std::string, Options>> cases{
      {"code_bits", {.code_bits = 257}},
      {"code_bits", {.code_bits = -1}},
      {"radius", {.radius = -1}},
      {"min_candidates", {.min_candidates = -1}},
      {"ranges", {.ranges = static_cast<Ranges>(2)}},
      {"folds", {.folds = 0}},
      {"inputs", {.inputs = static_cast<Inputs>(3)}},
      {"smoothing", {.smoothing = 0.6}},
      {"hidden_units", {.hidden_units = -1}},
      {"descent", {.descent = static_cast<Descent>(2)}},
      {"learning_rate", {.learning_rate = 0.0}},
      {"learning_rate", {.learning_rate = std::numeric_limits<double>::quiet_NaN()}},
      {"dropout", {.dropout = 1.0}},
      {"weight_decay", {.weight_decay = -1.0}},
      {"batch_size", {.batch_size = 0}},
      {"max_epochs", {.max_epochs = 0}},
      {"threads", {.threads = -1}}};
  for (const auto& [name, options] : cases) {
    CHECK_THROWS_WITH(Model(options), contains(name));
  }
}

TEST_CASE("labels that are never or always on stay so") {
  auto [X, Y] = sign_task(200, 5, 3);
  Y.col(1).setZero();
  Y.col(2).setOnes();
  Options unsmoothed = thorough;
  unsmoothed.smoothing = 0;
  unsmoothed.open = GENERATE(true, false);
  const float margin = unsmoothed.open ? 0.01F : 1e-6F;
  const Model model = fitted(X, Y, unsmoothed);
  const Matrix<float> p = model.predict_proba(X);
  CHECK(p.col(1).maxCoeff() < margin);
  CHECK(p.col(2).minCoeff() > 1 - margin);
  CHECK(p.maxCoeff() <= 1);
  CHECK(error_rate(model.predict(X), Y) < 0.05);
}

TEST_CASE("a single label works, and with it rows that have no labels") {
  const auto [X, Y] = sign_task(200, GENERATE(1, 5), 1);
  const Model model = fitted(X, Y, thorough);
  for (const Decision decision : {Decision::marginal, Decision::joint, Decision::f1}) {
    CHECK(error_rate(model.predict(X, decision), Y) < 0.15);
  }
}

TEST_CASE("a single distinct label set is always predicted, even from one row") {
  const Index rows = GENERATE(1, 2, 50);
  LabelMatrix Y = LabelMatrix::Zero(50, 3);
  Y.col(1).setConstant(GENERATE(0, 1));
  const Model model = fitted(sign_task(rows, 4, 1).X, Y.topRows(rows));
  const Matrix<double> X_new = sign_task(50, 4, 1, 2).X;
  for (const Decision decision : {Decision::marginal, Decision::joint, Decision::f1}) {
    CHECK(error_rate(model.predict(X_new, decision), Y) == 0);
  }
}

TEST_CASE("constant features give the label frequencies, and 110, 101 and 011 give 111") {
  LabelMatrix Y = LabelMatrix::Ones(300, 3);
  for (Index row = 0; row < Y.rows(); ++row) {
    Y(row, row % 3) = 0;
  }
  const Matrix<double> X = Matrix<double>::Constant(300, 2, GENERATE(0.0, 3.0));
  const Model model = fitted(X, Y, thorough);
  CHECK(model.predict_proba(X).isConstant(2.0F / 3, 0.1F));
  CHECK(model.predict(X).isOnes());
  CHECK(model.predict(X.row(0), Decision::joint).sum() == 2);
  CHECK(support::round_trip<Model>(model).predict_proba(X) == model.predict_proba(X));
}

}  // namespace hash_crbm_test
