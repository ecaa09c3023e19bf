// The open posterior against the enumeration of every label set.
#include <algorithm>
#include <bit>
#include <cmath>
#include <hashcrbm/hashcrbm.hpp>
#include <numeric>
#include <vector>

#include "support/catch.hpp"
#include "support/synthetic.hpp"

namespace open_posterior_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;
using support::random_matrix;

constexpr Id labels = 7;
constexpr Id set_count = 1U << labels;

Id mask_of(Ids on) {
  return std::accumulate(on.begin(), on.end(), Id{0},
                         [](Id mask, Id label) { return mask | 1U << label; });
}

/// Noisy labels that depend on each other. The last ten inputs are repeats.
support::Task noisy_task() {
  Random random(1);
  support::Task task{.X = random_matrix(150, 4, random), .Y = {}};
  task.X.bottomRows(10) = task.X.topRows(10);
  const Matrix<double> fields = task.X.lazyProduct(random_matrix(4, labels, random, 0.5)) +
                                random_matrix(150, labels, random);
  task.Y = (fields.array() > 0.3).cast<int>();
  task.Y.col(1).tail(130) = task.Y.col(0).tail(130);
  return task;
}

HashCRBM<double> fitted(const support::Task& task) {
  HashCRBM<double> model({.min_candidates = 6,
                          .tune = false,
                          .folds = 5,
                          .hidden_units = 4,
                          .max_epochs = 3,
                          .early_stopping = false,
                          .threads = 1});
  model.fit(task.X, task.Y);
  return model;
}

/// p(v) of every set by the formula, with set v at the position of its bits.
std::vector<double> enumerate(const Posterior<double>& posterior) {
  const NewSet<double>& new_set = posterior.new_set;
  std::vector<double> rates(labels);
  for (Id label = 0; label < labels; ++label) {
    rates[label] = posterior.base_rate(label);
  }
  for (std::size_t i = 0; i < new_set.labels.size(); ++i) {
    rates[new_set.labels[i]] = 1 / (1 + std::exp(-new_set.log_odds[i]));
  }
  std::vector<double> p(set_count, new_set.probability);
  for (Id mask = 0; mask < set_count; ++mask) {
    for (Id label = 0; label < labels; ++label) {
      p[mask] *= (mask >> label & 1U) != 0 ? rates[label] : 1 - rates[label];
    }
  }
  for (std::size_t i = 0; i < posterior.size(); ++i) {
    p[mask_of(posterior.labels(i))] += posterior.probabilities[i];
  }
  return p;
}

double expectation(const std::vector<double>& p, auto value) {
  double total = 0;
  for (Id mask = 0; mask < set_count; ++mask) {
    total += p[mask] * value(mask);
  }
  return total;
}

double expected_f1(const std::vector<double>& p, Id predicted) {
  return expectation(p, [&](Id truth) {
    const int sizes = std::popcount(truth) + std::popcount(predicted);
    return sizes == 0 ? 1 : 2.0 * std::popcount(truth & predicted) / sizes;
  });
}

/// Every query of `posterior` must be that of the distribution `p`.
void check_queries(const Posterior<double>& posterior, const std::vector<double>& p) {
  CHECK_THAT(std::accumulate(p.begin(), p.end(), 0.0), WithinAbs(1, 1e-9));
  std::vector<double> marginals(labels);
  posterior.label_probabilities(marginals);
  Id above_half = 0;
  for (Id label = 0; label < labels; ++label) {
    const double expected = expectation(p, [&](Id mask) { return mask >> label & 1U; });
    CHECK_THAT(marginals[label], WithinAbs(expected, 1e-9));
    above_half |= expected > 0.5 ? 1U << label : 0;
  }
  double best_f1 = 0;
  for (Id mask = 0; mask < set_count; ++mask) {
    best_f1 = std::max(best_f1, expected_f1(p, mask));
  }
  Decider<double> decide;
  CHECK(mask_of(decide(posterior, labels, Decision::marginal)) == above_half);
  CHECK(p[mask_of(decide(posterior, labels, Decision::joint))] == std::ranges::max(p));
  CHECK_THAT(expected_f1(p, mask_of(decide(posterior, labels, Decision::f1))),
             WithinAbs(best_f1, 1e-9));
  CHECK(std::ranges::equal(decide.top_labels(posterior, labels, 3),
                           top_labels<double>(marginals, 3), {}, &RankedLabel::label,
                           &RankedLabel::label));

  std::vector<double> sorted = p;
  std::ranges::sort(sorted, std::greater{});
  std::erase(sorted, 0);
  for (const std::size_t count : {std::size_t{5}, SIZE_MAX}) {
    const std::vector<RankedSet> ranking = posterior.ranked(count);
    REQUIRE(ranking.size() == std::min(count, sorted.size()));
    double worst = 0;
    for (std::size_t i = 0; const auto& [on, probability] : ranking) {
      worst = std::max(
          {worst, std::abs(probability - sorted[i++]), std::abs(probability - p[mask_of(on)])});
    }
    CHECK(worst < 1e-9);
  }
}

