#include <algorithm>
#include <hashcrbm/fitting/split.hpp>
#include <hashcrbm/posterior/sets/stored_counts.hpp>
#include <map>
#include <set>
#include <vector>

#include "support/catch.hpp"
#include "support/synthetic.hpp"

namespace split_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;
using support::IdVector;

/// 200 rows that have `inputs` distinct inputs, and are in up to `group_count` groups or in none.
struct Rows {
  Matrix<double> X = Matrix<double>(200, 1);
  IdVector given;

  Rows(std::size_t inputs, std::size_t group_count, Random random) {
    for (Index row = 0; row < 200; ++row) {
      X(row) = static_cast<double>(random.below(inputs));
      if (group_count > 0) {
        given.push_back(row % 10 == 0 ? Labels::no_group
                                      : static_cast<Id>(random.below(group_count)));
      }
    }
  }

  [[nodiscard]] bool are_related(Id a, Id b) const {
    return X(a) == X(b) || (!given.empty() && given[a] != Labels::no_group && given[a] == given[b]);
  }
};

TEST_CASE(
    "a fold trains on just the rows that share neither group nor inputs with a held-out one") {
  const std::uint64_t seed = GENERATE(0U, 1U, 2U);
  const Rows rows(GENERATE(40U, 150U, 100'000U), GENERATE(0U, 7U, 60U), Random(seed));
  const Split split(RowGroups(rows.X, rows.given), 5, 5, seed);
  REQUIRE(split.folds.size() == 5);
  CHECK_THAT(split.all, UnorderedEquals(first_ids(200)));
  std::map<double, std::set<std::size_t>> folds_of_input;
  for (std::size_t i = 0; const auto& [training, held_out] : split.folds) {
    IdVector expected = first_ids(200);
    for (const Id row : held_out) {
      std::erase_if(expected, [&](Id other) { return rows.are_related(row, other); });
      folds_of_input[rows.X(row)].insert(i);
    }
    CHECK_THAT(training, UnorderedEquals(expected));
    CHECK(training.size() > 60);
    ++i;
  }
  // Each input is held out, and only once.
  CHECK(std::ranges::all_of(rows.X.reshaped(),
                            [&](double x) { return folds_of_input[x].size() == 1; }));
}

TEST_CASE("validation rows are the only fold, even where training has their inputs") {
  const Rows rows(40, 0, Random(1));
  const Split split(RowGroups(rows.X, {}, 50), 5, 5, 0);
  REQUIRE(split.folds.size() == 1);
  CHECK_THAT(split.all, UnorderedEquals(first_ids(150)));
  CHECK(split.folds[0].training == split.all);
  CHECK((split.folds[0].held_out.size() == 50 && std::ranges::min(split.folds[0].held_out) == 150));
}

TEST_CASE("repeats that disagree are each held out, and weigh one row between them") {
  const Matrix<double> X{{1}, {1}, {1}, {1}, {2}};
  Labels Y = LabelMatrix{{1}, {0}, {1}, {1}, {0}};
  Y.set_weights({1, 4, 2, 3, 7});
  const DistinctRows distinct(first_ids(5), RowGroups(X, {}), Y);
  CHECK(distinct.rows == IdVector{0, 1, 4});
  CHECK(distinct.weights == std::vector{1.5, 1.0, 7.0});
}

TEST_CASE("a held-out row's set counts leave out every row that is related to it") {
  const Rows rows(80, GENERATE(0U, 30U), Random(3));
  const RowGroups groups(rows.X, rows.given);
  const Labels Y = LabelMatrix::Zero(200, 1);
  const IdVector own_sets = first_ids(200);
  const StoredCounts counts(groups, Y, own_sets, 200);
  CHECK(counts.of_set == IdVector(200, 1));
  int seen = 0;
  const Split split(groups, 5, 5, 0);
  for (const auto& fold : split.folds) {
    for (const Id row : fold.held_out) {
      const Ids withheld = counts.of_group[groups.group(row)];
      CHECK(ascends(withheld));
      seen += static_cast<int>(std::ranges::count_if(own_sets, [&](Id other) {
        return rows.are_related(row, other) && !has_id(withheld, other);
      }));
    }
  }
  CHECK(seen == 0);
}

}  // namespace split_test
