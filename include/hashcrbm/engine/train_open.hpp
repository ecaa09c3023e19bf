#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/engine/train_label_model.hpp>
#include <hashcrbm/engine/train_set_model.hpp>
#include <hashcrbm/prediction/fitted_model.hpp>
#include <hashcrbm/training/fit_calibration.hpp>
#include <hashcrbm/training/score_held_out.hpp>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// The fit of the open model. All that comes after the label model learns from held-out rows, so
/// that it sees in training what it will see in prediction.
template <Real Scalar>
class OpenTraining {
 public:
  /// All must outlive it. `model` has its unfitted parts, its `retrieval` and its frequencies.
  OpenTraining(const TrainingData<Scalar>& data, const Grouping& grouping, const Options& options,
               FittedModel<Scalar>& model)
      : data_(&data),
        grouping_(&grouping),
        withheld_(grouping, data),
        options_(&options),
        model_(&model),
        open_(&model.open),
        folds_(open_folds(options, grouping)),
        pool_(options.threads) {}

  /// `X` is the input before scaling. `scorer` may be null.
  FitReport run(const FeatureView& X, RetrievalOptions retrieval, bool ball_reads_all,
                const ScorerType<Scalar>* scorer, ProgressTracker& progress) {
    const Labels& Y = data_->Y;
    const std::vector<double>& frequencies = model_->smoothing.frequencies;
    store_sets(X);
    retrieval.ball.min_candidates = static_cast<int>(open_->wanted_candidates);
    FitReport report;
    report.folds = std::max<std::size_t>(folds_.count, 1);

    // Store the rows under their codes, and fit the label model: on each fold, then on all rows.
    if (!open_->has_users_retriever &&
        (open_->retrieval == Retrieval::both || open_->retrieval == Retrieval::hash)) {
      open_->nearest.emplace(data_->X, grouping_->distinct_rows(), data_->set_of_row, retrieval,
                             ball_reads_all, model_->retriever, pool_);
    }
    progress.stage(0.4);
    {
      const LabelModelTraining<Scalar> training(data_->X, Y, folds_, *options_,
                                                open_->label_model.given, pool_, progress);
      progress.stage(0.4);
      fit_label_models(training, retrieval, progress);
      report.trials = training.trials();
    }
    if (open_->has_users_retriever) {
      model_->retriever =
          fitted_on(*data_, first_ids(grouping_->training_rows), model_->retriever, retrieval);
    }

    // Turn its scores into independent labels, and weigh the stored sets against those.
    progress.stage(0.2);
    open_->calibration =
        CalibrationFit<Scalar>(held_out_, Y, data_->sets, open_->uses_votes).run(pool_);
    open_->tail_factor = tail_factor(held_out_, Y, frequencies);
    if (held_out_.size() == 0) {
      model_->points = ThresholdFit().run(to_size(Y.cols()), options_->precision, report);
      progress.step(1);
      return report;
    }
    model_->derive(scorer);
    const TrialReport descent = SetModelTraining<Scalar>(*data_, withheld_, *options_, scorer)
                                    .run(held_out_, frequencies, *open_, pool_, progress);
    for (TrialReport& trial : report.trials) {
      trial.add_descent(descent);
    }

    model_->derive(scorer);
    HeldOutFindings found =
        score_held_out(*data_, withheld_, held_out_, *open_, model_->smoothing, pool_);
    open_->repeated.strength = found.repeat_strength;
    report.held_out_rows = held_out_.size();
    report.held_out = found.scores;
    model_->points =
        std::move(found.thresholds).run(to_size(Y.cols()), options_->precision, report);
    return report;
  }

