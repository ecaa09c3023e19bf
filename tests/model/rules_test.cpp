#include <algorithm>
#include <cmath>
#include <hashcrbm/hashcrbm.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

// What the boosted tables are for, through the whole model.
namespace rules_test {

using namespace hashcrbm;
using support::error_rate;
using support::random_matrix;
using Rows = std::vector<std::vector<Value>>;

int bit(bool holds) { return holds ? 1 : 0; }

/// A different word for each number.
std::string word(std::size_t number) {
  std::string letters;
  for (int i = 0; i < 5; ++i, number /= 26) {
    letters += static_cast<char>('a' + number % 26);
  }
  return letters;
}

/// The label of the table's last column, which is "y", from the columns "a" and "b".
struct OneLabel {
  HashCRBM<float> model;

  OneLabel(std::size_t count, auto draw, const Options& options = {}) : model(options) {
    model.fit(make_dataset(table(count, draw), LastColumns{1}));
  }

  static Table table(std::size_t count, auto draw) {
    Rows rows(count);
    std::ranges::generate(rows, draw);
    return make_table({"a", "b", "y"}, rows);
  }

  [[nodiscard]] double error(auto draw) const {
    const Dataset test = make_dataset(table(500, draw), model.schema().value());
    return error_rate(model.predict(test.X), test.Y.to_dense());
  }

