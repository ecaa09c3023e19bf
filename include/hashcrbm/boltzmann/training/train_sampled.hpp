#pragma once

#include <algorithm>
#include <functional>
#include <hashcrbm/boltzmann/training/sampling_plan.hpp>
#include <hashcrbm/fitting/descent/tuner.hpp>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

template <class Weights>
struct Sampled {
  Weights weights;
  FitReport report;
};

/// What the fit of a sampled model needs to know of its kind.
template <Trainable Model>
struct SamplingProblem {
  /// An untrained model that the rows `held_out` will judge.
  std::function<Model(const Setting&, std::vector<Id> held_out)> make_model;
  /// Shown the weights after each epoch of the fit on all the rows.
  std::function<void(const typename Model::Weights&)> on_weights = {};
};

/// Races the plan's settings on its folds, then trains the winner on all the rows if it says so.
template <Trainable Model>
Sampled<typename Model::Weights> train_sampled(const SamplingPlan& plan,
                                               const SamplingProblem<Model>& problem,
                                               const SamplingOptions& options,
                                               const ProgressCallback& on_progress) {
  const Folds& folds = plan.folds;
  const bool races = folds.count > 0;
  const bool stops_early = races && plan.race.stops_early;
  ThreadPool pool(options.threads);
  ProgressTracker progress(on_progress);
  const auto run = [&](const Plan& stage, bool holds_out) {
    const auto make_learner = [&](const Setting& setting, std::size_t fold) {
      Learner<Model> learner(
          problem.make_model(setting, holds_out ? folds.held_out(fold) : std::vector<Id>()),
          folds.training(holds_out ? fold : folds.count), setting, Random(options.seed, 3));
      if (!stops_early) {
        learner.anneal_over(stage.max_epochs);
      }
      return learner;
    };
    return tune<Model>(stage, {make_learner, holds_out ? nullptr : problem.on_weights}, pool,
                       progress);
  };

  FitReport report{
      .trials = {}, .folds = std::max<std::size_t>(folds.count, 1), .held_out = std::nullopt};
  Plan last{.max_epochs = plan.max_epochs, .settings = {plan.race.settings.front()}};
  double race_share = 0;
  if (races) {
    race_share = plan.refits ? 0.7 : 1;
    progress.stage(race_share);
    auto [weights, trials] = run(plan.race, true);
    report.trials = std::move(trials);
    for (std::size_t fold = 0; fold < folds.count; ++fold) {
      report.held_out_rows += folds.held_out(fold).size();
    }
    if (!plan.refits) {
      return {std::move(weights.front()), std::move(report)};
    }
    last.settings = {report.trials.front().setting};
    last.max_epochs = stops_early ? report.trials.front().best_epoch : plan.max_epochs;
  }
  progress.stage(1 - race_share);
  auto [weights, trials] = run(last, false);
  if (!races) {
    report.trials = std::move(trials);
  }
  return {std::move(weights.front()), std::move(report)};
}

}  // namespace hashcrbm::detail
