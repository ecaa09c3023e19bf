#include <algorithm>
#include <cmath>
#include <hashcrbm/crbm/ensemble.hpp>
#include <hashcrbm/crbm/product_scorer.hpp>
#include <hashcrbm/crbm/softplus_scorer.hpp>
#include <limits>
#include <vector>

#include "support/catch.hpp"
#include "support/synthetic.hpp"

namespace scoring_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;
using support::random_matrix;

struct WithoutGradient : SoftplusScorer<float> {
  using SoftplusScorer::SoftplusScorer;
  void add_gradient() const;
};

struct WritesWhileScoring : SoftplusScorer<float> {
  using SoftplusScorer::SoftplusScorer;
  void hidden_terms(Query&, Ids, std::span<float>);
};

static_assert(Scorer<ProductScorer<float>, float> && Scorer<SoftplusScorer<double>, double>);
static_assert(!Scorer<ProductScorer<float>, double>);
static_assert(!Scorer<WithoutGradient, float>);
static_assert(!Scorer<WritesWhileScoring, float>);
static_assert(!Scorer<ConditionalRBM<float>, float>);

template <Real Scalar>
constexpr double epsilon = std::numeric_limits<Scalar>::epsilon();

double plain_softplus(double x) { return std::log1p(std::exp(x)); }

template <Real Scalar>
ConditionalRBM<Scalar> random_rbm(Index inputs, Index visible, Index hidden, Random& random) {
  return {.input_weights = random_matrix<Scalar>(inputs, hidden + visible, random),
          .bias = random_matrix<Scalar>(1, hidden + visible, random),
          .coupling = random_matrix<Scalar>(visible, hidden, random)};
}

/// Scores `sets` with one ensemble.
template <Real Scalar>
struct Scored {
  using Tables = EnsembleScorer<Scalar>;
  using Workspace = typename Tables::Workspace;

  Ensemble<Scalar> ensemble;
  LabelSets sets;
  Features<Scalar> similarities = Matrix<Scalar>(1, 0);  // What a member of `Inputs::kernel` reads.
  Tables tables{ensemble, sets};

  std::span<Scalar> posterior(const Features<Scalar>& u, Ids ids, Workspace& workspace) const {
    return tables.posterior(ensemble, sets, u.row(0), similarities.row(0), ids, workspace);
  }
};

/// −log Σₕ exp(−E(v, h, u)), one hidden state at a time.
template <Real Scalar>
double enumerated_free_energy(const ConditionalRBM<Scalar>& rbm, Ids on, const Matrix<Scalar>& u) {
  const auto field = [&](Index unit) {
    double sum = rbm.bias(unit);
    for (Index input = 0; input < u.size(); ++input) {
      sum += double{u(0, input)} * rbm.input_weights(input, unit);
    }
    return sum;
  };
  const LabelSets states = support::all_subsets(static_cast<Id>(rbm.hidden()));
  double total = 0;
  for (std::size_t state = 0; state < states.size(); ++state) {
    double energy = 0;
    for (const Id label : on) {
      energy -= field(rbm.hidden() + label);
    }
    for (const Id unit : states[state]) {
      energy -= field(unit);
      for (const Id label : on) {
        energy -= rbm.coupling(label, unit);
      }
    }
    total += std::exp(-energy);
  }
  return -std::log(total);
}

/// Checks the terms and gradients of the input `a` with each row of `drives`.
template <class S, Real Scalar>
void check_kernel(const Matrix<Scalar>& a, const Matrix<Scalar>& drives) {
  const std::vector<Id> ids = detail::first_ids(detail::to_size(drives.rows()));
  S scorer(ids.size());
  // What a set had before, extreme or not, must leave no trace.
  scorer.set_coupling(drives.colwise().reverse());
  std::ranges::for_each(ids, [&](const Id& id) { scorer.cache(id, Ids(&id, 1)); });
  // Each drive is the sum of three labels', of which two are the same.
  Matrix<Scalar> coupling(2 * drives.rows(), a.size());
  coupling << drives / 4, drives / 2;
  scorer.set_coupling(coupling);
  for (const Id id : ids) {
    scorer.cache(id, std::vector{id, id, static_cast<Id>(id + ids.size())});
  }
  typename S::Query query;
  scorer.prepare(detail::row_span(a, 0), query);
  std::vector<Scalar> terms(ids.size());
  scorer.hidden_terms(query, ids, terms);

  for (const Id id : ids) {
    std::vector<Scalar> by_a(detail::to_size(a.size()), 1);
    std::vector<Scalar> by_c(by_a.size(), 2);
    scorer.add_gradient(query, id, Scalar{-0.5}, by_a, by_c);
    double difference = 0;
    double magnitude = 1;
    bool gradients_agree = true;
    for (Id j = 0; j < by_a.size(); ++j) {
      const double sum = double{a(0, j)} + drives(id, j);
      const double first = double{a(0, j)} + drives(0, j);
      difference += plain_softplus(sum) - plain_softplus(first);
      magnitude += 1 + std::abs(sum) + std::abs(first) + std::abs(a(0, j));
      const double step = -0.5 / (1 + std::exp(-sum));
      gradients_agree = gradients_agree && std::abs(by_a[j] - 1 - step) < 8 * epsilon<Scalar> &&
                        std::abs(by_c[j] - 2 - step) < 8 * epsilon<Scalar>;
    }
    CAPTURE(id);
    const double rounding = 4 * epsilon<Scalar> + 64 * epsilon<double>;  // The kernel's and ours.
    CHECK_THAT(double{terms[id]} - terms[0], WithinAbs(difference, rounding * magnitude));
    CHECK(gradients_agree);
  }
}

