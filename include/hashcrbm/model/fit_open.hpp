#pragma once

#include <algorithm>
#include <hashcrbm/label_models/fit_label_models.hpp>
#include <hashcrbm/model/fitted_model.hpp>
#include <hashcrbm/posterior/calibration/fit_calibration.hpp>
#include <hashcrbm/posterior/score_held_out.hpp>
#include <hashcrbm/posterior/sets/fit_set_model.hpp>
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
               FittedModel<Scalar>& model, Workers& workers)
      : data_(&data),
        grouping_(&grouping),
        withheld_(grouping, data),
        options_(&options),
        model_(&model),
        open_(&model.open),
        theta_rows_(rows_for_theta(data.set_of_row)),
        folds_(open_folds(options, grouping, theta_rows_)),
        workers_(&workers) {}

  /// `X` is the input before scaling. `scorer` may be null.
  FitReport run(const FeatureView& X, RetrievalOptions retrieval, bool ball_reads_all,
                const ScorerType<Scalar>* scorer, ProgressTracker& progress) {
    const Labels& Y = data_->Y;
    const std::vector<double>& frequencies = model_->smoothing.frequencies;
    FitReport report;
    report.folds = std::max<std::size_t>(folds_.count, 1);

    // Fit the label model on each fold and on all rows. Meanwhile, count the label sets and store
    // the rows under their codes. Then score each fold's held-out rows.
    std::vector<std::vector<Id>> row_sets;  // With validation rows, the one fold is all rows.
    for (std::size_t fold = grouping_->has_validation() ? 1 : 0; fold <= folds_.count; ++fold) {
      row_sets.push_back(folds_.training(fold));
    }
    std::vector<AnyLabelModel<Scalar>> label_models;
    workers_->both(
        [&] {
          progress.stage(0.3);
          const LabelModelTraining<Scalar> training(data_->X, Y, folds_, *options_,
                                                    open_->label_model.given, *workers_, progress);
          report.trials = training.trials();
          progress.stage(0.5);
          label_models = training.fit(row_sets, progress);
        },
        [&] {
          store_sets(X);
          store_rows(retrieval, ball_reads_all);
        });
    for (std::size_t fold = 0; fold < folds_.count; ++fold) {
      hold_out(fold, row_sets[fold], label_models[fold], retrieval);
    }
    open_->label_model = std::move(label_models.back());
    label_models.clear();
    progress.step(1);
    if (open_->has_users_retriever) {
      model_->retriever =
          fitted_on(*data_, first_ids(grouping_->training_rows), model_->retriever, retrieval);
    }

    // Turn its scores into independent labels, and weigh the stored sets against those.
    progress.stage(0.2);
    open_->calibration =
        CalibrationFit<Scalar>(held_out_, Y, data_->sets, open_->uses_votes).run(*workers_);
    open_->tail_factor = tail_factor(held_out_, Y, frequencies);
    open_->derive_labels(frequencies);
    if (held_out_.size() == 0) {
      model_->points = ThresholdFit().run(to_size(Y.cols()), options_->precision, report);
      open_->derive_sets(data_->sets, scorer);
      progress.step(1);
      return report;
    }
    const TrialReport descent =
        SetModelTraining<Scalar>(*data_, withheld_, *options_, scorer)
            .run(held_out_, theta_rows_, frequencies, *open_, *workers_, progress);
    for (TrialReport& trial : report.trials) {
      trial.add_descent(descent);
    }

    open_->derive_sets(data_->sets, scorer);
    HeldOutFindings found =
        score_held_out(*data_, withheld_, held_out_, *open_, model_->smoothing, *workers_);
    open_->repeated.strength = found.repeats.best();
    report.held_out_rows = held_out_.size();
    report.held_out = found.tally.scores();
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
    open_->wanted_candidates = wanted_candidates(*options_, data_->sets.size());
  }

  void store_rows(RetrievalOptions& retrieval, bool ball_reads_all) {
    retrieval.ball.min_candidates = static_cast<int>(open_->wanted_candidates);
    if (!open_->has_users_retriever &&
        (open_->retrieval == Retrieval::both || open_->retrieval == Retrieval::hash)) {
      open_->nearest.emplace(data_->X, grouping_->distinct_rows(), data_->set_of_row, retrieval,
                             ball_reads_all, model_->retriever, *workers_);
    }
  }

  /// Adds a fold's held-out rows to `held_out_`.
  void hold_out(std::size_t fold, const std::vector<Id>& training,
                const AnyLabelModel<Scalar>& label_model, const RetrievalOptions& retrieval) {
    std::vector<Id> rows = folds_.held_out(fold);
    std::erase_if(rows, [&](Id row) { return !folds_.is_judged[row]; });
    held_out_.log_frequencies.push_back(open_->logarithms(data_->Y.frequencies(training)));
    const AnyRetriever<Scalar> retriever =
        open_->has_users_retriever ? fitted_on(*data_, training, model_->retriever, retrieval)
                                   : AnyRetriever<Scalar>();
    const auto parts =
        workers_->map_ranges(0, rows.size(), [&](std::size_t begin, std::size_t end) {
          HeldOutRows<Scalar> part;
          Shortlist<Scalar> shortlist{.length = open_->shortlist_length};
          typename NearestRows<Scalar>::Scratch scratch;
          IdSet found;
          for (const Id row : Ids(rows).subspan(begin, end - begin)) {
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
          return part;
        });
    for (const HeldOutRows<Scalar>& part : parts) {
      held_out_.append(part);
    }
  }

  const TrainingData<Scalar>* data_;
  const Grouping* grouping_;
  Withheld withheld_;
  const Options* options_;
  FittedModel<Scalar>* model_;
  OpenModel<Scalar>* open_;
  std::size_t theta_rows_;
  Folds folds_;
  Workers* workers_;
  HeldOutRows<Scalar> held_out_;
};

}  // namespace hashcrbm::detail
