#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <hashcrbm/boltzmann/training/contrastive.hpp>
#include <hashcrbm/boltzmann/training/train_sampled.hpp>
#include <hashcrbm/crbm/trainable_rbm.hpp>
#include <utility>
#include <vector>

namespace hashcrbm {

/// Called with an `RBM`'s weights after each epoch of its fit on all the rows.
template <Real Scalar>
using WeightsCallback = std::function<void(const ConditionalRBM<Scalar>&)>;

namespace detail {

/// A conditional model's candidates, from the least regularised to the most. Noisy labels overfit
/// the coupling within a few epochs unless it moves slowly, and dropout helps redundant features
/// but ruins decisive ones.
inline constexpr std::array<Setting, 3> conditional_settings{
    {{.learning_rate = 0.002, .dropout = 0, .weight_decay = 0.1, .coupling_rate = 3},
     {.learning_rate = 0.002, .dropout = 0.2, .weight_decay = 0.1, .coupling_rate = 1},
     {.learning_rate = 0.002, .dropout = 0.5, .weight_decay = 1, .coupling_rate = 0.3}}};

/// A plain RBM's candidates. The first fits exact patterns, and is used if no rows are held out.
inline constexpr std::array<Setting, 3> density_settings{
    {{.learning_rate = 0.005, .weight_decay = 0.01},
     {.learning_rate = 0.005, .weight_decay = 1},
     {.learning_rate = 0.005, .weight_decay = 10}}};

/// Small random weights, with which the visible units have about these `means`.
template <Real Scalar>
ConditionalRBM<Scalar> initial_rbm(Index inputs, const RowVector<Scalar>& means, Visible kind,
                                   const SamplingOptions& options) {
  // Gaussian units are standardised, so their bias starts at 0: the log-odds of a half.
  std::vector<double> frequencies(to_size(means.size()), 0.5);
  if (kind == Visible::binary) {
    std::copy(means.begin(), means.end(), frequencies.begin());
  }
  // Many visible units are on at once, so each starts with smaller weights than a label does.
  const double coupling = std::min(0.1, 0.3 / std::sqrt(static_cast<double>(means.size())));
  Random random(options.seed, 1);
  auto rbm = initial_rbm<Scalar>(inputs, options.hidden_units, frequencies, random, coupling);
  if (kind == Visible::gaussian && inputs > 0) {
    // Hidden units that start out linear would find nothing that the visible biases have not.
    rbm.input_weights *= static_cast<Scalar>(200 / std::sqrt(static_cast<double>(inputs)));
  }
  if (options.copy_weight != 0) {
    require(inputs == means.size(), "copy_weight needs as many features as labels, but there are ",
            inputs, " and ", means.size());
    const auto weight = static_cast<Scalar>(options.copy_weight);
    rbm.input_weights.rightCols(inputs).diagonal().setConstant(weight);
    rbm.visible_bias().array() -= weight / 2;
  }
  return rbm;
}

/// Trains the weights `start` by sampling, on the visible vectors `V` given the inputs `X`.
template <Real Scalar>
Sampled<ConditionalRBM<Scalar>> train_contrastive(
    const Features<Scalar>& X, const Features<Scalar>& V, Visible kind,
    const ConditionalRBM<Scalar>& start, const RBMShape<Scalar>& shape, const SamplingPlan& plan,
    const SamplingOptions& options, const ProgressCallback& on_progress,
    const WeightsCallback<Scalar>& on_weights = {}) {
  using Model = TrainableRBM<Scalar, Contrastive<Scalar>>;
  const HeldOutLoss loss =
      plan.trials.stops_early ? HeldOutLoss::squared_error : HeldOutLoss::log_loss;
  const auto make_model = [&](const Setting& setting, std::vector<Id> held_out) {
    return Model(X, {V, kind, options, std::move(held_out), loss}, start, setting, shape);
  };
  return train_sampled<Model>(plan, make_model, options, on_progress, on_weights);
}

/// Fits p(v | u) to the rows of `V` and `X`. `groups` are as in `Labels`.
template <Real Scalar>
Sampled<ConditionalRBM<Scalar>> train_conditional(const Features<Scalar>& X,
                                                  const Features<Scalar>& V, Visible kind,
                                                  const SamplingOptions& options,
                                                  const ProgressCallback& on_progress,
                                                  Ids groups = {}) {
  // Dropout would hide the very pixel that a label copies, or the frame that the next continues.
  const bool chooses = kind == Visible::binary && options.copy_weight == 0 && !options.dropout;
  const auto candidates =
      std::span(conditional_settings).first(chooses ? conditional_settings.size() : 1);
  const RowVector<Scalar> means = unit_means(V, kind);
  return train_contrastive(X, V, kind, initial_rbm(X.cols(), means, kind, options), {means},
                           plan_to_predict(candidates, options, RowGroups(X, groups)), options,
                           on_progress);
}

/// Fits p(v) to the rows of `V`, from the weights `start`.
template <Real Scalar>
Sampled<ConditionalRBM<Scalar>> train_density(const Features<Scalar>& V, Visible kind,
                                              const ConditionalRBM<Scalar>& start,
                                              const RBMShape<Scalar>& shape,
                                              SamplingOptions options,
                                              const ProgressCallback& on_progress,
                                              const WeightsCallback<Scalar>& on_weights = {}) {
  options.trainer = options.trainer.value_or(Trainer::pcd);
  const Features<Scalar> no_inputs(Matrix<Scalar>(V.rows(), 0));
  return train_contrastive(no_inputs, V, kind, start, shape,
                           plan_for_density(density_settings, options, to_size(V.rows())), options,
                           on_progress, on_weights);
}

}  // namespace detail
}  // namespace hashcrbm