TEMPLATE_TEST_CASE("free energy equals the sum over hidden states", "", float, double) {
  Random random(1);
  const LabelSets sets = support::all_subsets(3);
  for (const Index inputs : {0, 4}) {
    for (const Index hidden : {0, 1, 7}) {
      const auto rbm = random_rbm<TestType>(inputs, 3, hidden, random);
      const auto u = random_matrix<TestType>(1, inputs, random);
      for (std::size_t set = 0; set < sets.size(); ++set) {
        CHECK_THAT(rbm.free_energy(sets[set], Features<TestType>(u).row(0)),
                   WithinAbs(enumerated_free_energy(rbm, sets[set], u), 200 * epsilon<TestType>));
      }
    }
  }
}

TEST_CASE("free energy refuses units and inputs that the model lacks") {
  const auto rbm = ConditionalRBM<float>::zero(2, 3, 4);
  const Features<float> wide(Matrix<float>(Matrix<float>::Ones(1, 3)));
  CHECK_THROWS_WITH(rbm.free_energy(support::IdVector{3}, {}), contains("3 visible units"));
  CHECK_THROWS_WITH(rbm.free_energy({}, wide.row(0)), contains("wider than the 2"));
}

TEMPLATE_TEST_CASE("the kernels equal plain softplus out to pre-activations of 200", "", float,
                   double) {
  Random random(2);
  for (const Index hidden : {0, 1, 7, 8, 17, 64, 250}) {
    for (const double reach : {1.0, 30.0, 200.0}) {
      CAPTURE(hidden, reach);
      const auto a = random_matrix<TestType>(1, hidden, random, reach / std::sqrt(3.0));
      // Eleven sets make whole groups of four and a remainder, and mix mild with extreme.
      Matrix<TestType> drives(11, hidden);
      for (Index set = 0; set < drives.rows(); ++set) {
        drives.row(set) = random_matrix<TestType>(1, hidden, random, 115.0 / (1 << set));
      }
      check_kernel<ProductScorer<TestType>>(a, drives);
      check_kernel<SoftplusScorer<TestType>>(a, drives);
    }
  }
}

TEMPLATE_TEST_CASE("the product kernel is exact when every unit pulls the same way", "", float,
                   double) {
  // With 8 and 128 units, these lie on both sides of each limit of the fast path.
  const std::vector<double> levels{0,  5.3, -5.3, 5.4, -5.4, 6,   -6,  59,  -59,
                                   61, -61, 84,   -84, 90,   -90, 200, -200};
  for (const Index hidden : {8, 128}) {
    Matrix<TestType> drives(std::ssize(levels), hidden);
    for (Index set = 0; const double level : levels) {
      drives.row(set++).setConstant(static_cast<TestType>(level));
    }
    for (const double level : levels) {
      CAPTURE(hidden, level);
      const Matrix<TestType> a =
          Matrix<TestType>::Constant(1, hidden, static_cast<TestType>(level));
      check_kernel<ProductScorer<TestType>>(a, drives);
    }
  }
}

TEST_CASE("labels whose huge weights cancel score as the empty set does") {
  ProductScorer<float> scorer(2);
  scorer.set_coupling(Matrix<float>{{500, -70, 1}, {-500, 70, -1}});
  scorer.cache(0, {});
  scorer.cache(1, support::IdVector{0, 1});
  ProductScorer<float>::Query query;
  scorer.prepare(std::vector<float>{1, -2, 3}, query);
  std::vector<float> terms(2);
  scorer.hidden_terms(query, support::IdVector{0, 1}, terms);
  CHECK(terms[0] == terms[1]);
}

