#pragma once

#include <algorithm>
#include <hashcrbm/kernel/nystrom_features.hpp>
#include <hashcrbm/prediction/fitted_model.hpp>
#include <hashcrbm/training/restricted_likelihood.hpp>
#include <hashcrbm/training/trainable_rbm.hpp>
#include <hashcrbm/tuning/blend.hpp>
#include <hashcrbm/tuning/tuner.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// Puts the restricted likelihood to the tuner, and makes an ensemble of what it chooses.
template <Real Scalar>
class RestrictedTraining {
 public:
  /// `data` must outlive it. Each fold fits a copy of `retriever`.
  RestrictedTraining(const TrainingData<Scalar>& data, const Options& options,
                     const AnyRetriever<Scalar>& retriever, const RetrievalOptions& retrieval,
                     const ScorerType<Scalar>* scorer)
      : data_(&data),
        options_(options),
        scorer_(scorer),
        plan_(make_plan(options, data.X)),
        pool_(options.threads),
        folds_(plan_.folds) {
    pool_.for_each(folds_.size(), [&](std::size_t fold) {
      auto [training, held_out] =
          split_rows(data.set_of_row.size(), plan_.parts, fold, options.seed);
      if (fold >= plan_.race_folds) {
        held_out.clear();
      }
      folds_[fold] =
          make_fold(data, std::move(training), std::move(held_out), retriever, retrieval, pool_);
    });
    if (plan_.settings.back().inputs == Inputs::kernel) {
      kernel_.emplace(data.X, plan_.landmarks, Random(options.seed, 1), pool_);
    }
  }

  /// Sets the ensemble and the smoothing of `model`.
  FitReport run(const ProgressCallback& on_progress, FittedModel<Scalar>& model) {
    FitReport report;
    report.folds = plan_.folds;
    // Without held-out rows, Laplace's rule gives the chance that a new row has an unseen set.
    const Labels& Y = data_->Y;
    model.smoothing = {
        .strength = options_.smoothing.value_or(1 / static_cast<double>(Y.rows() + 1)),
        .frequencies = Y.frequencies(first_ids(to_size(Y.rows())))};

    TuningProblem<Model> problem{
        [this](const Setting& setting, std::size_t fold) { return make_learner(setting, fold); }};
    if (plan_.parts > 0) {
      problem.blend = [&](std::vector<Trial<Model>>& trials, std::size_t leader) {
        return choose(trials, leader, model, report);
      };
    }
    ProgressTracker progress(on_progress);
    auto [members, trials] = Tuner<Model>(plan_, problem, pool_, progress).run();

    report.trials = std::move(trials);
    for (auto& [rbm, setting, share] : members) {
      if (setting.inputs == Inputs::kernel) {
        rbm = kernel_->for_similarities(std::move(rbm));
        model.ensemble.kernel = kernel_->map();
      }
      model.ensemble.members.push_back(
          {std::move(rbm), setting.inputs, static_cast<Scalar>(share)});
    }
    return report;
  }

 private:
  using Loss = RestrictedLikelihood<Scalar>;
  using Model = TrainableRBM<Scalar, Loss>;

  [[nodiscard]] const Features<Scalar>& inputs(const Setting& setting) const {
    return setting.inputs == Inputs::kernel ? kernel_->features() : data_->X;
  }

  [[nodiscard]] Learner<Model> make_learner(const Setting& setting, std::size_t fold) const {
    const Features<Scalar>& X = inputs(setting);
    const Ids rows = folds_[fold].training;
    const Scalar thinning = setting.descent == Descent::sgd ? 0 : Loss::usual_thinning_threshold;
    Random random(options_.seed, 2 + fold);
    auto start =
        initial_rbm<Scalar>(X.cols(), options_.hidden_units, data_->Y.frequencies(rows), random);
    return {Model(X, Loss(*data_, folds_[fold], thinning, scorer_), std::move(start), setting),
            rows, setting, random};
  }

  /// A trial's label probabilities for the held-out rows, one fold after another.
  std::vector<Scalar> held_out_predictions(Trial<Model>& trial) {
    std::vector<Scalar> p;
    for (std::size_t fold = 0; const ConditionalRBM<Scalar>& rbm : trial.weights()) {
      const Matrix<Scalar> part =
          Loss(*data_, folds_[fold++], 0, scorer_)
              .held_out_marginals(rbm, inputs(trial.report().setting), pool_);
      p.insert(p.end(), part.data(), part.data() + part.size());
    }
    return p;
  }

  /// Decides all that the held-out rows can, and returns each trial's share.
  std::vector<double> choose(std::vector<Trial<Model>>& trials, std::size_t leader,
                             FittedModel<Scalar>& model, FitReport& report) {
    std::vector<std::vector<Scalar>> predictions;
    predictions.reserve(trials.size());
    for (Trial<Model>& trial : trials) {
      predictions.push_back(held_out_predictions(trial));
    }
    std::vector<double> shares(trials.size());
    shares[leader] = 1;
    Blend<Scalar> blend(*data_, folds_, predictions[leader]);
    if (options_.tune && options_.blend) {
      if (const auto partner = blend.mix_in(predictions)) {
        shares[leader] -= partner->share;
        shares[partner->which] += partner->share;
      }
      if (kernel_ && kernel_->map().size() == data_->Y.rows()) {
        model.ensemble.vote = blend.add_vote(kernel_->map(), pool_);
        report.vote_share = model.ensemble.vote.share;
      }
    }
    if (report.vote_share > 0) {
      model.ensemble.kernel = kernel_->map();
    }
    if (!options_.smoothing) {
      model.smoothing.strength = blend.best_strength(model.smoothing);
    }
    report.held_out_rows = blend.rows();
    report.held_out = blend.scores(model.smoothing);
    return shares;
  }

  const TrainingData<Scalar>* data_;
  Options options_;
  const ScorerType<Scalar>* scorer_;
  Plan plan_;
  ThreadPool pool_;
  std::vector<Fold> folds_;
  std::optional<NystromFeatures<Scalar>> kernel_;
};

}  // namespace hashcrbm::detail
