#pragma once

#include <algorithm>
#include <functional>
#include <hashcrbm/fitting/descent/plan.hpp>
#include <hashcrbm/fitting/descent/trial.hpp>
#include <hashcrbm/fitting/progress.hpp>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// What the tuner needs to know of a kind of model.
template <Trainable Model>
struct TuningProblem {
  /// The plain trainer of a setting on one fold.
  std::function<Learner<Model>(const Setting&, std::size_t fold)> make_learner;
  /// Shown the leader's weights on its first fold whenever they improve.
  std::function<void(const typename Model::Weights&)> on_weights = {};
};

template <class Weights>
struct Tuned {
  std::vector<Weights> folds;       ///< The best setting's weights on each fold.
  std::vector<TrialReport> trials;  ///< The best first.
};

/// Carries out a `Plan` for any kind of model that descends. The settings train side by side, an
/// epoch at a time, and each stops once it no longer improves or is no longer likely to catch the
/// leader.
template <Trainable Model>
Tuned<typename Model::Weights> tune(const Plan& plan, const TuningProblem<Model>& problem,
                                    ThreadPool& pool, ProgressTracker& progress) {
  std::vector<Trial<Model>> trials;
  for (const Setting& setting : plan.settings) {
    std::vector<Learner<Model>> learners;
    learners.reserve(plan.folds);
    for (std::size_t fold = 0; fold < plan.folds; ++fold) {
      learners.push_back(problem.make_learner(setting, fold));
    }
    trials.emplace_back(std::move(learners));
  }

  auto leader = trials.begin();
  bool running = true;
  for (int epoch = 1; running; ++epoch) {
    const bool is_scored = plan.stops_early || epoch == plan.max_epochs;
    pool.for_each(trials.size(), [&](std::size_t i) { trials[i].run_epoch(pool, is_scored); });
    leader = std::min_element(trials.begin(), trials.end(),
                              [](const auto& a, const auto& b) { return a.score() < b.score(); });
    running = false;
    for (Trial<Model>& trial : trials) {
      if (trial.extrapolated_score() > leader->score() || epoch == plan.max_epochs) {
        trial.stop();
      }
      running = running || trial.running();
    }
    const TrialReport& report = leader->report();
    if (problem.on_weights && report.best_epoch == epoch && !leader->weights().empty()) {
      problem.on_weights(leader->weights().front());
    }
    // When early stopping will come is not known, so the estimate only tends to 1.
    const double epochs = epoch;
    const double guess =
        std::max(report.held_out_score ? epochs / (epochs + 8) : 0, epochs / plan.max_epochs);
    progress.epoch(running ? guess : 1, leader->training_loss(), report.held_out_score);
  }
  require(!leader->weights().empty(),
          "training diverged: lower the learning rate, or scale the features");

  Tuned<typename Model::Weights> result{std::move(leader->weights()), {}};
  for (const Trial<Model>& trial : trials) {
    result.trials.emplace_back(trial.report()).weight = &trial == &*leader ? 1 : 0;
  }
  put_best_first(result.trials);
  return result;
}

}  // namespace hashcrbm::detail
