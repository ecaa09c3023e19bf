#pragma once

#include <algorithm>
#include <functional>
#include <hashcrbm/core/quantile.hpp>
#include <hashcrbm/crbm/supports.hpp>
#include <hashcrbm/crbm/trainable_rbm.hpp>
#include <hashcrbm/fitting/descent/tuner.hpp>
#include <hashcrbm/fitting/withheld.hpp>
#include <hashcrbm/model/open_plan.hpp>
#include <hashcrbm/posterior/held_out_rows.hpp>
#include <hashcrbm/posterior/sets/open_likelihood.hpp>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// Fits the open model's `SetModel` to held-out rows: θ by Newton's method, and then the RBM by
/// descent.
///
/// A row is left out of its own counts, with its whole unit. Some rows, the stoppers, end the
/// descent, and are in nobody's counts. Otherwise the RBM would be rewarded for learning which sets
/// occur twice.
template <Real Scalar>
class SetModelTraining {
 public:
  /// All but `scorer`, which may be null, must outlive it.
  SetModelTraining(const TrainingData<Scalar>& data, const Withheld& withheld,
                   const Options& options, const ScorerType<Scalar>* scorer)
      : data_(&data), withheld_(&withheld), options_(&options), scorer_(scorer) {}

  /// Sets `model.set_model`, and returns how the descent went. `model` has its calibration, and θ
  /// learns from the first `theta_rows` of `held_out`.
  TrialReport run(const HeldOutRows<Scalar>& held_out, std::size_t theta_rows,
                  std::span<const double> frequencies, OpenModel<Scalar>& model, Workers& workers,
                  ProgressTracker& progress) {
    const std::size_t first_rows = std::min(held_out.size(), theta_rows);
    const std::size_t rows = std::clamp(tuning_policy.rows_for_rbm, first_rows, held_out.size());
    std::vector<Id> counts = model.counts;
    const std::vector<bool> stoppers = choose_stoppers(Ids(held_out.rows).first(rows), counts);
    model.stored = {data_->sets, std::move(counts), model.log_frequencies};
    for (Id i = 0; i < rows; ++i) {
      (stoppers[withheld_->unit(held_out.rows[i])] ? stoppers_ : learners_).push_back(i);
    }

    SetModel<Scalar>& fitted = model.set_model;
    collect(held_out, first_rows, model, nullptr, workers);
    most_probable(fitted.priors, std::bind_front(&SetExamples<Scalar>::differentiate, &examples_),
                  fitted.weights);
    examples_.fix(fitted.weights);

    if (learners_.empty() || (stoppers_.empty() && options_->early_stopping)) {
      return {};  // Nothing could say whether the RBM helps.
    }
    collect(held_out, rows, model, &fitted.weights, workers);
    fitted.coupled = largest_positions(frequencies, tuning_policy.max_coupled_labels);
    std::erase_if(fitted.coupled, [&](Id label) {
      return frequencies[label] * static_cast<double>(data_->Y.rows()) <
             tuning_policy.min_rows_to_couple;
    });
    return descend(fitted, workers, progress);
  }

 private:
  /// Whether each unit's rows are stoppers. Takes those out of `counts`.
  [[nodiscard]] std::vector<bool> choose_stoppers(Ids held_out, std::vector<Id>& counts) const {
    std::vector<Id> firsts;  // A row of each unit.
    IdSet units;
    for (const Id row : held_out) {
      if (units.insert(withheld_->unit(row)); units.size() > firsts.size()) {
        firsts.push_back(row);
      }
    }
    const std::size_t one_in = std::clamp<std::size_t>(
        firsts.size(), 2,
        std::max(tuning_policy.usual_parts, held_out.size() / tuning_policy.max_rows_to_stop));
    std::vector<bool> stoppers(withheld_->unit_count());
    for (std::size_t i = one_in - 1; options_->early_stopping && i < firsts.size(); i += one_in) {
      stoppers[withheld_->unit(firsts[i])] = true;
      for (const Id set : withheld_->sets(firsts[i])) {
        --counts[set];
      }
    }
    return stoppers;
  }

  /// Adds the held-out rows up to `end` to the examples, with `theta` fixed unless it is null.
  void collect(const HeldOutRows<Scalar>& held_out, std::size_t end, const OpenModel<Scalar>& model,
               const std::vector<double>* theta, Workers& workers) {
    const auto parts = workers.map_ranges(examples_.size(), end, [&](auto first, auto last) {
      SetExamples<Scalar> part;
      OpenPosterior<Scalar> posterior(model, data_->sets);
      for (std::size_t i = first; i < last; ++i) {
        const Id row = held_out.rows[i];
        const bool is_stopper = has_id(stoppers_, static_cast<Id>(i));
        held_out.retrieve(i, is_stopper ? Ids() : withheld_->sets(row), posterior);
        part.add(posterior, data_->sets, data_->Y, row);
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

  /// The RBM is kept only if the stoppers are better off with it.
  TrialReport descend(SetModel<Scalar>& fitted, ThreadPool& pool, ProgressTracker& progress) {
    using Model = TrainableRBM<Scalar, OpenLikelihood<Scalar>>;
    const LabelSets units = fitted.as_visible_units(data_->sets);
    Features<Scalar> no_inputs;
    for (std::size_t i = 0; i < examples_.size(); ++i) {
      no_inputs.end_row();
    }
    OpenLikelihood<Scalar> loss(examples_, units, stoppers_, scorer_);
    const auto make_learner = [&](const Setting& setting, std::size_t /*fold*/) {
      Random random(options_->seed, 2);
      auto start = initial_rbm<Scalar>(0, options_->hidden_units,
                                       std::vector(fitted.coupled.size(), 0.5), random);
      return Learner<Model>(Model(no_inputs, loss, std::move(start), setting), learners_, setting,
                            random);
    };
    const Setting setting =
        descent_setting({.learning_rate = 0.004, .weight_decay = 0.5}, *options_, learners_.size());
    auto [rbms, trials] = tune<Model>({.max_epochs = options_->max_epochs, .settings = {setting}},
                                      {make_learner}, pool, progress);

    const auto none = ConditionalRBM<Scalar>::zero(0, std::ssize(fitted.coupled), 0);
    if (stoppers_.empty() ||
        trials.front().held_out_score < loss.held_out_score(none, no_inputs, pool)) {
      fitted.rbm = std::move(rbms.front());
    } else {
      fitted.coupled.clear();
      trials.front().best_epoch = 0;
    }
    return trials.front();
  }

  const TrainingData<Scalar>* data_;
  const Withheld* withheld_;
  const Options* options_;
  const ScorerType<Scalar>* scorer_;
  SetExamples<Scalar> examples_;
  // Positions among the examples: of the rows that train the RBM, and of those that stop it.
  std::vector<Id> learners_;
  std::vector<Id> stoppers_;
};

}  // namespace hashcrbm::detail