TEST_CASE("inputs scored together each get their free energies") {
  Random random(11);
  const LabelSets sets = support::all_subsets(8);
  const auto rbm = random_rbm<double>(3, 8, 9, random);
  ProductScorer<double> scorer(sets.size());
  scorer.set_coupling(rbm.coupling);
  const support::IdVector all = detail::first_ids(sets.size());
  std::ranges::for_each(all, [&](Id set) { scorer.cache(set, sets[set]); });

  const std::vector<Ids> supports{all, Ids(all).last(3), Ids(all).subspan(5, 131)};
  const Features<double> X(random_matrix(3, 3, random));
  Matrix<double> activations(3, rbm.bias.size());
  std::vector<Scoring<double, ProductScorer<double>>> inputs(3);
  for (Id i = 0; i < 3; ++i) {
    rbm.activate(X.row(i), detail::row_span(activations, i));
    inputs[i].candidates = supports[i];
    inputs[i].activations = detail::row_span(activations, i);
  }
  score(scorer, sets, rbm.hidden(), std::span(inputs));
  for (Id i = 0; i < 3; ++i) {
    std::vector<double> constants;
    for (std::size_t j = 0; const Id set : supports[i]) {
      constants.push_back(inputs[i].scores[j++] + rbm.free_energy(sets[set], X.row(i)));
    }
    CHECK(std::ranges::max(constants) - std::ranges::min(constants) < 1e-12);
  }
}

TEST_CASE("softmax survives scores whose exponentials overflow") {
  std::vector<double> scores{5000, 5000 + std::log(3.0), -5000};
  CHECK_THAT(softmax<double>(scores), WithinAbs(5000 + std::log(4.0), 1e-9));
  CHECK_THAT(scores[0], WithinAbs(0.25, 1e-9));
  CHECK_THAT(scores[1], WithinAbs(0.75, 1e-9));
  CHECK_THAT(scores[2], WithinAbs(0, 1e-100));
}

TEMPLATE_TEST_CASE("the posterior over every label set equals full enumeration", "", float,
                   double) {
  Random random(3);
  const LabelSets sets = support::all_subsets(4);
  Ensemble<TestType> ensemble;
  ensemble.members = {{random_rbm<TestType>(3, 4, 6, random), Inputs::features, 0.25F},
                      {random_rbm<TestType>(7, 4, 5, random), Inputs::kernel, 0.75F}};
  const auto k = random_matrix<TestType>(1, 7, random);
  const auto u = random_matrix<TestType>(1, 3, random);
  const Scored<TestType> scored{ensemble, sets, k};
  typename Scored<TestType>::Workspace workspace;

  for (const support::IdVector& ids : {detail::first_ids(16), support::IdVector{2, 7, 9}}) {
    const auto p = scored.posterior(u, ids, workspace);
    REQUIRE(p.size() == ids.size());
    for (std::size_t i = 0; i < p.size(); ++i) {
      double expected = 0;
      for (const auto& [rbm, inputs, weight] : ensemble.members) {
        const Matrix<TestType>& input = inputs == Inputs::kernel ? k : u;
        double total = 0;
        for (const Id set : ids) {
          total += std::exp(-enumerated_free_energy(rbm, sets[set], input));
        }
        expected += weight * std::exp(-enumerated_free_energy(rbm, sets[ids[i]], input)) / total;
      }
      CHECK_THAT(double{p[i]}, WithinRel(expected, 200 * epsilon<TestType>));
    }
  }
}

TEMPLATE_TEST_CASE("the posterior does not depend on where its scratch space lies", "", float,
                   double) {
  Random random(4);
  Ensemble<TestType> ensemble;
  ensemble.members = {{random_rbm<TestType>(3, 6, 20, random), Inputs::features, 0.5F},
                      {random_rbm<TestType>(37, 6, 20, random), Inputs::kernel, 0.5F}};
  const Scored<TestType> scored{ensemble, support::all_subsets(6),
                                random_matrix<TestType>(1, 37, random)};
  const Features<TestType> u(random_matrix<TestType>(1, 3, random));
  const support::IdVector candidates = detail::first_ids(61);

  // All stay alive, so each has other addresses.
  std::vector<typename Scored<TestType>::Workspace> workspaces(32);
  typename Scored<TestType>::Workspace first;
  const auto expected = scored.posterior(u, candidates, first);
  for (auto& workspace : workspaces) {
    CHECK(std::ranges::equal(scored.posterior(u, candidates, workspace), expected));
  }
}

TEST_CASE("an input that overflows the activations is an error and not a NaN") {
  auto rbm = ConditionalRBM<float>::zero(1, 2, 3);
  rbm.input_weights.setConstant(10);
  Ensemble<float> ensemble;
  ensemble.members = {{.rbm = rbm}};
  const Scored<float> scored{ensemble, support::all_subsets(2)};
  Scored<float>::Workspace workspace;
  const Features<float> u(Matrix<float>(Matrix<float>::Constant(1, 1, 1e38F)));
  CHECK_THROWS_WITH(scored.posterior(u, detail::first_ids(4), workspace), contains("too large"));
}

}  // namespace scoring_test
