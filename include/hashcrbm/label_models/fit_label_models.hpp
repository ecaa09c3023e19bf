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

/// Gives each classifier to the best of the `rivals`, and sets the weight of each of their
/// settings to the share of the classifiers that use it.
template <Real Scalar>
void share_out_labels(std::span<typename AnyLabelModel<Scalar>::Tuned> rivals) {
  SharedChoice choice;
  for (auto& [trial, fit] : rivals) {
    choice.add({trial.losses});
    for (TrialReport& setting : trial.settings) {
      setting.weight = 0;
    }
  }
  const std::size_t shared = choice.shared();
  rivals[shared].trial.settings.front().weight = choice.labels() == 0 ? 1 : 0;
  for (std::size_t label = 0; label < choice.labels(); ++label) {
    LabelModelTrial& best = rivals[choice.choice(label, shared).second].trial;
    best.settings[best.choices[label]].weight += 1 / static_cast<double>(choice.labels());
  }
}

/// Tunes each of the `models`, and fits them on each of the `folds`, which are as `TunedLabelModel`
/// has them.
///
/// The library's own come first. They compete, the most chosen becomes the first, and one that no
/// label chooses is left out. A user's is always kept, and counts in the report as much as those
/// together.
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
  const auto own = to_size(std::count_if(models.begin(), models.end(),
                                         [](const auto& model) { return !model->is_given; }));
  if (own > 1) {
    share_out_labels<Scalar>(std::span(tuned).first(own));
  }
  const auto voices = static_cast<double>(models.size() - own + std::min<std::size_t>(own, 1));
  FittedLabelModels<Scalar> fitted{std::vector<LabelModels<Scalar>>(folds.size()), {}};
  std::vector<double> shares(models.size());
  for (std::size_t i = 0; i < models.size(); ++i) {
    std::vector<TrialReport>& settings = tuned[i].trial.settings;
    settings.resize(std::max<std::size_t>(settings.size(), 1), {.setting = {}, .weight = 1});
    for (TrialReport& trial : settings) {
      trial.label_model = models[i]->name;
      shares[i] += trial.weight /= voices;
      fitted.trials.push_back(trial);
    }
    if (i < own && shares[i] == 0) {
      tuned[i].fit = nullptr;  // Frees its memory.
    }
  }
  put_best_first(fitted.trials);
  const std::vector<Id> order = largest_first(std::span(shares).first(own));
  for (std::size_t place = 0; place < models.size(); ++place) {
    if (const std::size_t i = place < own ? order[place] : place; tuned[i].fit) {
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
