#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <hashcrbm/core/quantile.hpp>
#include <hashcrbm/crbm/trainable_rbm.hpp>
#include <hashcrbm/fitting/descent/tuner.hpp>
#include <hashcrbm/fitting/training_data.hpp>
#include <hashcrbm/posterior/held_out_rows.hpp>
#include <hashcrbm/posterior/sets/open_likelihood.hpp>
#include <hashcrbm/posterior/sets/stored_counts.hpp>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// How many held-out rows the ten weights θ should learn from. Where labels are rare, most rows
/// have the commonest label set, and say nothing.
inline std::size_t rows_for_theta(Ids set_of_row) {
  constexpr double rows_with_other_sets = 2500;
  std::vector<std::size_t> counts(set_of_row.size());
  std::size_t commonest = 0;
  for (const Id set : set_of_row) {
    commonest = std::max(commonest, ++counts[set]);
  }
  const double varied = 1 - static_cast<double>(commonest) / static_cast<double>(counts.size() + 1);
  return static_cast<std::size_t>(std::min(rows_with_other_sets / varied, 1e9));
}

/// Fits the open model's `SetModel` to held-out rows: θ by Newton's method, and then the RBM by
/// descent with early stopping.
///
/// A row is left out of its own set counts, with its related rows. The early-stopping rows are left
/// out of every row's counts. Otherwise the RBM would be rewarded for learning which sets occur
/// twice.
template <Real Scalar>
class SetModelFit {
 public:
  /// All but `scorer`, which may be null, must outlive it.
  SetModelFit(const TrainingData<Scalar>& data, const RowGroups& groups,
              const HeldOutRows<Scalar>& held_out, const DescentOptions& options,
              const ScorerType<Scalar>* scorer)
      : data_(&data), groups_(&groups), held_out_(&held_out), options_(options), scorer_(scorer) {}

  /// Sets `model.set_model`, and returns how the descent went. `model` has its calibration, and θ
  /// learns from the first `theta_rows` held-out rows. Adds its degrees of freedom to `degrees`.
  TrialReport run(std::size_t theta_rows, std::span<const double> frequencies,
                  OpenModel<Scalar>& model, double& degrees, Workers& workers,
                  ProgressTracker& progress) {
    const std::size_t first_rows = std::min(held_out_->size(), theta_rows);
    const std::size_t rows = std::clamp(rows_for_rbm, first_rows, held_out_->size());
    const std::vector<bool> is_for_stopping = early_stopping_groups(rows);
    for (Id i = 0; i < rows; ++i) {
      (is_for_stopping[held_out_->sources[i].group] ? stopping_rows_ : training_rows_).push_back(i);
    }
    const StoredCounts counts(*groups_, data_->Y, data_->set_of_row, data_->sets.size(),
                              is_for_stopping);
    model.stored = {data_->sets, counts.of_set, model.log_frequencies};

    SetModel<Scalar>& fitted = model.set_model;
    collect(first_rows, model, counts.of_group, nullptr, workers);
    degrees += most_probable(fitted.priors,
                             std::bind_front(&SetExamples<Scalar>::differentiate, &examples_),
                             fitted.weights)
                   .degrees_of_freedom;
    examples_.fix(fitted.weights);
    if (training_rows_.empty() || (stopping_rows_.empty() && options_.early_stopping)) {
      return {};  // Nothing could say whether the RBM helps.
    }
    collect(rows, model, counts.of_group, &fitted.weights, workers);
    fitted.coupled = largest_positions(frequencies, max_coupled_labels);
    std::erase_if(fitted.coupled, [&](Id label) {
      return frequencies[label] * static_cast<double>(groups_->training_rows()) <
             min_rows_to_couple;
    });
    return descend(fitted, workers, progress);
  }

 private:
  /// More rows gain the RBM too little for their time.
  static constexpr std::size_t rows_for_rbm = 20'000;
  /// The RBM has the commonest labels, and only those that are on in enough rows to learn from.
  static constexpr std::size_t max_coupled_labels = 1024;
  static constexpr double min_rows_to_couple = 8;

