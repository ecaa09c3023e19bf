#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <hashcrbm/report/progress.hpp>
#include <hashcrbm/tuning/plan.hpp>
#include <hashcrbm/tuning/trial.hpp>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// What the tuner needs to know of a kind of model.
template <Trainable Model>
struct TuningProblem {
  /// The plain trainer of a setting on one fold.
  std::function<Learner<Model>(const Setting&, std::size_t fold)> make_learner;
  /// Shares out the prediction among the trials that have raced. Without it, the leader has it all.
  std::function<std::vector<double>(std::vector<Trial<Model>>&, std::size_t leader)> blend = {};
  /// Shown the leader's weights on its first fold whenever they improve.
  std::function<void(const typename Model::Weights&)> on_weights = {};
};

template <class Weights>
struct Tuned {
  struct Member {
    Weights weights;
    Setting setting;
    double share = 0;  ///< Of the prediction.
  };

  std::vector<Member> members;
  std::vector<TrialReport> trials;
};

/// Carries out a `Plan` for any kind of model: it chooses among the settings, and when each stops.
template <Trainable Model>
class Tuner {
 public:
  using Result = Tuned<typename Model::Weights>;

  /// All four must outlive it.
  Tuner(const Plan& plan, const TuningProblem<Model>& problem, ThreadPool& pool,
        ProgressTracker& progress)
      : plan_(&plan), problem_(&problem), pool_(&pool), progress_(&progress) {}

  Result run() {
    // The settings race on the first folds.
    std::vector<Trial<Model>> trials;
    trials.reserve(plan_->settings.size());
    for (const Setting& setting : plan_->settings) {
      trials.push_back(make_trial(setting, 0, plan_->race_folds));
    }
    const auto other_folds = static_cast<double>(plan_->folds - plan_->race_folds);
    const double race_share = other_folds == 0 ? 1 : tuning_policy.race_share_of_time;
    progress_->stage(race_share);
    const std::size_t leader = race(trials, plan_->max_epochs);

    // The held-out rows choose one or two of them.
    std::vector<double> shares(trials.size());
    shares[leader] = 1;
    if (problem_->blend) {
      shares = problem_->blend(trials, leader);
    }

    // Those divide the other folds between them by their shares.
    Result result;
    std::size_t fold = plan_->race_folds;
    double shared = 0;
    for (std::size_t i = 0; i < trials.size(); ++i) {
      result.trials.push_back(trials[i].report());
      result.trials.back().weight = shares[i];
      if (shares[i] > 0) {
        shared += shares[i];
        const std::size_t end = plan_->race_folds + to_size(std::lround(shared * other_folds));
        progress_->stage((1 - race_share) * static_cast<double>(end - fold) /
                         std::max(other_folds, 1.0));
        add_members(trials[i], shares[i], std::exchange(fold, end), end, result);
      }
    }
    std::stable_sort(result.trials.begin(), result.trials.end(), ranks_before);
    return result;
  }

 private:
  static bool ranks_before(const TrialReport& a, const TrialReport& b) {
    return a.weight != b.weight
               ? a.weight > b.weight
               : a.held_out_score.value_or(HUGE_VAL) < b.held_out_score.value_or(HUGE_VAL);
  }

  [[nodiscard]] Trial<Model> make_trial(const Setting& setting, std::size_t first,
                                        std::size_t end) const {
    std::vector<Learner<Model>> learners;
    learners.reserve(end - first);
    for (std::size_t fold = first; fold < end; ++fold) {
      learners.push_back(problem_->make_learner(setting, fold));
    }
    return Trial<Model>(std::move(learners));
  }

  /// Trains `trials` side by side, an epoch at a time, and stops each once it no longer improves or
  /// is no longer likely to catch the leader. Returns the leader's position.
  std::size_t race(std::vector<Trial<Model>>& trials, int max_epochs) {
    std::size_t leader = 0;
    bool running = true;
    for (int epoch = 1; running && epoch <= max_epochs; ++epoch) {
      pool_->for_each(trials.size(), [&](std::size_t i) { trials[i].run_epoch(*pool_); });
      leader = 0;
      for (std::size_t i = 0; i < trials.size(); ++i) {
        leader = trials[i].score() < trials[leader].score() ? i : leader;
      }
      running = false;
      for (Trial<Model>& trial : trials) {
        if (trial.extrapolated_score() > trials[leader].score() || epoch == max_epochs) {
          trial.stop();
        }
        running = running || trial.running();
      }
      report_epoch(trials[leader], epoch, running ? max_epochs : epoch);
    }
    require(!trials[leader].weights().empty(),
            "training diverged: lower the learning rate, or scale the features");
    return leader;
  }

  void report_epoch(Trial<Model>& leader, int epoch, int last_epoch) {
    if (problem_->on_weights && leader.report().best_epoch == epoch && !leader.weights().empty()) {
      problem_->on_weights(leader.weights().front());
    }
    // When early stopping will come is not known, so the estimate only tends to 1.
    const double epochs = epoch;
    const double guess = leader.report().held_out_score ? epochs / (epochs + 8) : 0;
    progress_->epoch(std::max(guess, epochs / last_epoch), leader.training_loss(),
                     leader.report().held_out_score);
  }

  /// Adds a chosen trial's models, and those of the folds from `first` to `end`, which train for as
  /// many epochs as were best.
  void add_members(Trial<Model>& chosen, double share, std::size_t first, std::size_t end,
                   Result& result) {
    const TrialReport& report = chosen.report();
    std::vector<typename Model::Weights> models = std::move(chosen.weights());
    if (first < end) {
      std::vector<Trial<Model>> rest;
      rest.push_back(make_trial(report.setting, first, end));
      race(rest, report.best_epoch);
      for (auto& weights : rest.front().weights()) {
        models.push_back(std::move(weights));
      }
    }
    for (auto& weights : models) {
      result.members.push_back(
          {std::move(weights), report.setting, share / static_cast<double>(models.size())});
    }
  }

  const Plan* plan_;
  const TuningProblem<Model>* problem_;
  ThreadPool* pool_;
  ProgressTracker* progress_;
};

}  // namespace hashcrbm::detail
