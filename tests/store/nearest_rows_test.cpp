#include <algorithm>
#include <hashcrbm/store/nearest_rows.hpp>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace nearest_rows_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;
using support::IdVector;
using support::random_matrix;

/// Each row's label set is its own number.
NearestRows<double> stored(const Features<double>& X, std::size_t rows) {
  ThreadPool pool;
  return {X,   first_ids(rows), first_ids(to_size(X.rows())), {}, AnyRetriever<double>(), false,
          pool};
}

TEST_CASE("the nearest rows come in order, and are near by the true distance too") {
  Random random(1);
  const Matrix<double> X = random_matrix(2000, 4, random);
  const Features<double> inputs(X);
  const NearestRows<double> nearest = stored(inputs, 1900);
  NearestRows<double>::Scratch scratch;
  double nearer = 0;  // The rows that are truly nearer than one that was found.
  for (Index row = 1900; row < 2000; ++row) {
    const Vector<double> distances = (X.topRows(1900).rowwise() - X.row(row)).rowwise().norm();
    const auto found = nearest.find(inputs.row(row), 10, {}, scratch);
    REQUIRE(found.size() == 10);
    CHECK(std::ranges::is_sorted(found, {}, &Neighbour::distance));
    for (const Neighbour& neighbour : found) {
      REQUIRE(neighbour.set < 1900);
      nearer += static_cast<double>((distances.array() < distances(neighbour.set)).count()) / 1000;
    }
  }
  CHECK(nearer < 95);  // A tenth of what chance gives.
}

TEST_CASE("a stored row finds itself at distance 0, unless it is excluded") {
  Random random(2);
  const Features<double> X(random_matrix(300, 6, random));
  const NearestRows<double> nearest = stored(X, 300);
  NearestRows<double>::Scratch scratch;
  const auto rows_near = [&](Id row, const IdVector& excluded) {
    IdVector rows;
    for (const auto [set, distance] : nearest.find(X.row(row), 30, excluded, scratch)) {
      CHECK((set != row || distance == 0));
      rows.push_back(set);
    }
    return rows;
  };
  for (Id row = 0; row < 300; row += 30) {
    IdVector expected = rows_near(row, {});
    REQUIRE(std::erase(expected, row) == 1);
    IdVector others = rows_near(row, {row});
    others.pop_back();
    CHECK(others == expected);
  }
}

TEST_CASE("rows that are not stored choose none of the columns that the hash reads") {
  const auto wide = [](Id first_of_others) {
    Features<double> X(9000);
    for (Id row = 0; row < 140; ++row) {
      for (Id i = 0; i < 50; ++i) {
        X.add(row < 100 ? 45 * row + i : first_of_others + i, 1);
      }
      X.end_row();
    }
    return X;
  };
  CHECK(support::same_bytes(stored(wide(5000), 100), stored(wide(8000), 100)));
}

}  // namespace nearest_rows_test