  [[nodiscard]] Matrix<float> probabilities(auto draw) const {
    return model.predict_proba(encode_features(table(100, draw), model.schema().value()));
  }
};

/// Label i is on in a band of one column, or where two columns differ in sign.
support::Task rules_task(Index rows, Index labels, std::uint64_t seed) {
  Random random(seed);
  support::Task task{random_matrix(rows, 6, random), LabelMatrix(rows, labels)};
  for (Index i = 0; i < labels; ++i) {
    const auto x = task.X.col(i % 6).array();
    const double width = 0.5 + 0.01 * static_cast<double>(i);
    task.Y.col(i) = i % 3 == 0 ? (x * task.X.col(5).array() < 0).cast<int>().eval()
                               : (x.abs() < width).cast<int>().eval();
  }
  return task;
}

TEST_CASE("rules on a bare matrix are learned, for few labels and for more than 64") {
  const Index labels = GENERATE(3, 70);
  const auto [X, Y] = rules_task(700, labels, 1);
  const auto [X_new, Y_new] = rules_task(300, labels, 2);
  HashCRBM<float> model;
  model.fit(X, Y);
  CHECK((model.predict(X_new) - Y_new).cwiseAbs().colwise().sum().maxCoeff() <= 9);
  CHECK(support::round_trip<HashCRBM<float>>(model).predict_proba(X_new) ==
        model.predict_proba(X_new));
}

TEST_CASE("one rare rule among many commoner linear labels is found, and only it costs tables") {
  Random random(1);
  const Matrix<double> weights = random_matrix(4, 100, random);
  const auto draw = [&](Index rows) {
    support::Task task{random_matrix(rows, 5, random), {}};
    task.Y = ((task.X.leftCols(4) * weights + random_matrix(rows, 100, random, 2)).array() > 0)
                 .cast<int>();
    task.Y.col(99) = (task.X.col(4).array().abs() < 0.1).cast<int>();
    return task;
  };
  const auto [X, Y] = draw(1000);
  const auto [X_new, Y_new] = draw(500);
  HashCRBM<float> model;
  model.fit(X, Y);
  CHECK(error_rate(model.predict(X_new).col(99), Y_new.col(99)) < 0.01);
  HashCRBM<float> all_tables({.inputs = Inputs::tables});
  all_tables.fit(X, Y);
  const auto bytes = [](const HashCRBM<float>& fitted) {
    std::ostringstream file;
    save(fitted, file);
    return file.str().size();
  };
  CHECK(3 * bytes(model) < bytes(all_tables));
}

TEST_CASE("in a table of mostly zeros, no column moves a rule on another") {
  Random random(1);
  const auto band = [](const Matrix<double>& X) {
    return LabelMatrix((X.col(0).array() > 0.5 && X.col(0).array() < 1.2).cast<int>());
  };
  const Matrix<double> X = random_matrix(2000, 20, random, 1, 0.15).cwiseAbs();
  HashCRBM<float> model;
  model.fit(X, band(X));
  Matrix<double> X_new = random_matrix(1000, 20, random, 1, 0.15).cwiseAbs();
  X_new.rightCols(3).setConstant(1e6);
  CHECK(error_rate(model.predict(X_new), band(X_new)) < 0.01);
}

TEST_CASE("the tables are the same on any number of threads, and can be cancelled") {
  const auto [X, Y] = rules_task(400, 11, 1);
  HashCRBM<double> alone({.inputs = Inputs::tables, .threads = 1});
  HashCRBM<double> shared({.inputs = Inputs::tables, .threads = 3});
  alone.fit(X, Y);
  shared.fit(X, Y);
  CHECK(alone.predict_proba(X) == shared.predict_proba(X));

  const Features<double> inputs(X);
  const Labels labels(Y);
  const std::vector<Id> rows = detail::first_ids(400);
  int reports = 0;
  const auto cancel = [&](double /*done*/) { detail::require(++reports < 5, "stop"); };
  CHECK_THROWS_WITH(
      BoostedTables<double>().fit({.X = inputs, .Y = labels, .rows = rows, .report = cancel}),
      "stop");
}

TEST_CASE("the tables follow the weights, and leave unknown labels out") {
  // Of the rows that know it, those with the label weigh four times as much, and are as many.
  Random random(1);
  const Matrix<double> X = random_matrix(1200, 2, random);
  Labels Y(2);
  std::vector<double> weights;
  for (Index row = 0; row < X.rows(); ++row) {
    const std::vector<Id> first{0};
    row % 3 == 2 ? Y.push_back({}, first) : Y.push_back(row % 3 == 0 ? Ids(first) : Ids());
    weights.push_back(row % 3 == 0 ? 4 : 1);
  }
  Y.set_weights(weights);
  const Features<double> inputs(X);
  const std::vector<Id> rows = detail::first_ids(1200);
  BoostedTables<double> tables;
  tables.fit({.X = inputs, .Y = Y, .rows = Ids(rows).first(900), .held_out = Ids(rows).last(300)});
  Shortlist<double> shortlist{.length = 2};
  tables.score(inputs.row(1000), shortlist);
  REQUIRE(shortlist.labels.size() == 1);
  CHECK_THAT(shortlist.labels[0].score, WithinAbs(std::log(4), 0.2));
}

TEST_CASE("a missing number is told from the median that fills it in") {
  Random random(1);
  const auto draw = [&]() -> std::vector<Value> {
    const auto a = static_cast<double>(random.below(5));
    const double b = random.centred();
    const bool is_missing = random.uniform() < 0.3;
    return {is_missing ? Value("") : Value(a), b, bit(is_missing ? b > 0 : a == 2 && b < 0)};
  };
  CHECK(OneLabel(800, draw, {.inputs = Inputs::tables}).error(draw) < 0.01);
}

TEST_CASE("whole numbers that are codes are learned without a flag, however many there are") {
  const std::size_t stores = GENERATE(100U, 600U);
  Random random(1);
  const auto draw = [&]() -> std::vector<Value> {
    const std::size_t store = random.below(stores);
    return {static_cast<double>(1000 + store), random.centred(), bit(detail::mix(store) % 5 < 2)};
  };
  CHECK(OneLabel(12 * stores, draw).error(draw) < 0.02);
}

TEST_CASE("a column far beyond its training range moves no label that does not depend on it") {
  Random random(1);
  const auto draw = [&]() -> std::vector<Value> {
    const double b = random.centred();
    return {1000 * random.uniform(), b, bit(b + random.centred() > 0)};
  };
  const Inputs inputs = GENERATE(Inputs::features, Inputs::kernel, Inputs::tables);
  const OneLabel fitted(1500, draw, {.inputs = inputs});
  const auto at = [&](double amount) {
    return fitted.probabilities(
        [&, b = -1.5]() mutable -> std::vector<Value> { return {amount, b += 0.03, 0}; });
  };
  CHECK((at(1e4) - at(1000)).cwiseAbs().mean() < 0.04F);
  CHECK((at(-1e300) - at(0)).cwiseAbs().mean() < 0.04F);
}

TEST_CASE(
    "a new category gets about the rate of categories, whether or not training had rare ones") {
  // The commonest merchant always has the label, and so do missing ones.
  const auto [merchants, share_of_first] =
      GENERATE(table<std::size_t, double>({{60, 0}, {3000, 0.1}, {3000, 0.6}}));
  CAPTURE(merchants, share_of_first);
  Random random(1);
  const auto draw = [&]() -> std::vector<Value> {
    const double u = random.uniform();
    const std::size_t merchant = u < share_of_first ? 0 : random.below(1 + random.below(merchants));
    return {u > 0.95 ? "" : word(merchant), random.centred(), bit(u > 0.95 || merchant % 5 < 2)};
  };
  const Matrix<float> p = OneLabel(2500, draw).probabilities([&]() -> std::vector<Value> {
    return {word(5000 + random.below(99)), random.centred(), 0};
  });
  CHECK(p.minCoeff() > 0.2F);
  CHECK(p.maxCoeff() < 0.6F);
}

TEST_CASE("a third value in a column of two gets the mean of those two") {
  Random random(1);
  const auto draw = [&]() -> std::vector<Value> {
    const bool is_first = random.uniform() < 0.6;
    return {word(is_first ? 1 : 2), random.centred(), bit(is_first)};
  };
  const Matrix<float> p = OneLabel(500, draw).probabilities(
      [&]() -> std::vector<Value> { return {word(3), random.centred(), 0}; });
  CHECK((p.array() - 0.5F).abs().maxCoeff() < 0.1F);
}

TEST_CASE("a new store number gets about the rate of stores, within their range or beyond it") {
  Random random(1);
  const OneLabel fitted(3000, [&]() -> std::vector<Value> {
    const std::size_t store = random.below(200);
    return {static_cast<double>(10 * store), random.centred(), bit(detail::mix(store) % 5 < 2)};
  });
  const Matrix<float> p = fitted.probabilities([&]() -> std::vector<Value> {
    return {static_cast<double>(10 * random.below(300) + 5), random.centred(), 0};
  });
  CHECK(p.minCoeff() > 0.2F);
  CHECK(p.maxCoeff() < 0.6F);
}

TEST_CASE("a huge count in sparse data hides no other feature") {
  const support::SparseTask task = support::keyword_task(600, 5, 2, 1);
  HashCRBM<float> model;
  model.fit(task.X, task.Y);
  Matrix<double> X = task.X.to_dense().cast<double>();
  X.col(20).setConstant(1e30);
  CHECK(error_rate(model.predict(X), task.Y.to_dense()) < 0.005);
}

TEST_CASE("a label's probability does not borrow the evidence for one that goes with it") {
  // A shared cause makes the labels go together, but each column tells only of its own label.
  Random random(1);
  const auto cause_task = [&](Index rows) {
    support::Task task{random_matrix(rows, 2, random), LabelMatrix(rows, 2)};
    for (Index row = 0; row < rows; ++row) {
      task.Y.row(row) = (task.X.row(row).array() + 1.5 * random.centred() > 0).cast<int>();
    }
    return task;
  };
  const auto [X, Y] = cause_task(4000);
  HashCRBM<float> model;
  model.fit(X, Y);
  const Matrix<float> p = model.predict_proba(Matrix<double>{{0, -1.5}, {0, 1.5}});
  CHECK_THAT(double{p(1, 0)}, WithinAbs(double{p(0, 0)}, 0.07));
}

}  // namespace rules_test
