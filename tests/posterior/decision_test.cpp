#include <algorithm>
#include <cmath>
#include <hashcrbm/posterior/decisions/decision.hpp>
#include <limits>
#include <vector>

#include "support/catch.hpp"
#include "support/synthetic.hpp"

namespace decision_test {

using namespace hashcrbm;
using support::IdVector;
using support::to_vector;

/// Candidates are given as bit masks of their labels.
IdVector decide(const IdVector& masks, const std::vector<double>& p, Decision decision) {
  const LabelSets sets = support::all_subsets(3);
  return to_vector(Decider<double>{}({&sets, masks, p}, 3, decision));
}

double shared_labels(Ids a, Ids b) {
  return static_cast<double>(
      std::ranges::count_if(a, [&](Id label) { return std::ranges::binary_search(b, label); }));
}

double f1_score(Ids a, Ids b) {
  const auto sizes = static_cast<double>(a.size() + b.size());
  return sizes == 0 ? 1 : 2 * shared_labels(a, b) / sizes;
}

double hamming_score(Ids a, Ids b) {
  return 2 * shared_labels(a, b) - static_cast<double>(a.size() + b.size());
}

double subset_score(Ids a, Ids b) { return std::ranges::equal(a, b) ? 1 : 0; }

template <Real Scalar>
void check_optimal(const Posterior<Scalar>& posterior, Ids decided, double (*score)(Ids, Ids)) {
  const auto expected = [&](Ids prediction) {
    double sum = 0;
    for (std::size_t i = 0; i < posterior.size(); ++i) {
      sum += posterior.probabilities[i] * score(prediction, posterior.labels(i));
    }
    return sum;
  };
  double best = expected({});
  for (std::size_t set = 0; set < posterior.sets->size(); ++set) {
    best = std::max(best, expected((*posterior.sets)[set]));
  }
  CHECK(std::ranges::is_sorted(decided));
  CHECK_THAT(expected(decided), WithinAbs(best, 1e-6));
}

TEST_CASE("110, 101 and 011 at equal energy give 111") {
  const IdVector pairs{0b011, 0b101, 0b110};
  const std::vector<double> equal(3, 1.0 / 3);
  CHECK(decide(pairs, equal, Decision::marginal) == IdVector{0, 1, 2});
  CHECK(decide(pairs, equal, Decision::joint) == IdVector{0, 1});
}

TEST_CASE("a label at exactly one half is off") {
  CHECK(decide({0b001, 0b011}, {0.5, 0.5}, Decision::marginal) == IdVector{0});
}

TEST_CASE("every decision returns a lone candidate, even an empty one") {
  for (const Decision decision : {Decision::marginal, Decision::joint, Decision::f1}) {
    CHECK(decide({0b000}, {1}, decision).empty());
    CHECK(decide({0b101}, {1}, decision) == IdVector{0, 2});
  }
  CHECK_THROWS_AS(decide({0b101}, {1}, static_cast<Decision>(3)), InvalidInput);
}

TEMPLATE_TEST_CASE("each decision is the best of all label sets for its measure", "", float,
                   double) {
  Random random(1);
  Decider<TestType> decider;
  for (Id round = 0; round < 300; ++round) {
    CAPTURE(round);
    const Id labels = 1 + round % 6;
    const LabelSets sets = support::all_subsets(labels);
    IdVector candidates = detail::first_ids(sets.size());
    random.shuffle(candidates);
    candidates.resize(1 + random.below(std::min<std::size_t>(sets.size(), 12)));
    std::ranges::sort(candidates);
    std::vector<TestType> p(candidates.size());
    std::ranges::generate(p, [&] { return static_cast<TestType>(std::exp(random.centred())); });
    detail::as_array(p) /= detail::as_array(p).sum();

    const Posterior<TestType> posterior{&sets, candidates, p};
    check_optimal(posterior, decider(posterior, labels, Decision::f1), f1_score);
    check_optimal(posterior, decider(posterior, labels, Decision::marginal), hamming_score);
    check_optimal(posterior, decider(posterior, labels, Decision::joint), subset_score);
  }
}

TEST_CASE("a label that has only its base rate is taken if it reaches its own threshold") {
  const LabelSets sets;
  const BaseRates base(std::vector{0.08, 0.04, 0.02, 0.001}, 1);
  const OperatingPoints points{.macro_f1 = {0.2F, 0.03F, 0.005F, 0.005F}, .precision = {}};
  Posterior<double> posterior;
  posterior.sets = &sets;
  posterior.new_set = {.probability = 1, .others = &base};
  posterior.points = &points;
  Decider<double> decider;
  CHECK(to_vector(decider(posterior, 4, Decision::macro_f1)) == IdVector{1, 2});
  CHECK(to_vector(decider(posterior, 4, Threshold{0.03})) == IdVector{0, 1});
}

TEST_CASE("a posterior gives its marginals and ranks its sets with ties to the lower id") {
  const LabelSets sets = support::all_subsets(3);
  const IdVector candidates{0b000, 0b001, 0b011};
  const std::vector p{0.25, 0.25, 0.5};
  const Posterior<double> posterior{&sets, candidates, p};
  std::vector<double> marginals(3, 9);
  posterior.marginals(marginals);
  CHECK(marginals == std::vector{0.75, 0.5, 0.0});

  const std::vector<RankedSet> ranking = posterior.ranked(10);
  REQUIRE(ranking.size() == 3);
  CHECK(ranking[0].labels == IdVector{0, 1});
  CHECK(ranking[0].probability == 0.5);
  CHECK(ranking[1].labels.empty());
  CHECK(posterior.ranked(2).size() == 2);
}

TEMPLATE_TEST_CASE("smoothing keeps order and decisions, and stays off 0 and 1", "", float,
                   double) {
  const double strength = GENERATE(1e-60, 0.01, 0.5);
  const double frequency = GENERATE(0.001, 0.5, 0.9);
  constexpr TestType half = 0.5F;
  const std::vector<TestType> before{0,     1e-20F,
                                     0.25F, std::nextafter(half, TestType{0}),
                                     half,  std::nextafter(half, TestType{1}),
                                     0.75F, 1};
  const auto smoothed = [&](double by) {
    const Smoothing smoothing{by, {frequency}};
    std::vector<TestType> after = before;
    for (TestType& value : after) {
      value = smoothing.of(0, value);
    }
    return after;
  };
  const std::vector<TestType> p = smoothed(strength);
  CHECK(std::ranges::is_sorted(p));
  CHECK((p.front() > 0 && p.back() < 1));
  CHECK((p[4] == half && p[5] > half));
  constexpr double rounding = 2 * std::numeric_limits<TestType>::epsilon();
  CHECK_THAT(double{p.front()}, WithinAbs(strength * frequency, rounding));
  CHECK_THAT(double{p.back()}, WithinAbs(1 - strength * (1 - frequency), rounding));

  CHECK(smoothed(0) == before);
}

}  // namespace decision_test
