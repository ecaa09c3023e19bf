#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/kernel/nystrom_features.hpp>
#include <hashcrbm/training/restricted_likelihood.hpp>
#include <hashcrbm/tuning/blend.hpp>
#include <hashcrbm/tuning/plan.hpp>
#include <hashcrbm/tuning/trial.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace hashcrbm {

template <Real Scalar>
struct Trained {
  Ensemble<Scalar> ensemble;
  Smoothing smoothing;
  FitReport report;
};

namespace detail {

/// One self-tuning fit, from the plan to the ensemble.
template <Real Scalar, Scorer<Scalar> S>
class RestrictedTraining {
 public:
  RestrictedTraining(const TrainingData<Scalar>& data, const Options& options,
                     const ProgressCallback& on_progress)
      : data_(&data),
        options_(options),
        plan_(make_plan(options, data.X)),
        progress_(on_progress),
        pool_(options.threads) {}

  Trained<Scalar> run(const FoldMaker& make_fold) {
    prepare(make_fold);

    // The settings race on the first folds.
    std::vector<Entry> trials;
    trials.reserve(plan_.settings.size());
    for (const Setting& setting : plan_.settings) {
      trials.push_back(make_trial(setting, 0, plan_.race_folds));
    }
    const double race_share = plan_.race_folds == plan_.folds ? 1 : 0.6;
    const std::size_t leader =
        race(trials, options_.max_epochs, pool_, progress_.stage(race_share));

    // The held-out rows choose one or two of them, which share out the other folds by weight.
    choose(trials, leader);
    auto& reports = trained_.report.trials;
    const auto other_folds = static_cast<double>(plan_.folds - plan_.race_folds);
    std::size_t fold = plan_.race_folds;
    double weight = 0;
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (reports[i].weight > 0) {
        weight += reports[i].weight;
        const std::size_t end = plan_.race_folds + to_size(std::lround(weight * other_folds));
        progress_.stage((1 - race_share) * static_cast<double>(end - fold) /
                        std::max(other_folds, 1.0));
        add_members(reports[i], std::move(trials[i].weights()), std::exchange(fold, end), end);
      }
    }
    rank_trials(reports);
    return std::move(trained_);
  }

 private:
  using Loss = RestrictedLikelihood<Scalar, S>;
  using Entry = Trial<Scalar, Loss>;

  void prepare(const FoldMaker& make_fold) {
    folds_.resize(plan_.folds);
    pool_.for_each(folds_.size(), [&](std::size_t fold) {
      auto [training, held_out] =
          split_rows(data_->set_of_row.size(), plan_.parts, fold, options_.seed);
      if (fold >= plan_.race_folds) {
        held_out.clear();
      }
      folds_[fold] = make_fold(std::move(training), std::move(held_out), pool_);
    });
    if (std::ranges::count(plan_.settings, Inputs::kernel, &Setting::inputs) > 0) {
      kernel_.emplace(data_->X, plan_.landmarks, Random(options_.seed, 1), pool_);
    }
  }

  [[nodiscard]] const Features<Scalar>& inputs(const Setting& setting) const {
    return kernel_ && setting.inputs == Inputs::kernel ? kernel_->features() : data_->X;
  }

  [[nodiscard]] Entry make_trial(const Setting& setting, std::size_t first, std::size_t end) const {
    const Features<Scalar>& X = inputs(setting);
    const Scalar grain = setting.descent == Descent::sgd ? 0 : Loss::usual_grain;
    std::vector<Learner<Scalar, Loss>> learners;
    for (std::size_t fold = first; fold < end; ++fold) {
      const Ids rows = folds_[fold].training;
      Random random(options_.seed, 2 + fold);
      auto start =
          initial_rbm<Scalar>(X.cols(), options_.hidden_units, data_->Y.frequencies(rows), random);
      learners.emplace_back(X, rows, Loss(*data_, folds_[fold], grain), std::move(start), setting,
                            random);
    }
    return Entry(std::move(learners));
  }

