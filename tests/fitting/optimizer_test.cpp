// The optimiser, the plain trainer and the tuner on a model that is no RBM.
#include <array>
#include <cmath>
#include <hashcrbm/fitting/descent/tuner.hpp>
#include <vector>

#include "support/catch.hpp"

namespace optimizer_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;

/// Row r wants `offset + table[r]` to be r. Row 3 of the table is never touched.
struct Offsets {
  using Scalar = double;

  struct Weights {
    Buffer<double> table = Buffer<double>(4, 1);
    Buffer<double> offset = Buffer<double>(1);

    [[nodiscard]] bool is_finite() const { return std::isfinite(offset[0]); }
    [[nodiscard]] double error(Id row) const { return offset[0] + table[row] - row; }
  };

  Weights current;
  Weights average;
  Weights gradient;
  std::vector<Id> touched;

  static void shuffle(std::vector<Id>& /*rows*/, Random& /*random*/) {}

  double differentiate(Ids rows, Random& /*random*/, ThreadPool& /*pool*/) {
    touched.assign(rows.begin(), rows.end());
    gradient.offset[0] = 0;
    double loss = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      gradient.table[i] = current.error(rows[i]) / static_cast<double>(rows.size());
      gradient.offset[0] += gradient.table[i];
      loss += gradient.table[i] * current.error(rows[i]) / 2;
    }
    return loss;
  }

  std::array<ParameterBlock<double>, 2> blocks() {
    return {{{current.table, average.table, 1, gradient.table, Ids(touched), 2.0, true},
             {current.offset, average.offset, 1, gradient.offset, std::nullopt, 1.0, false}}};
  }

  [[nodiscard]] const Weights& result() const { return average; }

  std::optional<double> held_out_score(ThreadPool& /*pool*/) const {
    return std::pow(average.error(0), 2) + std::pow(average.error(2), 2);
  }
};

Learner<Offsets> make_learner(const Setting& setting, std::size_t /*fold*/ = 0) {
  return {{}, std::vector<Id>{2, 0}, setting, Random(1)};
}

TEST_CASE("a plain step moves the touched rows by their own rate, and decays every row") {
  const double decay = GENERATE(0.0, 4.0);
  auto learner =
      make_learner({.descent = Descent::sgd, .learning_rate = 0.25, .weight_decay = decay});
  ThreadPool pool;
  CHECK(learner.run_epoch(pool) == 0.5);
  // The errors are +1 for row 0 and −1 for row 2, and the table's rate is twice the setting's.
  const double kept = std::exp(-0.5 * decay / 2);
  const std::vector expected{0.75 * kept, kept, 1.25 * kept, kept};
  for (std::size_t row = 0; row < expected.size(); ++row) {
    CHECK_THAT(learner.model().result().table[row], WithinAbs(expected[row], 1e-12));
  }
  CHECK_THAT(learner.model().result().offset[0], WithinAbs(0, 1e-12));
}

TEST_CASE("adaptive descent solves it, and leaves the untouched rows alone") {
  auto learner = make_learner({.learning_rate = 0.01});
  ThreadPool pool;
  for (int epoch = 0; epoch < 500; ++epoch) {
    learner.run_epoch(pool);
  }
  CHECK(learner.model().held_out_score(pool).value() < 1e-3);
  CHECK_THAT(learner.model().result().table[3], WithinAbs(1, 1e-10));
}

TEST_CASE("the tuner keeps the best setting, drops a hopeless one early, and fills every fold") {
  const Plan plan{.folds = 3,
                  .max_epochs = 30,
                  .settings = {{.descent = Descent::sgd, .learning_rate = 1e-6},
                               {.descent = Descent::sgd, .learning_rate = 0.1}}};
  const TuningProblem<Offsets> problem{.make_learner = make_learner};
  ThreadPool pool;
  ProgressTracker progress({});
  const auto [members, trials] = tune(plan, problem, pool, progress);
  REQUIRE((trials.size() == 2 && members.size() == 3));
  CHECK((trials[0].setting == plan.settings[1] && trials[0].weight == 1));
  CHECK((trials[0].best_epoch == 30 && trials[1].epochs_run == 4));
  for (const auto& member : members) {
    CHECK_THAT(member.error(0), WithinRel(std::pow(0.9, 30), 1e-9));
  }
}

}  // namespace optimizer_test
