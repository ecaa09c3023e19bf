#pragma once

#include <hashcrbm/fitting/checks.hpp>
#include <hashcrbm/label_models/any_label_model.hpp>
#include <hashcrbm/label_models/tree/tree_tuner.hpp>
#include <hashcrbm/model/open_plan.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// Fits the label model on any of the rows. For the label tree, it first chooses the settings.
template <Real Scalar>
class LabelModelTraining {
 public:
  /// All but `given`, which may be null, must outlive it.
  LabelModelTraining(const Features<Scalar>& X, const Labels& Y, const Folds& folds,
                     const Options& options, typename GivenLabelModel<Scalar>::Pointer given,
                     Workers& workers, ProgressTracker& progress)
      : features_(&X), labels_(&Y), given_(std::move(given)), workers_(&workers) {
    const TreePlan plan = plan_tree(options, X, folds.count > 0);
    trials_ = {{.setting = plan.kinds.front(), .weight = 1}};
    if (given_) {
      return;
    }
    if (plan.landmarks > 0) {
      require_memory(
          static_cast<double>(plan.landmarks * sizeof(Scalar)) * static_cast<double>(X.rows()),
          "the kernel keeps each row's similarities; use inputs = features");
      kernel_.emplace(X, plan.landmarks, Random(options.seed, 1), workers);
    }
    trainer_.emplace(
        X, Y,
        LabelClustering<Scalar>::shape(X, Y, folds.training(folds.count), options.seed, workers),
        kernel(), options.seed);
    settings_ = trainer_->everywhere(plan.kinds.front());
    if (plan.has_choices()) {
      auto [settings, trials] = TreeTuner<Scalar>(*trainer_, folds, options.seed, workers, progress)
                                    .run(plan.kinds, plan.climbs);
      settings_ = std::move(settings);
      trials_ = std::move(trials);
      put_best_first(trials_);
    }
  }

  LabelModelTraining(const LabelModelTraining&) = delete;
  LabelModelTraining& operator=(const LabelModelTraining&) = delete;
  ~LabelModelTraining() = default;

  /// A label model for each of some sets of rows. The last must hold all of the one before it.
  [[nodiscard]] std::vector<AnyLabelModel<Scalar>> fit(std::span<const std::vector<Id>> row_sets,
                                                       ProgressTracker& progress) const {
    constexpr double share_of_stage = 0.7;  // The rest scores the held-out rows.
    std::vector<AnyLabelModel<Scalar>> models(row_sets.size());
    if (given_) {
      workers_->for_each(models.size(), [&](std::size_t i) {
        models[i].given = given_->fitted({*features_, *labels_, row_sets[i]});
      });
    } else {
      const auto report = [&](double done) { progress.meanwhile(share_of_stage * done); };
      for (std::size_t i = 0;
           auto& nodes : trainer_->train(row_sets, settings_, *workers_, report)) {
        models[i++].tree = {trainer_->shape(), std::move(nodes), kernel()};
      }
    }
    progress.step(share_of_stage);
    return models;
  }

  [[nodiscard]] const std::vector<TrialReport>& trials() const { return trials_; }

 private:
  [[nodiscard]] const NystromFeatures<Scalar>* kernel() const {
    return kernel_ ? &*kernel_ : nullptr;
  }

  const Features<Scalar>* features_;
  const Labels* labels_;
  typename GivenLabelModel<Scalar>::Pointer given_;
  Workers* workers_;
  std::optional<NystromFeatures<Scalar>> kernel_;
  std::optional<TreeTrainer<Scalar>> trainer_;
  typename TreeTrainer<Scalar>::Settings settings_;
  std::vector<TrialReport> trials_;
};

}  // namespace hashcrbm::detail