  /// A trial's label probabilities for the held-out rows, one fold after another.
  Matrix<Scalar> held_out_predictions(Entry& trial) {
    Matrix<Scalar> p(0, data_->Y.cols());
    for (std::size_t fold = 0; const ConditionalRBM<Scalar>& rbm : trial.weights()) {
      Loss loss(*data_, folds_[fold++]);
      const Matrix<Scalar> part =
          loss.held_out_marginals(rbm, inputs(trial.report().setting), pool_);
      p.conservativeResize(p.rows() + part.rows(), Eigen::NoChange);
      p.bottomRows(part.rows()) = part;
    }
    return p;
  }

  /// Decides all that the held-out rows can, and reports it.
  void choose(std::vector<Entry>& trials, std::size_t leader) {
    auto& [ensemble, smoothing, report] = trained_;
    std::vector<Matrix<Scalar>> predictions;
    predictions.reserve(trials.size());
    for (Entry& trial : trials) {
      report.trials.push_back(trial.report());
      predictions.push_back(held_out_predictions(trial));
    }
    report.trials[leader].weight = 1;
    report.folds = plan_.folds;
    // Without held-out rows, the next row is taken to be as likely a surprise as any one so far.
    const Labels& Y = data_->Y;
    smoothing = {.strength = options_.smoothing.value_or(1 / static_cast<double>(Y.rows() + 1)),
                 .frequencies = Y.frequencies(first_ids(to_size(Y.rows())))};
    if (plan_.parts == 0) {
      return;
    }

    Choice<Scalar> choice(*data_, folds_, predictions[leader]);
    if (options_.tune && options_.blend) {
      if (const auto partner = choice.mix_in(predictions)) {
        report.trials[leader].weight -= partner->share;
        report.trials[partner->which].weight += partner->share;
      }
      if (kernel_ && kernel_->map().size() == Y.rows()) {
        ensemble.vote = choice.add_vote(kernel_->map(), pool_);
        ensemble.kernel = ensemble.vote.share > 0 ? kernel_->map() : KernelMap<Scalar>{};
        report.vote_share = ensemble.vote.share;
      }
    }
    if (!options_.smoothing) {
      smoothing.strength = choice.best_strength(smoothing);
    }
    report.held_out_rows = choice.rows();
    report.held_out = choice.scores(smoothing);
  }

  /// Adds a chosen setting's models, after training those of the folds from `first` to `end` for as
  /// many epochs as were best.
  void add_members(const TrialReport& chosen, std::vector<ConditionalRBM<Scalar>> rbms,
                   std::size_t first, std::size_t end) {
    if (first < end) {
      std::vector<Entry> rest;
      rest.push_back(make_trial(chosen.setting, first, end));
      race(rest, chosen.best_epoch, pool_, progress_);
      std::ranges::move(rest.front().weights(), std::back_inserter(rbms));
    }
    const auto weight = static_cast<Scalar>(chosen.weight / static_cast<double>(rbms.size()));
    for (ConditionalRBM<Scalar>& rbm : rbms) {
      if (kernel_ && chosen.setting.inputs == Inputs::kernel) {
        rbm = kernel_->for_similarities(std::move(rbm));
        trained_.ensemble.kernel = kernel_->map();
      }
      trained_.ensemble.members.push_back({std::move(rbm), chosen.setting.inputs, weight});
    }
  }

  const TrainingData<Scalar>* data_;
  Options options_;
  Plan plan_;
  ProgressTracker progress_;
  ThreadPool pool_;
  std::vector<Fold> folds_;
  std::optional<KernelInputs<Scalar>> kernel_;
  Trained<Scalar> trained_;
};

}  // namespace detail

/// Trains by restricted likelihood on the supports that `make_fold` gives, and chooses on held-out
/// rows whatever `options` leaves open.
template <Real Scalar, Scorer<Scalar> S>
Trained<Scalar> train_restricted(const TrainingData<Scalar>& data, const FoldMaker& make_fold,
                                 const Options& options, const ProgressCallback& on_progress) {
  return detail::RestrictedTraining<Scalar, S>(data, options, on_progress).run(make_fold);
}

}  // namespace hashcrbm
