#pragma once

#include <algorithm>
#include <cstddef>
#include <hashcrbm/crbm/ensemble.hpp>
#include <hashcrbm/crbm/restricted_likelihood.hpp>
#include <hashcrbm/crbm/trainable_rbm.hpp>
#include <hashcrbm/fitting/checks.hpp>
#include <hashcrbm/fitting/descent/tuner.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// The settings that the closed model tries. No one regulariser serves: dropout helps redundant
/// features and ruins decisive ones. The first setting is the compromise for when none are tried.
inline std::vector<Setting> closed_settings(const DescentOptions& options,
                                            std::optional<double> dropout,
                                            std::optional<double> weight_decay, std::size_t rows) {
  const std::vector<double> rates = options.descent == Descent::sgd
                                        ? std::vector{0x1p-4, 0x1p-6, 0x1p-8, 0x1p-10}
                                        : std::vector{Setting{}.learning_rate};
  std::vector<Setting> settings;
  for (const auto& [share, decay] : {std::pair(0.2, 0.3), {0.0, 0.03}, {0.5, 1.0}}) {
    for (const double rate : rates) {
      const Setting setting = options.applied_to({.learning_rate = rate,
                                                  .dropout = dropout.value_or(share),
                                                  .weight_decay = weight_decay.value_or(decay)},
                                                 rows);
      if (std::count(settings.begin(), settings.end(), setting) == 0) {
        settings.push_back(setting);
      }
    }
  }
  return settings;
}

template <Real Scalar>
struct FittedEnsemble {
  Ensemble<Scalar> ensemble;
  std::vector<TrialReport> trials;
  std::vector<Id> held_out;       ///< The rows of all folds.
  std::vector<Scalar> marginals;  ///< The label probabilities of one of those after another.
};

/// The paper's steps, in order: an RBM for each fold, under the best of the `settings`.
template <Real Scalar, Retriever<Scalar> R>
FittedEnsemble<Scalar> fit_ensemble(const TrainingData<Scalar>& data, const Split& split,
                                    const R& retriever, const RetrievalOptions& retrieval,
                                    const std::vector<Setting>& settings,
                                    const DescentOptions& options, const ScorerType<Scalar>* scorer,
                                    ThreadPool& pool, ProgressTracker& progress) {
  std::vector<FoldSupports> folds(std::max<std::size_t>(split.folds.size(), 1));
  const double weights = static_cast<double>(data.X.cols()) *
                         static_cast<double>(data.Y.cols() + options.hidden_units);
  require_memory(
      3 * weights * sizeof(Scalar) * static_cast<double>(settings.size() * folds.size()),
      "the paper's model has a weight for each feature and label; the open model, the default, has "
      "not");

  // Hash the inputs, and store each training row's label set under its code.
  pool.for_each(folds.size(), [&](std::size_t i) {
    folds[i] =
        find_supports(data, split.folds.empty() ? Split::Fold{split.all, {}} : split.folds[i],
                      retriever, retrieval, pool);
  });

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
  auto [rbms, trials] =
      tune<Model>({folds.size(), options.max_epochs, settings}, {make_learner}, pool, progress);

  FittedEnsemble<Scalar> fitted{{}, std::move(trials), {}, {}};
  for (std::size_t i = 0; i < rbms.size(); ++i) {
    const Matrix<Scalar> p =
        Loss(data, folds[i], 0, scorer).held_out_marginals(rbms[i], data.X, pool);
    fitted.marginals.insert(fitted.marginals.end(), p.data(), p.data() + p.size());
    fitted.held_out.insert(fitted.held_out.end(), folds[i].held_out.begin(),
                           folds[i].held_out.end());
    fitted.ensemble.members.push_back(
        {std::move(rbms[i]), Inputs::features, 1 / static_cast<Scalar>(rbms.size())});
  }
  return fitted;
}

}  // namespace hashcrbm::detail
