#pragma once

#include <algorithm>
#include <concepts>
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

/// Tries the plan's settings on its folds, and if it `refits`, trains the winner on all the rows.
/// `make_model(setting, held_out)` gives an untrained model to be scored on those rows.
/// `on_weights` is shown the weights after each epoch of the fit on all the rows.
template <Trainable Model>
Sampled<typename Model::Weights> train_sampled(
    const SamplingPlan& plan, std::invocable<const Setting&, std::vector<Id>> auto make_model,
    const SamplingOptions& options, const ProgressCallback& on_progress,
    const std::function<void(const typename Model::Weights&)>& on_weights = {}) {
  const auto& folds = plan.split.folds;
  const bool has_trials = !folds.empty();
  const bool stops_early = has_trials && plan.trials.stops_early;
  ThreadPool pool(options.threads);
  ProgressTracker progress(on_progress);
  const auto run = [&](const Plan& stage, bool holds_out) {
    const auto make_learner = [&](const Setting& setting, std::size_t fold) {
      Learner<Model> learner(
          make_model(setting, holds_out ? folds[fold].held_out : std::vector<Id>()),
          holds_out ? folds[fold].training : plan.split.all, setting, Random(options.seed, 3));
      if (!stops_early) {
        learner.anneal_over(stage.max_epochs);
      }
      return learner;
    };
    return tune<Model>(stage, {make_learner, holds_out ? nullptr : on_weights}, pool, progress);
  };

  FitReport report{
      .trials = {}, .folds = std::max<std::size_t>(folds.size(), 1), .held_out = std::nullopt};
  Plan last{.max_epochs = plan.max_epochs, .settings = {plan.trials.settings.front()}};
  double trial_share = 0;
  if (has_trials) {
    trial_share = plan.refits ? 0.7 : 1;
    progress.stage(trial_share);
    auto [weights, trials] = run(plan.trials, true);
    report.trials = std::move(trials);
    for (const Split::Fold& fold : folds) {
      report.held_out_rows += fold.held_out.size();
    }
    if (!plan.refits) {
      return {std::move(weights.front()), std::move(report)};
    }
    last.settings = {report.trials.front().setting};
    last.max_epochs = stops_early ? report.trials.front().best_epoch : plan.max_epochs;
  }
  progress.stage(1 - trial_share);
  auto [weights, trials] = run(last, false);
  if (!has_trials) {
    report.trials = std::move(trials);
  }
  return {std::move(weights.front()), std::move(report)};
}

}  // namespace hashcrbm::detail
