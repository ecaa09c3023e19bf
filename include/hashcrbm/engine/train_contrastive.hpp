#pragma once

#include <algorithm>
#include <functional>
#include <hashcrbm/training/contrastive.hpp>
#include <hashcrbm/tuning/plan.hpp>
#include <hashcrbm/tuning/trial.hpp>
#include <utility>
#include <vector>

namespace hashcrbm {

/// Shown an `RBM`'s weights after each epoch.
template <Real Scalar>
using WeightsCallback = std::function<void(const ConditionalRBM<Scalar>&)>;

template <Real Scalar>
struct Sampled {
  ConditionalRBM<Scalar> rbm;
  FitReport report;
};

namespace detail {

inline int usual_batch_size(std::size_t rows) {
  return static_cast<int>(std::clamp<std::size_t>(rows / 16, 32, 128));
}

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
  // Many visible units are on at once, so each starts with a smaller say than a label does.
  const double coupling = std::min(0.1, 0.3 / std::sqrt(static_cast<double>(V.cols())));
  auto rbm =
      hashcrbm::initial_rbm<Scalar>(inputs, options.hidden_units, frequencies, random, coupling);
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

}  // namespace detail

/// Trains a conditional RBM of the visible vectors `V` given the inputs `X` by sampling. `X` has no
/// columns for a plain RBM.
template <Real Scalar>
Sampled<Scalar> train_contrastive(const Features<Scalar>& X, const Features<Scalar>& V,
                                  Visible kind, const SamplingOptions& options,
                                  const ProgressCallback& on_progress,
                                  const WeightsCallback<Scalar>& on_weights) {
  options.validate();
  detail::require(X.rows() == V.rows() && V.rows() > 0, "train_contrastive: X has ", X.rows(),
                  " rows and V has ", V.rows());
  const Trainer trainer = options.trainer.value_or(Trainer::cd);
  const int steps = options.steps.value_or(trainer == Trainer::percloss ? 10 : 1);
  const int epochs = options.max_epochs.value_or(200);
  const std::size_t rows = detail::to_size(V.rows());
  const bool holds_out = options.early_stopping && rows >= detail::rows_to_hold_out;
  const std::size_t parts =
      holds_out ? std::max<std::size_t>(10, rows / detail::held_out_limit) : 0;
  auto [training, held_out] = split_rows(rows, parts, 0, options.seed);

  std::vector<double> dropouts{options.dropout.value_or(0)};
  if (!options.dropout && holds_out && kind == Visible::binary && options.copy_weight == 0) {
    dropouts = {0, 0.2, 0.5};
  }

  std::vector<Trial<Scalar, Contrastive<Scalar>>> trials;
  for (const double dropout : dropouts) {
    const Setting setting{
        .learning_rate = options.learning_rate.value_or(0.002),
        .input_rate = options.input_rate,
        .dropout = dropout,
        .weight_decay = options.weight_decay.value_or(0.1),
        .batch_size = options.batch_size.value_or(detail::usual_batch_size(rows))};
    Random random(options.seed, 1);
    auto start = detail::initial_rbm(X.cols(), V, kind, options, random);
    Contrastive<Scalar> loss(V, kind, trainer, steps, held_out, Random(options.seed, 2));
    std::vector<Learner<Scalar, Contrastive<Scalar>>> learners;
    learners.emplace_back(X, training, std::move(loss), std::move(start), setting, random);
    if (!holds_out) {
      learners.front().anneal_over(epochs);
    }
    trials.emplace_back(std::move(learners));
  }
  detail::ProgressTracker progress([&](const Progress& now) {
    if (on_weights && trials.front().report().best_epoch == now.epoch) {
      on_weights(trials.front().weights().front());
    }
    return on_progress ? on_progress(now) : Control::proceed;
  });
  ThreadPool pool(options.threads);
  std::swap(trials.front(), trials[race(trials, epochs, pool, progress.stage(1))]);

  Sampled<Scalar> result{.rbm = std::move(trials.front().weights().front()), .report = {}};
  for (const auto& trial : trials) {
    result.report.trials.push_back(trial.report());
  }
  result.report.trials.front().weight = 1;
  detail::rank_trials(result.report.trials);
  result.report.folds = 1;
  result.report.held_out_rows = held_out.size();
  return result;
}

}  // namespace hashcrbm
