#pragma once

#include <algorithm>
#include <cstddef>
#include <hashcrbm/fitting/progress.hpp>
#include <hashcrbm/label_models/label_models.hpp>
#include <hashcrbm/label_models/shared_choice.hpp>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

template <Real Scalar>
struct FittedLabelModels {
  std::vector<LabelModels<Scalar>> folds;  ///< For each of the sets of rows.
  std::vector<TrialReport> trials;         ///< The best first.
};

/// The share of the labels for which each of the `tuned` models is wanted. The library's own
/// compete by their trials, which are on the same rows. A user's is always wanted, for an equal
/// share.
template <Real Scalar>
std::vector<double> shares_of_labels(
    std::span<const typename AnyLabelModel<Scalar>::Pointer> models,
    std::span<const typename AnyLabelModel<Scalar>::Tuned> tuned) {
  std::vector<double> shares(models.size(), 1 / static_cast<double>(models.size()));
  std::vector<std::size_t> rivals;
  SharedChoice choice;
  for (std::size_t i = 0; i < models.size(); ++i) {
    if (!models[i]->is_given && !tuned[i].trial.losses.empty()) {
      rivals.push_back(i);
      choice.add(tuned[i].trial.losses);
    }
  }
  for (std::size_t i = 0;
       const double share : rivals.empty() ? std::vector<double>() : choice.shares()) {
    shares[rivals[i++]] *= share * static_cast<double>(rivals.size());
  }
  return shares;
}

/// Tunes each of the `models`, leaves out those that no label is better off with, and fits the
/// others on each of the `folds`. See `TunedLabelModel` for those. The most wanted comes first.
template <Real Scalar>
FittedLabelModels<Scalar> fit_label_models(
    std::span<const typename AnyLabelModel<Scalar>::Pointer> models,
    std::span<LabelledRows<Scalar>> folds, ProgressTracker& progress) {
  // About the shares of a whole fit's time.
  constexpr double share_to_tune = 0.3;
  constexpr double share_to_fit = 0.35;
  for (LabelledRows<Scalar>& fold : folds) {
    fold.report = [&](double done) { progress.meanwhile(done); };
  }
  std::vector<typename AnyLabelModel<Scalar>::Tuned> tuned;
  for (const auto& model : models) {
    progress.stage(share_to_tune / static_cast<double>(models.size()));
    tuned.push_back(model->tune(folds));
    progress.step(1);
  }
  const std::vector<double> shares = shares_of_labels<Scalar>(models, tuned);
  FittedLabelModels<Scalar> fitted{std::vector<LabelModels<Scalar>>(folds.size()), {}};
  for (std::size_t i = 0; i < models.size(); ++i) {
    std::vector<TrialReport>& settings = tuned[i].trial.settings;
    settings.resize(std::max<std::size_t>(settings.size(), 1), {.setting = {}, .weight = 1});
    for (TrialReport& trial : settings) {
      trial.label_model = models[i]->name;
      trial.weight *= shares[i];
      fitted.trials.push_back(trial);
    }
    tuned[i].fit = shares[i] > 0 ? tuned[i].fit : nullptr;  // Frees its memory.
  }
  put_best_first(fitted.trials);
  for (const Id i : largest_first(shares)) {
    if (shares[i] > 0) {
      progress.stage(share_to_fit * shares[i]);
      const auto on_folds = std::exchange(tuned[i].fit, nullptr)();
      require(on_folds.size() == folds.size(), "a label model's fit() must give ", folds.size(),
              " models, not ", on_folds.size());
      for (std::size_t fold = 0; fold < folds.size(); ++fold) {
        fitted.folds[fold].fitted.push_back(on_folds[fold]);
      }
      progress.step(1);
    }
  }
  return fitted;
}

}  // namespace hashcrbm::detail
