#include <hashcrbm/instances.hpp>
#include <hashcrbm/store/hash_retriever.hpp>
#include <hashcrbm/store/shortlist_retriever.hpp>
#include <set>
#include <vector>

#include "support/catch.hpp"
#include "support/synthetic.hpp"

namespace retriever_test {

using namespace hashcrbm;
using support::IdVector;

using Hashed = HashRetriever<double, Dynamic>;

struct WritesWhileRetrieving : ExhaustiveRetriever {
  void retrieve(FeatureRow<double>, IdSet&);
};

struct CannotFit {
  void retrieve(FeatureRow<double>, IdSet&) const;
};

static_assert(Retriever<Hashed, double> && Retriever<ExhaustiveRetriever, float>);
static_assert(Retriever<ShortlistRetriever<float>, float> && !Retriever<Hashed, float>);
static_assert(!Retriever<WritesWhileRetrieving, double> && !Retriever<CannotFit, double>);
static_assert(!Retriever<SpectralHash<double, 7>, double>);

/// Rows that have the even-numbered label sets. The odd ones stand for those of held-out rows.
struct Stored {
  Random random{1};
  Features<double> X;
  LabelSets sets = support::all_subsets(6);
  IdVector set_of_row;

  explicit Stored(Index count) : X(support::random_matrix(count, 5, random)) {
    for (Id row = 0; row < count; ++row) {
      set_of_row.push_back(2 * row % 64);
    }
  }

  StoredRows<double> rows() const { return {X, set_of_row, sets}; }
};

template <Retriever<double> R>
IdVector retrieved(const R& retriever, FeatureRow<double> row) {
  IdSet found;
  found.insert(999);  // Left from an earlier query.
  retriever.retrieve(row, found);
  return support::to_vector(found.sorted());
}

TEST_CASE("the support is the distinct sets of the rows at most one flip away") {
  const Stored stored(100);
  Hashed retriever;
  retriever.fit(stored.rows(), {.hash = {.code_bits = 7}});
  const auto codes = retriever.hasher().encode(stored.X);
  for (Id row = 0; row < codes.size(); ++row) {
    std::set<Id> expected;
    for (Id other = 0; other < codes.size(); ++other) {
      if (distance(codes[row], codes[other]) <= 1) {
        expected.insert(stored.set_of_row[other]);
      }
    }
    CHECK(retrieved(retriever, stored.X.row(row)) == IdVector(expected.begin(), expected.end()));
  }
}

TEST_CASE("a long code still gives a new input enough candidates and at least one") {
  Stored stored(100);
  const int wanted = GENERATE(0, 10);
  Hashed retriever;
  retriever.fit(stored.rows(), {.hash = {.code_bits = 256}, .ball = {.min_candidates = wanted}});
  const Features<double> X_new(support::random_matrix(20, 5, stored.random));
  for (Index row = 0; row < X_new.rows(); ++row) {
    const auto count = std::ssize(retrieved(retriever, X_new.row(row)));
    CHECK(count >= std::max(wanted, 1));
    CHECK(count < 32);
  }
}

TEST_CASE("the shortlist has the length asked for, of stored sets, and usually the true one") {
  const auto [X, Y] = support::sign_task(900, 8, 6);
  const auto [sets, set_of_row] = number_sets(Y);
  const Features<double> all(X);
  IdVector training;
  IdVector stored;
  for (Id row = 0; row < 700; ++row) {
    if (set_of_row[row] != 5) {  // Set 5 stands for one that only held-out rows have.
      training.push_back(row);
      stored.push_back(set_of_row[row]);
    }
  }
  ShortlistRetriever<double> retriever;
  retriever.fit({all.select(training), stored, sets}, {.ball = {.min_candidates = 4}});
  std::ptrdiff_t recalled = 0;
  for (Id row = 700; row < 900; ++row) {
    const IdVector ids = retrieved(retriever, all.row(row));
    CHECK(ids.size() == 4);
    CHECK(std::ranges::count(ids, 5U) == 0);
    recalled += std::ranges::count(ids, set_of_row[row]);
  }
  CHECK(recalled > 170);  // Any four of the 64 sets would recall about 12.
  CHECK_THROWS_WITH(retriever.fit({all, set_of_row, sets}, {}), contains("at least 1"));
}

TEST_CASE("retrievers return only sets that rows have, and forget an earlier fit") {
  Hashed hashed;
  ExhaustiveRetriever exhaustive;
  const Stored stored(3);
  const RetrievalOptions options{.ball = {.min_candidates = 1000}};
  for (const Stored& data : {Stored(100), stored}) {
    hashed.fit(data.rows(), options);
    exhaustive.fit(data.rows(), options);
  }
  CHECK(retrieved(hashed, stored.X.row(0)) == IdVector{0, 2, 4});
  CHECK(retrieved(exhaustive, stored.X.row(0)) == IdVector{0, 2, 4});
}

TEST_CASE("a Dynamic code gains a bit when the rows double") {
  Hashed smaller;
  Hashed larger;
  smaller.fit(Stored(1000).rows(), {});
  larger.fit(Stored(2000).rows(), {});
  CHECK(larger.code_bits() == smaller.code_bits() + 1);
}

/// Gives each row a label set of its own.
Hashed fitted_on_distinct_sets(const Features<double>& X) {
  const IdVector set_of_row = detail::first_ids(detail::to_size(X.rows()));
  LabelSets sets;
  std::ranges::for_each(set_of_row, [&](const Id& label) { sets.push_back(Ids(&label, 1)); });
  Hashed retriever;
  retriever.fit({X, set_of_row, sets}, {.ball = {.min_candidates = 256}});
  return retriever;
}

TEST_CASE("a Dynamic code keeps the support bounded as the rows grow") {
  Random random(2);
  const Index rows = GENERATE(4000, 40'000);
  // Rows that crowd at one end of each axis, and rows with too few axes to fill the buckets.
  const Matrix<double> skewed = (3 * support::random_matrix(rows, 20, random)).array().exp();
  for (const Features<double> X : {skewed, support::random_matrix(rows, 2, random)}) {
    const Hashed retriever = fitted_on_distinct_sets(X);
    std::size_t total = 0;
    for (Index row = 0; row < 100; ++row) {
      total += retrieved(retriever, X.row(row)).size();
    }
    CHECK(total / 100 < 700);
  }
}

TEST_CASE("a crowd of identical rows, which no code can part, does not lengthen it") {
  Random random(3);
  Matrix<double> X = support::random_matrix(10'000, 24, random);
  const int bits = fitted_on_distinct_sets(X).code_bits();
  X.topRows(3000).setZero();
  CHECK(fitted_on_distinct_sets(X).code_bits() == bits);
}

}  // namespace retriever_test