  /// Whether each group is for early stopping: about a fifth of those of the first held-out `rows`.
  [[nodiscard]] std::vector<bool> early_stopping_groups(std::size_t rows) const {
    IdSet met;
    for (std::size_t i = 0; i < rows; ++i) {
      met.insert(held_out_->sources[i].group);
    }
    const std::size_t one_in = std::clamp<std::size_t>(
        met.size(), 2, std::max(Split::usual_parts, rows / max_early_stopping_rows));
    std::vector<bool> is_for_stopping(groups_->groups().size());
    for (std::size_t i = one_in - 1; options_.early_stopping && i < met.size(); i += one_in) {
      is_for_stopping[met.unsorted()[i]] = true;
    }
    return is_for_stopping;
  }

  /// Adds the held-out rows up to `end` to the examples, with `theta` fixed unless it is null.
  void collect(std::size_t end, const OpenModel<Scalar>& model, const Lists<Id>& withheld,
               const std::vector<double>* theta, Workers& workers) {
    const auto parts = workers.map_ranges(examples_.size(), end, [&](auto first, auto last) {
      SetExamples<Scalar> part;
      OpenPosterior<Scalar> posterior(model, data_->sets);
      for (std::size_t i = first; i < last; ++i) {
        held_out_->retrieve(i, withheld, posterior);
        part.add(posterior, data_->sets, held_out_->Y, static_cast<Id>(i));
      }
      if (theta != nullptr) {
        part.fix(*theta);
      }
      return part;
    });
    for (const SetExamples<Scalar>& part : parts) {
      examples_.append(part);
    }
  }

  /// The RBM is kept only if the early-stopping rows gain more from it than chance would give.
  TrialReport descend(SetModel<Scalar>& fitted, ThreadPool& pool, ProgressTracker& progress) {
    using Model = TrainableRBM<Scalar, OpenLikelihood<Scalar>>;
    const LabelSets units = fitted.as_visible_units(data_->sets);
    Features<Scalar> no_inputs;
    for (std::size_t i = 0; i < examples_.size(); ++i) {
      no_inputs.end_row();
    }
    OpenLikelihood<Scalar> loss(examples_, units, stopping_rows_, scorer_);
    const auto make_learner = [&](const Setting& setting, std::size_t /*fold*/) {
      Random random(options_.seed, 2);
      auto start = initial_rbm<Scalar>(0, options_.hidden_units,
                                       std::vector(fitted.coupled.size(), 0.5), random);
      return Learner<Model>(Model(no_inputs, loss, std::move(start), setting), training_rows_,
                            setting, random);
    };
    const Setting setting =
        options_.applied_to({.learning_rate = 0.004, .weight_decay = 0.5}, training_rows_.size());
    auto [rbms, trials] = tune<Model>({.max_epochs = options_.max_epochs, .settings = {setting}},
                                      {make_learner}, pool, progress);

    const auto none = ConditionalRBM<Scalar>::zero(0, std::ssize(fitted.coupled), 0);
    const double gain = loss.held_out_score(none, no_inputs, pool).value_or(0) -
                        trials.front().held_out_score.value_or(0);
    if (stopping_rows_.empty() ||
        gain * static_cast<double>(stopping_rows_.size()) > min_gain_in_nats) {
      fitted.rbm = std::move(rbms.front());
    } else {
      fitted.coupled.clear();
      trials.front().best_epoch = 0;
    }
    return trials.front();
  }

  const TrainingData<Scalar>* data_;
  const RowGroups* groups_;
  const HeldOutRows<Scalar>* held_out_;
  DescentOptions options_;
  const ScorerType<Scalar>* scorer_;
  SetExamples<Scalar> examples_;
  std::vector<Id> training_rows_;  // It and `stopping_rows_` are positions among the examples.
  std::vector<Id> stopping_rows_;
};

}  // namespace hashcrbm::detail
