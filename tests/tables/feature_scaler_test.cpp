#include <cmath>
#include <hashcrbm/tables/scaling/feature_scaler.hpp>
#include <limits>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace feature_scaler_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;
using support::random_matrix;

Matrix<double> scaled(const Features<double>& X) {
  return FeatureScaler(X).transform<double>(X).to_dense();
}

struct SavedScaler {
  FeatureScaler scaler;

  static void fields(auto& self, Archive auto& archive) {
    archive.sections("", [&](auto section) { FeatureScaler::list_sections(self.scaler, section); });
    archive.require(self.scaler.is_consistent(), "the scaler is inconsistent");
  }
};

FeatureScaler reloaded(const FeatureScaler& scaler) {
  return support::round_trip<SavedScaler>(SavedScaler{scaler}).scaler;
}

bool all_close(const Matrix<double>& a, const Matrix<double>& b, double tolerance) {
  return a.cols() == b.cols() && ((a - b).array().abs() <= tolerance).all();
}

TEST_CASE("dense columns get mean 0 and variance 1") {
  Random random(1);
  const Matrix<double> X = random_matrix(200, 4, random, 7);
  Matrix<double> expected = X.rowwise() - X.colwise().mean();
  expected.colwise().normalize();
  CHECK(all_close(scaled(X), expected * std::sqrt(200.0), 1e-12));
}

TEST_CASE("the features' unit does not matter") {
  Random random(2);
  const Matrix<double> X = random_matrix(100, 20, random, 1, GENERATE(1.0, 0.1));
  for (const double unit : {1e-300, 1e-30, 1e30, 1e300}) {
    CAPTURE(unit);
    CHECK(all_close(scaled(Matrix<double>(X * unit)), scaled(X), 1e-12));
  }
}

TEST_CASE("an offset is removed before anything is rounded to float") {
  Random random(3);
  const Matrix<double> X = random_matrix(100, 3, random);
  const Features<double> shifted(Matrix<double>(X.array() + GENERATE(1e6, -1e12)));
  CHECK(all_close(FeatureScaler(shifted).transform<float>(shifted).to_dense().cast<double>(),
                  scaled(X), 1e-3));
}

TEST_CASE("the largest and smallest doubles give a scaler that can be saved and used") {
  using Limits = std::numeric_limits<double>;
  const double big = Limits::max();
  const double tiny = Limits::denorm_min();
  const Matrix<double> X{{big, tiny, big}, {-big, 0, big}, {-big, tiny, big / 2}, {big, 0, -big}};
  const auto scaler = reloaded(FeatureScaler(X));
  const Matrix<float> result = scaler.transform<float>(X).to_dense();
  CHECK((result.array().abs() <= 10).all());
  CHECK(result(0, 0) - result(1, 0) > 1);
}

TEST_CASE("wild values keep their order, and do not flatten their column") {
  Random random(4);
  Matrix<double> X = random_matrix(200, 1, random);
  X.topRows(3) = Matrix<double>{{1e3}, {1e50}, {1e100}};
  X.bottomRows(GENERATE(1, 40)).setConstant(-9999);
  const Matrix<double> result = scaled(X);
  for (Index row = 1; row < X.rows(); ++row) {
    CHECK((result(row) <=> result(row - 1)) == (X(row) <=> X(row - 1)));
  }
  const auto body = result.middleRows(3, 150);
  CHECK(body.maxCoeff() - body.minCoeff() > 1.5);
  CHECK(result.cwiseAbs().maxCoeff() < 10);
}

TEST_CASE("sparse weights keep their proportions, even in a column that most rows have") {
  Random random(8);
  Matrix<double> X = random_matrix(200, 40, random, 1, 0.1).cwiseAbs();
  X.col(0) = random_matrix(200, 1, random, 0.5, 0.9).cwiseAbs();
  const Matrix<double> result = scaled(X).leftCols(40);
  CHECK(all_close(result.rowwise().normalized(), X.rowwise().normalized(), 1e-12));
}

TEST_CASE("counts grow without bound, and a rarer one weighs more") {
  Matrix<double> X = Matrix<double>::Identity(20, 20);
  X.col(19).head(8).setOnes();
  X(1, 1) = 1000;
  X(2, 2) = 2000;
  const Matrix<double> result = scaled(X);
  CHECK(result(0, 0) > 1.5 * result(0, 19));
  CHECK(result(2, 2) / result(2, 19) > result(1, 1) / result(1, 19));
}

TEST_CASE("columns that are constant, or differ only by rounding, are left out") {
  const Matrix<double> X{{5, 0, 0.3, 1}, {5, 0, 0.1 + 0.2, 3}};
  CHECK(FeatureScaler(X).inputs() == 4);
  CHECK(all_close(scaled(X), Matrix<double>{{-1}, {1}}, 1e-12));
  CHECK(FeatureScaler(Matrix<double>(X.leftCols(3))).outputs() == 0);
}

