#include <hashcrbm/core/feature_view.hpp>
#include <hashcrbm/core/lanes.hpp>
#include <hashcrbm/core/lists.hpp>
#include <hashcrbm/tables/scaling/columns.hpp>
#include <limits>
#include <vector>

#include "support/catch.hpp"
#include "support/synthetic.hpp"

namespace feature_view_test {

using namespace hashcrbm;
using support::IdVector;

TEST_CASE("a view reads a matrix where it lies, in any precision and layout") {
  Eigen::MatrixXf dense{{1, 0, 3}, {0, 5, -6}};
  Eigen::SparseMatrix<float, Eigen::RowMajor> sparse = dense.sparseView();
  Features<float> features(dense);
  const std::vector<FeatureView> views{dense, sparse, features};
  // A copy would not see these changes.
  dense(1, 2) = sparse.coeffRef(1, 2) = features.values().back() = 7;
  const Matrix<double> expected{{1, 0, 3}, {0, 5, 7}};
  for (const FeatureView& view : views) {
    CHECK(view.to_dense() == expected);
    CHECK(view.select(IdVector{1, 1}).to_dense() == expected.row(1).replicate(2, 1));
    const Features<double> copy = view;
    CHECK((copy.storage() == view.storage() && copy.to_dense() == expected));
  }
  CHECK(views[1].storage() == Storage::sparse);
  CHECK(FeatureView(dense.transpose()).to_dense() == expected.transpose());
  CHECK(FeatureView(dense.col(1)).to_dense() == expected.col(1));
  CHECK(FeatureView(dense.row(1).tail(2)).to_dense() == expected.row(1).tail(2));
}

TEST_CASE("a view keeps what it had to evaluate, and refuses what is not finite") {
  Eigen::MatrixXf X{{1, 0}, {2, 3}};
  const FeatureView doubled = 2 * X;
  const FeatureView by_column = Eigen::SparseMatrix<float>(X.sparseView());
  X(1, 0) = std::numeric_limits<float>::quiet_NaN();
  CHECK(doubled.to_dense() == Matrix<double>{{2, 0}, {4, 6}});
  CHECK(by_column.to_dense() == Matrix<double>{{1, 0}, {2, 3}});
  CHECK_THROWS_WITH(FeatureView(X), contains("finite, but row 1, column 0"));
}

TEST_CASE("columns come out in order, also from a matrix that takes several slabs") {
  constexpr Index rows = 300'000;
  Matrix<float> X(rows, 9);
  for (Index i = 0; i < X.size(); ++i) {
    X.data()[i] = static_cast<float>(i % 1000);
  }
  const FeatureView view = X;
  Id next = 0;
  detail::for_each_column(view, detail::non_zeros_by_column(view),
                          [&](Id column, std::span<const double> values) {
                            std::vector<double> expected;
                            for (Index row = 0; row < rows; ++row) {
                              if (const float x = X.data()[row * 9 + column]; x != 0) {
                                expected.push_back(x);
                              }
                            }
                            CHECK(column == next++);
                            CHECK(std::ranges::equal(values, expected));
                          });
  CHECK(next == 9);
}

TEST_CASE("grouping keeps the order within each list, and the empty lists") {
  const auto lists = detail::Lists<Id>::grouped(4, [](auto put) {
    for (const Id item : {12U, 30U, 10U, 31U}) {
      put(item / 10, item);
    }
  });
  REQUIRE(lists.size() == 4);
  CHECK((lists[0].empty() && lists[2].empty()));
  CHECK(support::to_vector(lists[1]) == IdVector{12, 10});
  CHECK(support::to_vector(lists[3]) == IdVector{30, 31});
}

TEMPLATE_TEST_CASE("lanes agree with scalar arithmetic at every length, and stay in bounds", "",
                   float, double) {
  using Lanes = detail::Lanes<TestType>;
  for (std::size_t size = 0; size < 40; ++size) {
    std::vector<TestType> x(size);
    std::vector<TestType> out(size + 1, 99);
    std::iota(x.begin(), x.end(), TestType{-3});
    detail::map_lanes(
        std::span(out).first(size),
        [](Lanes a) { return (1 + (-a / 8).exp()).log() * a.abs().min(2).max(0.5); }, x.data());
    for (std::size_t i = 0; i < size; ++i) {
      const double a = x[i];
      CHECK_THAT(double{out[i]},
                 WithinRel(std::log1p(std::exp(-a / 8)) * std::clamp(std::abs(a), 0.5, 2.0), 1e-4));
    }
    CHECK(out.back() == 99);
    CHECK(detail::sum_of<TestType>(x) == std::accumulate(x.begin(), x.end(), TestType{0}));
  }
}

TEST_CASE("a view reads a strided slice, and outlives a temporary block") {
  const Matrix<double> X{{1, 2}, {3, 4}, {5, 6}};
  const FeatureView top = X.topRows(2);
  CHECK(top.to_dense() == X.topRows(2));
  CHECK(FeatureView(X(Eigen::seq(0, 2, 2), Eigen::seq(0, 1))).to_dense() ==
        Matrix<double>{{1, 2}, {5, 6}});
}

}  // namespace feature_view_test
