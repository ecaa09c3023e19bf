#pragma once

#include <hashcrbm/engine/checks.hpp>
#include <hashcrbm/label_model/any_label_model.hpp>
#include <hashcrbm/tuning/open_plan.hpp>
#include <hashcrbm/tuning/tree_tuner.hpp>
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
                     ThreadPool& pool, ProgressTracker& progress)
      : features_(&X), labels_(&Y), given_(std::move(given)), pool_(&pool) {
    const TreePlan plan = plan_tree(options, X, folds.count > 0);
    trials_ = {{.setting = plan.kinds.front(), .weight = 1}};
    if (given_) {
      return;
    }
    if (plan.landmarks > 0) {
      require_memory(
          static_cast<double>(plan.landmarks * sizeof(Scalar)) * static_cast<double>(X.rows()),
          "the kernel keeps each row's similarities; use inputs = features");
      kernel_.emplace(X, plan.landmarks, Random(options.seed, 1), pool);
    }
    trainer_.emplace(
        X, Y, LabelClustering<Scalar>::shape(X, Y, folds.training(folds.count), options.seed, pool),
        kernel(), options.seed);
    settings_ = trainer_->everywhere(plan.kinds.front());
    if (plan.has_choices()) {
      const auto entries = [&](Id row) { return std::max(X.row(row).size(), plan.landmarks / 4); };
      auto [settings, trials] =
          TreeTuner<Scalar>(*trainer_, folds, entries, options.seed, pool, progress)
              .run(plan.kinds, plan.climbs);
      settings_ = std::move(settings);
      trials_ = std::move(trials);
      put_best_first(trials_);
    }
  }

  LabelModelTraining(const LabelModelTraining&) = delete;
  LabelModelTraining& operator=(const LabelModelTraining&) = delete;
  ~LabelModelTraining() = default;

  [[nodiscard]] AnyLabelModel<Scalar> fit(Ids rows) const {
    if (given_) {
      return {.given = given_->fitted({*features_, *labels_, rows})};
    }
    return {.tree = {trainer_->shape(), trainer_->train(rows, settings_, *pool_), kernel()}};
  }

  /// Whether fits on different rows should run side by side. A tree of many nodes uses every thread
  /// alone, and takes less memory that way.
  [[nodiscard]] bool fits_side_by_side() const {
    return given_ || trainer_->shape().children.size() == 1;
  }

  [[nodiscard]] const std::vector<TrialReport>& trials() const { return trials_; }

 private:
  [[nodiscard]] const NystromFeatures<Scalar>* kernel() const {
    return kernel_ ? &*kernel_ : nullptr;
  }

  const Features<Scalar>* features_;
  const Labels* labels_;
  typename GivenLabelModel<Scalar>::Pointer given_;
  ThreadPool* pool_;
  std::optional<NystromFeatures<Scalar>> kernel_;
  std::optional<TreeTrainer<Scalar>> trainer_;
  typename TreeTrainer<Scalar>::Settings settings_;
  std::vector<TrialReport> trials_;
};

}  // namespace hashcrbm::detail
