#include <algorithm>
#include <hashcrbm/evaluation/cross_validate.hpp>
#include <set>
#include <vector>

#include "support/arff_text.hpp"
#include "support/catch.hpp"
#include "support/synthetic.hpp"

namespace cross_validate_test {

using namespace hashcrbm;

/// Label i is on in about one row in 2ⁱ⁺¹.
LabelMatrix skewed_labels(Index rows, Index labels) {
  Random random(3);
  return LabelMatrix::NullaryExpr(
      rows, labels, [&](Index, Index label) { return random.below(2U << label) == 0 ? 1 : 0; });
}

/// How often each label is on in each fold. The last column has the folds' sizes.
LabelMatrix fold_counts(const LabelMatrix& Y, const FoldOptions& options) {
  LabelMatrix counts = LabelMatrix::Zero(options.folds, Y.cols() + 1);
  for (Index row = 0; const Id fold : stratified_folds(Y, options)) {
    counts.row(fold).head(Y.cols()) += Y.row(row++);
    ++counts(fold, Y.cols());
  }
  return counts;
}

TEST_CASE("stratified folds share out even the rarest labels") {
  const LabelMatrix Y = skewed_labels(1000, 8);
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const LabelMatrix counts = fold_counts(Y, {.folds = 5, .seed = seed});
    const LabelMatrix spread = counts.colwise().maxCoeff() - counts.colwise().minCoeff();
    CAPTURE(seed, spread);
    CHECK(spread.maxCoeff() <= 1);
    CHECK(counts.rightCols(1).sum() == 1000);
  }
}

TEST_CASE("no fold is empty, whatever the labels") {
  for (const LabelMatrix& Y :
       {skewed_labels(9, 3), LabelMatrix(LabelMatrix::Zero(9, 2)),
        LabelMatrix(LabelMatrix::Ones(9, 2)), LabelMatrix(LabelMatrix::Identity(9, 9))}) {
    for (int folds = 2; folds <= 9; ++folds) {
      CHECK(fold_counts(Y, {.folds = folds}).rightCols(1).minCoeff() > 0);
    }
  }
}

TEST_CASE("the seed decides the folds") {
  const LabelMatrix Y = skewed_labels(100, 3);
  CHECK(stratified_folds(Y, {.seed = 1}) == stratified_folds(Y, {.seed = 1}));
  CHECK(stratified_folds(Y, {.seed = 1}) != stratified_folds(Y, {.seed = 2}));
}

/// The first feature of the rows that a model was fitted on, and then asked about.
struct Seen {
  std::multiset<double> training;
  std::multiset<double> test;
};

/// Predicts that its one label is on, and records what it is shown.
struct Spy {
  std::vector<Seen>* folds = nullptr;

  static std::multiset<double> first_feature(const Features<double>& X) {
    const Matrix<double> dense = X.to_dense();
    return {dense.col(0).begin(), dense.col(0).end()};
  }

  [[nodiscard]] Index label_count() const { return 1; }

  void fit(const Features<double>& X, const Labels&, int* fits = nullptr) const {
    folds->push_back({.training = first_feature(X), .test = {}});
    if (fits != nullptr) {
      ++*fits;
    }
  }

  void for_each_posterior(const Features<double>& X, auto visit) const {
    folds->back().test = first_feature(X);
    const LabelSets sets = support::all_subsets(1);
    const std::vector<Id> on{1};
    const std::vector<double> certain{1};
    for (Index row = 0; row < X.rows(); ++row) {
      visit(row, Posterior<double>{&sets, on, certain});
    }
  }
};

static_assert(TrainableModel<Spy> && TrainableModel<Spy, int*>);
static_assert(!TrainableModel<Spy, double> && !TrainableModel<int>);

TEST_CASE("cross-validation tests each row once, on a model that has not seen it") {
  const Matrix<double> X = Eigen::VectorXd::LinSpaced(30, 1, 30);
  const LabelMatrix Y = skewed_labels(30, 1);
  std::vector<Seen> folds;
  int fits = 0;
  const Evaluation result = cross_validate(Spy{&folds}, X, Y, {.folds = 4}, &fits);
  CHECK(fits == 4);

  std::multiset<double> tested;
  for (Seen& fold : folds) {
    tested.insert(fold.test.begin(), fold.test.end());
    fold.training.merge(fold.test);
    CHECK(fold.training == Spy::first_feature(X));
  }
  CHECK(tested == Spy::first_feature(X));
  CHECK(result == evaluate(Spy{&folds}, X, Y));
}

TEST_CASE("a fold's fill values come from its training rows alone") {
  const Table table =
      support::arff("@attribute x real\n@attribute y real\n@data\n1,1\n2,1\n3,1\n?,1");
  std::vector<Seen> folds;
  cross_validate(Spy{&folds}, table, LastColumns{1}, {.folds = 4});
  std::set<std::multiset<double>> training;
  for (const Seen& fold : folds) {
    training.insert(fold.training);
  }
  // The whole table's median, 2, would give 1 2 3 in place of 1 1 3, and 1 2 2 in place of 1 1 2.
  CHECK(training == std::set<std::multiset<double>>{{2, 2, 3}, {1, 1, 3}, {1, 1, 2}, {1, 2, 3}});
}

TEST_CASE("cross-validation refuses folds that it cannot make or learn from") {
  const Matrix<double> X{{1}, {2}};
  const LabelMatrix Y{{1}, {0}};
  std::vector<Seen> folds;
  const Spy spy{&folds};
  CHECK_THROWS_WITH(cross_validate(spy, X, Y, {.folds = 1}), contains("at least 2 folds"));
  CHECK_THROWS_WITH(cross_validate(spy, X, Y), "5 folds need as many rows, but there are 2");
  CHECK_THROWS_WITH(cross_validate(spy, X, Y.topRows(1)), contains("Y has 1"));
  CHECK_THROWS_WITH(cross_validate(spy, X, Labels::at_least(Y), {.folds = 2}),
                    contains("known label to learn from"));
}

}  // namespace cross_validate_test