TEST_CASE("the posterior sums to 1, and its marginals, decisions and rankings are exact") {
  const support::Task task = noisy_task();
  fitted(task).for_each_posterior(task.X.topRows(30), [](Index,
                                                         const Posterior<double>& posterior) {
    CHECK((posterior.new_set.probability > 1e-4 && posterior.size() > 0 && posterior.size() < 40));
    check_queries(posterior, enumerate(posterior));
  });
}

TEST_CASE("given known labels, the posterior is the unconditional one renormalised") {
  const support::Task task = noisy_task();
  const HashCRBM<double> model = fitted(task);
  const Matrix<double> X = task.X.topRows(30);
  Random random(2);
  const LabelMatrix unknown = (random_matrix(30, labels, random).array() > -0.8).cast<int>();
  const Labels known = Labels::partly_known(task.Y.topRows(30), unknown);
  const LabelSets everything = support::all_subsets(labels);
  std::vector<std::vector<double>> expected(30);
  model.for_each_posterior(X, [&](Index row, const Posterior<double>& posterior) {
    const auto agrees = [&](Id set) { return known.agrees(row, (*posterior.sets)[set]); };
    if (std::ranges::any_of(posterior.candidates, agrees)) {
      std::vector<double>& p = expected[to_size(row)] = enumerate(posterior);
      const auto is_possible = [&](Id mask) {
        return known.agrees(row, everything[mask]) ? 1.0 : 0.0;
      };
      const double evidence = expectation(p, is_possible);
      for (Id mask = 0; mask < set_count; ++mask) {
        p[mask] *= is_possible(mask) / evidence;
      }
    }
  });
  CHECK(std::ranges::count(expected, std::vector<double>{}) < 10);
  model.for_each_posterior(X, known, [&](Index row, const Posterior<double>& posterior) {
    // Where no candidate agreed, other stored sets have taken their place.
    const std::vector<double>& p = expected[to_size(row)];
    check_queries(posterior, p.empty() ? enumerate(posterior) : p);
  });
}

/// A model with random weights that has stored every third set, and lists four of its labels.
struct ByHand {
  LabelSets sets;
  OpenModel<double> model;
  std::vector<LabelScore<double>> shortlist{{5, 1.5}, {0, 0.3}, {2, -0.7}, {3, -2}};

  explicit ByHand(std::vector<double> theta) {
    const LabelSets everything = support::all_subsets(labels);
    for (std::size_t mask = 0; mask < set_count; mask += 3) {
      sets.push_back(everything[mask]);
      model.counts.push_back(static_cast<Id>(1 + mask % 4));
    }
    Random random(3);
    model.retrieval = Retrieval::all;
    model.tail_factor = 0.1;
    model.set_model.weights = std::move(theta);
    model.set_model.coupled = {0, 1, 2, 4, 5, 6};
    model.set_model.rbm = {Matrix<double>(0, 9), random_matrix(1, 9, random),
                           random_matrix(6, 3, random)};
    model.derive(sets, std::vector{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7}, nullptr);
  }

  [[nodiscard]] OpenPosterior<double> steps() const {
    OpenPosterior<double> posterior(model, sets);
    posterior.calibrate({shortlist}, {}, model.log_frequencies);
    posterior.find_support({}, {});
    posterior.score();
    return posterior;
  }
};

TEST_CASE("labels that are off the shortlist keep their base rates in every query") {
  const ByHand hand({0, 1, 1, 0.5, 0, 0, 0, 0, 0, 0});
  OpenPosterior<double> steps = hand.steps();
  const Posterior<double> posterior = steps.view(nullptr);
  CHECK_THAT(posterior.base_rate(6), WithinRel(0.07));
  check_queries(posterior, enumerate(posterior));
}

TEST_CASE("the pull moves each label towards its log-odds, and changes no odds ratio") {
  ByHand hand({-1, 1, 1, 0.5, 0, 0, 0, 0, 0, 0});
  const auto probabilities = [&] {
    OpenPosterior<double> steps = hand.steps();
    const Posterior<double> posterior = steps.view(nullptr);
    check_queries(posterior, enumerate(posterior));
    return enumerate(posterior);
  };
  const auto log_odds = [](const auto& p, Id label) {
    std::array<double, 2> masses{};
    for (std::size_t mask = 0; mask < set_count; ++mask) {
      masses.at(mask >> label & 1U) += p[mask];
    }
    return std::log(masses[1] / masses[0]);
  };
  const auto before = probabilities();
  const double strength = hand.model.pull = GENERATE(0.5, 1.0);
  const auto after = probabilities();
  double largest_move = 0;
  for (const auto [label, calibrated, path] : hand.shortlist) {
    const double move = strength * (calibrated - log_odds(before, label));
    CHECK_THAT(log_odds(after, label), WithinAbs(log_odds(before, label) + move, 0.01));
    largest_move = std::max(largest_move, std::abs(move));
  }
  CHECK(largest_move > 0.05);
  // The factor on a set is the product of those on its labels.
  const auto factor = [&](std::size_t mask) {
    return after[mask] / before[mask] * before[0] / after[0];
  };
  for (std::size_t mask = 1; mask < set_count; ++mask) {
    const std::size_t rest = mask & (mask - 1);
    CHECK_THAT(factor(mask), WithinRel(factor(rest) * factor(mask - rest), 1e-9));
  }
}