 private:
  void store_sets(const FeatureView& X) {
    const Labels& Y = data_->Y;
    open_->counts.resize(data_->sets.size());
    for (const Id set : withheld_.all_sets()) {
      ++open_->counts[set];
    }
    open_->repeated = RepeatedInputs(X, Y, data_->set_of_row, grouping_->inputs);
    std::size_t ones = 0;
    for (Index row = 0; row < Y.rows(); ++row) {
      ones += Y.on(row).size();
    }
    open_->uses_votes = options_->blend;
    open_->shortlist_length = static_cast<Id>(std::max(max_children, 5 * ones / to_size(Y.rows())));
    open_->wanted_candidates =
        static_cast<Id>(options_->min_candidates ? to_size(*options_->min_candidates)
                                                 : usual_candidates(to_size(Y.rows())));
  }

  /// The last "fold" trains on every training row, and gives the model's own label model. The fold
  /// of the user's validation rows is that one.
  void fit_label_models(const LabelModelTraining<Scalar>& training,
                        const RetrievalOptions& retrieval, ProgressTracker& progress) {
    const std::size_t fits = grouping_->has_validation() ? 1 : folds_.count + 1;
    std::vector<AnyLabelModel<Scalar>> models(training.fits_side_by_side() ? fits : 1);
    for (std::size_t first = 0; first < fits; first += models.size()) {
      pool_.for_each(models.size(), [&](std::size_t i) {
        models[i] = {};
        models[i] = training.fit(folds_.training(first + i));
      });
      for (std::size_t i = 0; i < models.size() && first + i < folds_.count; ++i) {
        hold_out(first + i, models[i], retrieval);
      }
      progress.step(static_cast<double>(first + models.size()) / static_cast<double>(fits));
    }
    open_->label_model = std::move(models.back());
  }

  /// Adds a fold's held-out rows to `held_out_`.
  void hold_out(std::size_t fold, const AnyLabelModel<Scalar>& label_model,
                const RetrievalOptions& retrieval) {
    std::vector<Id> rows = folds_.held_out(fold);
    std::erase_if(rows, [&](Id row) { return !folds_.is_judged[row]; });
    held_out_.log_frequencies.push_back(
        open_->logarithms(data_->Y.frequencies(folds_.training(fold))));
    const AnyRetriever<Scalar> retriever =
        open_->has_users_retriever
            ? fitted_on(*data_, folds_.training(fold), model_->retriever, retrieval)
            : AnyRetriever<Scalar>();
    constexpr Index rows_per_task = 256;
    std::vector<HeldOutRows<Scalar>> parts(rows.size() / rows_per_task + 1);
    pool_.for_ranges(std::ssize(rows), rows_per_task, [&](Index begin, Index end) {
      HeldOutRows<Scalar>& part = parts[to_size(begin / rows_per_task)];
      Shortlist<Scalar> shortlist{.length = open_->shortlist_length};
      typename NearestRows<Scalar>::Scratch scratch;
      IdSet found;
      for (const Id row : Ids(rows).subspan(to_size(begin), to_size(end - begin))) {
        const FeatureRow<Scalar> u = data_->X.row(row);
        label_model.score(u, to_size(data_->Y.cols()), shortlist);
        if (open_->has_users_retriever) {
          retriever.retrieve(u, found);
        }
        part.add(row, static_cast<Id>(fold), shortlist.labels,
                 OpenPosterior<Scalar>::find_neighbours(*open_, u, model_->retriever,
                                                        withheld_.voters(row), scratch),
                 open_->has_users_retriever ? checked_support(found, data_->sets) : Ids());
      }
    });
    for (const HeldOutRows<Scalar>& part : parts) {
      for (std::size_t i = 0; i < part.size(); ++i) {
        held_out_.add(part.rows[i], part.folds[i], part.shortlists[i], part.neighbours[i],
                      part.retrieved[i]);
      }
    }
  }

  const TrainingData<Scalar>* data_;
  const Grouping* grouping_;
  Withheld withheld_;
  const Options* options_;
  FittedModel<Scalar>* model_;
  OpenModel<Scalar>* open_;
  Folds folds_;
  ThreadPool pool_;
  HeldOutRows<Scalar> held_out_;
};

}  // namespace hashcrbm::detail
