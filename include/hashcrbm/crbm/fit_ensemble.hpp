#pragma once

#include <algorithm>
#include <hashcrbm/crbm/restricted_likelihood.hpp>
#include <hashcrbm/crbm/trainable_rbm.hpp>
#include <hashcrbm/fitting/checks.hpp>
#include <hashcrbm/fitting/descent/tuner.hpp>
#include <hashcrbm/model/fitted_model.hpp>
#include <hashcrbm/posterior/decisions/fit_thresholds.hpp>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// The strength of `smoothing` that gives the lowest log loss on held-out `rows`, whose marginals
/// are `p`, and the scores then. `fixed` is the only strength to try, if there is one.
template <Real Scalar>
std::pair<double, HeldOutScores> best_smoothing(const std::vector<Scalar>& p, const Labels& Y,
                                                Ids rows, Smoothing smoothing,
                                                std::optional<double> fixed) {
  std::pair<double, HeldOutScores> best{0, {.log_loss = HUGE_VAL}};
  for (const double strength :
       fixed ? std::vector{*fixed} : std::vector{0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5}) {
    smoothing.strength = strength;
    HeldOutTally tally;
    for (std::size_t next = 0; const Id row : rows) {
      for (Id label = 0; label < to_size(Y.cols()); ++label) {
        tally.add(Y, row, label, static_cast<double>(smoothing.of(label, p[next++])));
      }
      tally.end_row(Y, row);
    }
    if (tally.scores().log_loss < best.second.log_loss) {
      best = {strength, tally.scores()};
    }
  }
  return best;
}

/// The paper's steps, in order. It sets the retriever, the ensemble, the smoothing and the
/// operating points of `model`.
template <Real Scalar>
FitReport train_restricted(const TrainingData<Scalar>& data, const Grouping& grouping,
                           const Options& options, const RetrievalOptions& retrieval,
                           const ScorerType<Scalar>* scorer, ThreadPool& pool,
                           ProgressTracker& progress, FittedModel<Scalar>& model) {
  require(options.inputs != Inputs::kernel, "inputs = kernel is for the open model");
  const Folds split = folds_to_stop(grouping, to_size(options.folds.value_or(1)),
                                    options.early_stopping, options.seed);
  const Plan plan = make_plan(options, split);
  const double weights = static_cast<double>(data.X.cols()) *
                         static_cast<double>(data.Y.cols() + options.hidden_units);
  require_memory(
      3 * weights * sizeof(Scalar) * static_cast<double>(plan.settings.size() * plan.folds),
      "the paper's model has a weight for each feature and label; the open model, the default, has "
      "not");

  // Hash the inputs, and store each row's label set under its code. Each fold does the same for its
  // own training rows.
  std::vector<Fold> folds(plan.folds);
  pool.for_each(folds.size(), [&](std::size_t i) {
    folds[i] =
        make_fold(data, split.training(i), split.held_out(i), model.retriever, retrieval, pool);
  });
  model.retriever = fitted_on(data, first_ids(grouping.training_rows), model.retriever, retrieval);

  // Maximise each row's likelihood among the label sets stored near its code.
  using Loss = RestrictedLikelihood<Scalar>;
  using Model = TrainableRBM<Scalar, Loss>;
  const auto make_learner = [&](const Setting& setting, std::size_t fold) {
    const Ids rows = folds[fold].training;
    const Scalar thinning = setting.descent == Descent::sgd ? 0 : Loss::usual_thinning_threshold;
    Random random(options.seed, 2 + fold);
    auto start =
        initial_rbm<Scalar>(data.X.cols(), options.hidden_units, data.Y.frequencies(rows), random);
    return Learner<Model>(
        Model(data.X, Loss(data, folds[fold], thinning, scorer), std::move(start), setting), rows,
        setting, random);
  };
  progress.stage(1);
  auto [rbms, trials] = tune<Model>(plan, {make_learner}, pool, progress);

  FitReport report{.trials = std::move(trials), .folds = plan.folds, .held_out = std::nullopt};
  std::vector<Id> rows;
  std::vector<Scalar> p;
  for (std::size_t i = 0; i < rbms.size(); ++i) {
    const Matrix<Scalar> part =
        Loss(data, folds[i], 0, scorer).held_out_marginals(rbms[i], data.X, pool);
    p.insert(p.end(), part.data(), part.data() + part.size());
    rows.insert(rows.end(), folds[i].held_out.begin(), folds[i].held_out.end());
    model.ensemble.members.push_back(
        {std::move(rbms[i]), Inputs::features, 1 / static_cast<Scalar>(rbms.size())});
  }
  // Without held-out rows, Laplace's rule gives the chance that a new row has an unseen set.
  model.smoothing.strength = options.smoothing.value_or(1 / static_cast<double>(data.Y.rows() + 1));
  if (!rows.empty()) {
    std::tie(model.smoothing.strength, report.held_out) =
        best_smoothing(p, data.Y, rows, model.smoothing, options.smoothing);
  }
  ThresholdFit thresholds;
  for (std::size_t next = 0; const Id row : rows) {
    for (Id label = 0; label < to_size(data.Y.cols()); ++label) {
      thresholds.add(data.Y, row, label, static_cast<double>(model.smoothing.of(label, p[next++])));
    }
  }
  model.points = std::move(thresholds).run(to_size(data.Y.cols()), options.precision, report);
  report.held_out_rows = rows.size();
  return report;
}

}  // namespace hashcrbm::detail