TEST_CASE("when π is 0 it is the paper's model, with the log-odds as its visible biases") {
  const ByHand hand({200, 1, 1, 0, 0, 0, 0, 0, 0, 0});
  OpenPosterior<double> steps = hand.steps();
  const Posterior<double> posterior = steps.view(nullptr);
  CHECK(posterior.new_set.probability < 1e-60);

  const SetModel<double>& weights = hand.model.set_model;
  auto paper = ConditionalRBM<double>::zero(0, labels, 3);
  paper.hidden_bias() = weights.rbm.hidden_bias();
  for (Id label = 0; label < labels; ++label) {
    paper.visible_bias()(label) = steps.independent().log_odds(label);
  }
  for (Index unit = 0; const Id label : weights.coupled) {
    paper.visible_bias()(label) += weights.rbm.visible_bias()(unit);
    paper.coupling.row(label) = weights.rbm.coupling.row(unit++);
  }
  std::vector<double> expected;
  expected.reserve(hand.sets.size());
  for (std::size_t set = 0; set < hand.sets.size(); ++set) {
    expected.push_back(std::exp(-paper.free_energy(hand.sets[set], {})));
  }
  REQUIRE(posterior.size() == expected.size());
  const double total = std::accumulate(expected.begin(), expected.end(), 0.0);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    CHECK_THAT(posterior.probability(i), WithinRel(expected[i] / total, 1e-9));
  }
}

TEST_CASE("the loss is that of the enumerated posterior, and its gradient is the loss's") {
  const std::vector<double> theta{-0.5, 0.8, 1.1, 0.5, 0.2, -0.1, 0.1, 0.3, 0, 0};
  const ByHand hand(theta);
  OpenPosterior<double> steps = hand.steps();
  Labels Y(labels);  // A stored set, a new one, and a row that is partly unknown.
  Y.push_back(std::vector<Id>{0, 5});
  Y.push_back(std::vector<Id>{2});
  Y.push_back(std::vector<Id>{5}, std::vector<Id>{0, 1, 6});
  SetExamples<double> examples;
  const LabelSets everything = support::all_subsets(labels);
  double expected = 0;
  for (Id row = 0; row < 3; ++row) {
    examples.add(steps, hand.sets, Y, row);
    expected -= std::log(expectation(enumerate(steps.view(nullptr)), [&](Id mask) {
      return Y.agrees(row, everything[mask]) ? 1 : 0;
    }));
  }
  const auto slope_by = [](double& weight, auto loss) {
    weight += 1e-6;
    const double above = loss();
    weight -= 2e-6;
    const double below = loss();
    weight += 1e-6;
    return WithinAbs((above - below) / 2e-6, 1e-4);
  };

  const LabelSets units = hand.model.set_model.as_visible_units(hand.sets);
  SetExamples<double> fixed = examples;
  fixed.fix(theta, 0);
  OpenLikelihood<double> objective(fixed, units, {}, nullptr);
  ConditionalRBM<double> rbm = hand.model.set_model.rbm;
  ThreadPool pool;
  Matrix<double> by_bias(3, 9);
  Matrix<double> by_coupling;
  const auto loss = [&] {
    return objective.differentiate(rbm, first_ids(3), by_bias, by_coupling, pool);
  };
  CHECK_THAT(loss(), WithinRel(expected, 1e-9));
  const ConditionalRBM<double> gradient{{}, by_bias.colwise().sum(), by_coupling};
  for (Index i = 0; i < rbm.bias.size(); ++i) {
    CHECK_THAT(gradient.bias(i), slope_by(rbm.bias(i), loss));
  }
  for (Index i = 0; i < rbm.coupling.size(); ++i) {
    CHECK_THAT(gradient.coupling(i), slope_by(rbm.coupling(i), loss));
  }

  std::vector<double> moved = theta;
  Derivatives derivatives{std::vector<double>(10), std::vector<double>(100)};
  examples.differentiate(theta, derivatives);
  for (std::size_t i = 0; const double slope : std::vector(derivatives.gradient)) {
    CHECK_THAT(slope,
               slope_by(moved[i++], [&] { return examples.differentiate(moved, derivatives); }));
  }
}

}  // namespace open_posterior_test
