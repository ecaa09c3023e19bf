#pragma once

#include <hashcrbm/training/plan.hpp>
#include <hashcrbm/training/restricted_likelihood.hpp>
#include <hashcrbm/training/trial.hpp>
#include <utility>
#include <vector>

namespace hashcrbm {

/// What `fit` tried, and what it chose.
struct FitReport {
  TrialReport chosen;
  std::vector<TrialReport> trials;

  static void fields(auto& self, Archive auto& archive) { archive(self.chosen, self.trials); }
};

template <Real Scalar>
struct Trained {
  std::vector<ConditionalRBM<Scalar>> members;
  FitReport report;
};

/// Trains by restricted likelihood, on the supports that `make_fold` gives.
template <Real Scalar, Scorer<Scalar> S>
Trained<Scalar> train_restricted(const TrainingData<Scalar>& data, const FoldMaker& make_fold,
                                 const Options& options, const ProgressCallback& on_progress) {
  using Loss = RestrictedLikelihood<Scalar, S>;
  ThreadPool pool(options.threads);
  const Plan plan = make_plan(options, data.set_of_row.size());
  auto [training, held_out] = split_rows(data.set_of_row.size(), plan.parts, 0, options.seed);
  const Fold fold = make_fold(std::move(training), std::move(held_out), pool);

  std::vector<Trial<Scalar, Loss>> trials;
  for (const Setting& setting : plan.settings) {
    Random random(options.seed, 1);
    auto start =
        initial_rbm<Scalar>(data.X.cols(), options.hidden_units, data.Y, fold.training, random);
    std::vector<Learner<Scalar, Loss>> learners;
    learners.emplace_back(data.X, fold.training, Loss(data, fold, options.hidden_units),
                          std::move(start), setting, random);
    trials.emplace_back(std::move(learners));
  }
  int epoch = 0;
  auto& winner = race(trials, plan.max_epochs, pool, [&](const auto& leader, double share) {
    detail::report_progress(on_progress, {.epoch = ++epoch,
                                          .fraction = share,
                                          .training_loss = leader.training_loss(),
                                          .held_out_score = leader.report().held_out_score});
  });
  Trained<Scalar> trained{.members = std::move(winner.weights()),
                          .report = {.chosen = winner.report(), .trials = {}}};
  for (const auto& trial : trials) {
    trained.report.trials.push_back(trial.report());
  }
  return trained;
}

}  // namespace hashcrbm
