#pragma once

#include <algorithm>
#include <functional>
#include <hashcrbm/training/contrastive.hpp>
#include <hashcrbm/training/trainable_rbm.hpp>
#include <hashcrbm/tuning/tuner.hpp>
#include <utility>
#include <vector>

namespace hashcrbm {

/// Called with an `RBM`'s weights after each epoch.
template <Real Scalar>
using WeightsCallback = std::function<void(const ConditionalRBM<Scalar>&)>;

namespace detail {

template <Real Scalar>
struct Sampled {
  ConditionalRBM<Scalar> rbm;
  FitReport report;
};

/// The share of rows in which each unit is on, kept off 0 and 1.
template <Real Scalar>
std::vector<double> unit_frequencies(const Features<Scalar>& V) {
  const auto total = static_cast<double>(V.rows() + 1);
  std::vector<double> frequencies(to_size(V.cols()), 0.5 / total);
  V.for_each_non_zero(
      [&](Id, Id unit, Scalar value) { frequencies[unit] += static_cast<double>(value) / total; });
  return frequencies;
}

/// Gaussian units are standardised, so their bias starts at 0: the log-odds of a half.
template <Real Scalar>
ConditionalRBM<Scalar> initial_rbm(Index inputs, const Features<Scalar>& V, Visible kind,
                                   const SamplingOptions& options, Random& random) {
  const std::vector<double> frequencies =
      kind == Visible::binary ? unit_frequencies(V) : std::vector<double>(to_size(V.cols()), 0.5);
  // Many visible units are on at once, so each starts with smaller weights than a label does.
  const double coupling = std::min(0.1, 0.3 / std::sqrt(static_cast<double>(V.cols())));
  auto rbm = initial_rbm<Scalar>(inputs, options.hidden_units, frequencies, random, coupling);
  if (kind == Visible::gaussian && inputs > 0) {
    // Hidden units that start out linear would find nothing that the visible biases have not.
    rbm.input_weights *= static_cast<Scalar>(200 / std::sqrt(static_cast<double>(inputs)));
  }
  if (options.copy_weight != 0) {
    require(inputs == V.cols(), "copy_weight needs as many features as labels, but there are ",
            inputs, " and ", V.cols());
    const auto weight = static_cast<Scalar>(options.copy_weight);
    rbm.input_weights.rightCols(inputs).diagonal().setConstant(weight);
    rbm.visible_bias().array() -= weight / 2;
  }
  return rbm;
}

/// Trains a conditional RBM of the visible vectors `V` given the inputs `X` by sampling. `X` has no
/// columns for a plain RBM. `groups` are as in `Labels`.
template <Real Scalar>
Sampled<Scalar> train_contrastive(const Features<Scalar>& X, const Features<Scalar>& V,
                                  Visible kind, const SamplingOptions& options,
                                  const ProgressCallback& on_progress,
                                  const WeightsCallback<Scalar>& on_weights, Ids groups = {}) {
  options.validate();
  const Grouping grouping = X.cols() > 0 ? Grouping(X, groups) : Grouping(to_size(V.rows()));
  const Trainer trainer = options.trainer.value_or(Trainer::cd);
  const int steps = options.steps.value_or(trainer == Trainer::percloss ? 10 : 1);
  const Folds folds = folds_to_stop(grouping, 1, options.early_stopping, options.seed);
  const Plan plan = make_plan(options, folds, kind == Visible::binary && options.copy_weight == 0);
  const std::vector<Id> training = folds.training(0);
  const std::vector<Id> held_out = folds.held_out(0);

  using Model = TrainableRBM<Scalar, Contrastive<Scalar>>;
  const auto make_learner = [&](const Setting& setting, std::size_t /*fold*/) {
    Random random(options.seed, 1);
    auto start = initial_rbm(X.cols(), V, kind, options, random);
    Contrastive<Scalar> loss(V, kind, trainer, steps, held_out, Random(options.seed, 2));
    Learner<Model> learner(Model(X, std::move(loss), std::move(start), setting), training, setting,
                           random);
    if (held_out.empty()) {
      learner.anneal_over(plan.max_epochs);
    }
    return learner;
  };
  const TuningProblem<Model> problem{.make_learner = make_learner, .on_weights = on_weights};
  ThreadPool pool(options.threads);
  ProgressTracker progress(on_progress);
  progress.stage(1);
  auto [rbms, trials] = tune(plan, problem, pool, progress);
  return {.rbm = std::move(rbms.front()),
          .report = {.trials = std::move(trials),
                     .folds = 1,
                     .held_out_rows = held_out.size(),
                     .held_out = std::nullopt}};
}

}  // namespace detail
}  // namespace hashcrbm