TEST_CASE("sparse data stays sparse beside a column that is always set") {
  Random random(5);
  Matrix<double> X = random_matrix(200, 40, random, 1, 0.1);
  X.col(39) = random_matrix(200, 1, random).array() + 1000;
  const Features<float> result = FeatureScaler(X).transform<float>(X);
  CHECK_FALSE(result.is_dense());
  CHECK(std::ssize(result.values()) == (X.array() != 0).count() + 200);  // And each row's length.
  const Matrix<double> values = result.to_dense().cast<double>();
  CHECK(all_close(values.col(0), scaled(Matrix<double>(X.col(39))), 1e-6));
  CHECK(all_close(values.middleCols(1, 39).cwiseSign(), X.leftCols(39).cwiseSign(), 0));
}

TEST_CASE("the scaler depends on the values alone, not on their storage or address") {
  Random random(6);
  const Features<double> dense(random_matrix(101, 30, random, 1, GENERATE(0.8, 0.1)));
  const Features<double> sparse = dense.transposed().transposed();
  CHECK(support::same_bytes(FeatureScaler(dense, {}, false), FeatureScaler(sparse, {}, false)));
  const FeatureScaler first(dense);
  CHECK(all_close(first.transform<double>(sparse).to_dense(), scaled(dense), 0));
  std::vector<std::string> ballast;
  for (std::size_t i = 0; i < 8; ++i) {
    ballast.emplace_back(101 * sizeof(double) - 1, ' ');  // Takes the memory that a column had.
    CHECK(support::same_bytes(FeatureScaler(sparse), first));
  }
}

TEST_CASE("the identity scaler changes nothing and refuses what a float cannot hold") {
  const Matrix<double> X{{1, 0, -3}, {1, 0, 1e300}};
  const auto scaler = reloaded(FeatureScaler(X, {}, false));
  CHECK(all_close(scaler.transform<double>(X).to_dense(), X, 0));
  CHECK_THROWS_WITH(scaler.transform<float>(X), contains("column 2") && contains("scale_features"));
}

TEST_CASE("the scaler refuses no rows and another width") {
  CHECK_THROWS_WITH(FeatureScaler(Features<double>(3)), contains("no rows"));
  const FeatureScaler scaler(Matrix<double>{{1, 2}, {3, 4}});
  CHECK_THROWS_WITH(scaler.transform<float>(Matrix<double>{{1, 2, 3}}),
                    contains("3 columns") && contains("on 2"));
}

/// Counts of 60 words, of which a row has about six.
Matrix<double> counts(Random& random) {
  return (2 * random_matrix(300, 60, random, 1, 0.1).array().abs()).ceil();
}

TEST_CASE("one fraction among counts changes no other row") {
  Random random(9);
  Matrix<double> X = counts(random);
  X.col(59).setZero();
  X(0, 59) = X(0, 3) = 1;
  const Matrix<double> before = scaled(X);
  X(0, GENERATE(3, 59)) = 0.5;  // In a common column, or as the only value of a rare one.
  CHECK(FeatureScaler(X).blocks().front() == Block{BlockKind::counts, 0, 60});
  CHECK(all_close(scaled(X).bottomRows(299), before.bottomRows(299), 0.005));
}

TEST_CASE("counts and weights in one matrix are each scaled as they would be alone") {
  Random random(10);
  const Matrix<double> whole = counts(random);
  const Matrix<double> weights = random_matrix(300, 60, random, 0.01, 0.1).cwiseAbs();
  Matrix<double> X(300, 120);
  for (Index column = 0; column < 60; ++column) {
    X.col(2 * column) = weights.col(column);
    X.col(2 * column + 1) = whole.col(column);
  }
  const FeatureScaler scaler = reloaded(FeatureScaler(X));
  CHECK(scaler.blocks() == std::vector<Block>{{BlockKind::counts, 0, 60},
                                              {BlockKind::weights, 60, 60},
                                              {BlockKind::numbers, 120, 2}});
  const Matrix<double> result = scaler.transform<double>(X).to_dense();
  CHECK(all_close(result.leftCols(60), scaled(whole).leftCols(60), 1e-12));
  CHECK(all_close(result.middleCols(60, 60), scaled(weights).leftCols(60), 1e-12));
}

TEST_CASE("a category of many values leaves the numbers beside it as they would be alone") {
  Random random(11);
  Matrix<double> X = Matrix<double>::Zero(600, 303);
  X.rightCols(3) = random_matrix(600, 3, random, 1, 0.4);
  for (Index row = 0; row < 600; ++row) {
    X(row, row % 300) = 1;
  }
  const FeatureScaler scaler(X, std::vector<Block>{{BlockKind::categories, 0, 300}});
  CHECK(scaler.blocks() ==
        std::vector<Block>{{BlockKind::numbers, 0, 3}, {BlockKind::categories, 3, 300}});
  const Matrix<double> result = reloaded(scaler).transform<double>(X).to_dense();
  CHECK(all_close(result.leftCols(3), scaled(Matrix<double>(X.rightCols(3))), 1e-12));
  CHECK(all_close(result.rightCols(300), 2 * X.leftCols(300), 1e-12));
}

}  // namespace feature_scaler_test
