#pragma once

#include <hashcrbm/boltzmann/training/train_contrastive.hpp>
#include <hashcrbm/fitting/checks.hpp>
#include <hashcrbm/posterior/decisions/decision.hpp>
#include <hashcrbm/tables/scaling/feature_scaler.hpp>
#include <hashcrbm/tables/scaling/known_blocks.hpp>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

namespace hashcrbm {

/// A conditional RBM over all 2ᴸ label sets, for outputs that never repeat, such as images. It is
/// trained by sampling, and predicts by mean field. Otherwise it is used as `HashCRBM` is.
template <Real Scalar = float>
class FullCRBM {
 public:
  FullCRBM() = default;
  explicit FullCRBM(const SamplingOptions& options) : options_(options) { options.validate(); }

  /// Learns to predict `Y` from `X`, in place of whatever was learned before.
  void fit(const FeatureView& X, const Labels& Y, const ProgressCallback& on_progress = {}) {
    train(X, Y, std::nullopt, on_progress);
  }

  /// The same, and the model remembers the columns, so that later files can be matched to it.
  void fit(const Dataset& data, const ProgressCallback& on_progress = {}) {
    train(data.X, data.Y, data.schema, on_progress);
  }

  /// `labels(row, label)` is 0 or 1. No decision is exact here: `marginal` rounds the mean field,
  /// `joint` descends the free energy from there, and `f1` maximises over Gibbs samples.
  [[nodiscard]] LabelMatrix predict(const FeatureView& X, DecisionRule rule = {}) const;

  /// `p(row, label)` is the label's mean-field probability. CD-PercLoss does not calibrate it.
  [[nodiscard]] Matrix<Scalar> predict_proba(const FeatureView& X) const;

  [[nodiscard]] Decision decision() const {
    return detail::usual_decision(schema_ && schema_->lists_tags());
  }
  [[nodiscard]] bool fitted() const { return label_count() > 0; }
  [[nodiscard]] Index feature_count() const { return scaler_.inputs(); }
  [[nodiscard]] Index label_count() const { return rbm_.visible(); }
  [[nodiscard]] const SamplingOptions& options() const { return options_; }
  [[nodiscard]] const FitReport& report() const { return report_; }
  [[nodiscard]] const ConditionalRBM<Scalar>& parameters() const { return rbm_; }
  [[nodiscard]] const std::optional<Schema>& schema() const { return schema_; }

  /// Sets the threads for batch prediction, as after `load`. 0 means one for each core.
  void set_threads(int threads) {
    detail::check_threads(threads);
    options_.threads = threads;
  }

  static void fields(auto& self, Archive auto& archive) {
    detail::archive_model<Scalar>("FullCRBM", self, archive);
    archive.sections("FullCRBM", [&](auto section) {
      section("options", self.options_);
      section("report", self.report_);
      section("schema", self.schema_);
      detail::FeatureScaler::list_sections(self.scaler_, section);
      section("weights", self.rbm_);
      section("starts_at_zero", self.starts_at_zero_);
    });
    archive.require(self.fitted() && self.scaler_.is_consistent() &&
                        self.rbm_.inputs() == self.scaler_.outputs() &&
                        (!self.schema_ || detail::describes(*self.schema_, self.feature_count(),
                                                            self.label_count())),
                    "its parts do not fit together");
  }

 private:
  void train(const FeatureView& X, const Labels& Y, std::optional<Schema> schema,
             const ProgressCallback& on_progress);

  static Matrix<Scalar> rounded(const Matrix<Scalar>& p) {
    return (2 * p.array() > 1).template cast<Scalar>();
  }

  template <class Visit>
  void for_blocks(const FeatureView& X, Visit visit) const {
    detail::check_prediction_data(*this, X);
    detail::MeanField infer = detail::inference_for(options_, Visible::binary);
    infer.starts_at_zero = starts_at_zero_;
    detail::ThreadPool pool(X.rows() > 128 ? options_.threads : 1);
    detail::for_activations(rbm_, scaler_.transform<Scalar>(X), pool,
                            [&](Index first, const Matrix<Scalar>& activations) {
                              detail::require_scorable(activations.allFinite());
                              visit(first, activations, infer(rbm_, activations));
                            });
  }

  /// F is concave in v, so moving to the best corner of its tangent plane never raises it.
  [[nodiscard]] Matrix<Scalar> descend(const Matrix<Scalar>& activations,
                                       Matrix<Scalar> start) const;

  /// Every row draws the same random numbers, so its result does not depend on the rows beside it.
  [[nodiscard]] RowVector<Scalar> best_for_f1(const RowVector<Scalar>& activations,
                                              const RowVector<Scalar>& means) const;

  SamplingOptions options_;
  FitReport report_;
  std::optional<Schema> schema_;
  detail::FeatureScaler scaler_;
  ConditionalRBM<Scalar> rbm_;
  bool starts_at_zero_ = true;  // Only a model of format version 1 does. See `MeanField`.
};

template <Real Scalar>
void FullCRBM<Scalar>::train(const FeatureView& X, const Labels& Y, std::optional<Schema> schema,
                             const ProgressCallback& on_progress) {
  detail::check_training_data(X, Y, schema ? &*schema : nullptr);
  detail::require(Y.unknown_count() == 0, "fit: only HashCRBM trains on unknown labels");
  detail::require(!Y.is_weighted(), "fit: only HashCRBM trains on weights");
  detail::FeatureScaler scaler(X, detail::known_blocks(schema ? &*schema : nullptr),
                               options_.scale_features);
  Features<Scalar> V(Y.cols());
  for (Index row = 0; row < Y.rows(); ++row) {
    for (const Id label : Y.on(row)) {
      V.add(label, 1);
    }
    V.end_row();
  }
  auto [rbm, report] = detail::train_conditional<Scalar>(
      scaler.transform<Scalar>(X), V, Visible::binary, options_, on_progress, Y.groups());
  starts_at_zero_ = false;
  scaler_ = std::move(scaler);
  rbm_ = std::move(rbm);
  report_ = std::move(report);
  schema_ = std::move(schema);
}

template <Real Scalar>
LabelMatrix FullCRBM<Scalar>::predict(const FeatureView& X, DecisionRule rule) const {
  if (rule.threshold) {
    return (predict_proba(X).array() >= static_cast<Scalar>(*rule.threshold)).template cast<int>();
  }
  const Decision decision = rule.decision.value_or(this->decision());
  detail::require(decision <= Decision::f1, "only HashCRBM has thresholds for each label");
  LabelMatrix labels(X.rows(), label_count());
  for_blocks(X, [&](Index first, const Matrix<Scalar>& activations, const Matrix<Scalar>& means) {
    Matrix<Scalar> v = rounded(means);
    if (decision == Decision::joint) {
      v = descend(activations, std::move(v));
    }
    for (Index row = 0; decision == Decision::f1 && row < v.rows(); ++row) {
      v.row(row) = best_for_f1(activations.row(row), means.row(row));
    }
    labels.middleRows(first, v.rows()) = v.template cast<int>();
  });
  return labels;
}

template <Real Scalar>
Matrix<Scalar> FullCRBM<Scalar>::predict_proba(const FeatureView& X) const {
  constexpr Scalar margin = std::numeric_limits<Scalar>::epsilon();
  Matrix<Scalar> p(X.rows(), label_count());
  for_blocks(X, [&](Index first, const Matrix<Scalar>&, const Matrix<Scalar>& means) {
    p.middleRows(first, means.rows()) = means.cwiseMax(margin).cwiseMin(1 - margin);
  });
  return p;
}

template <Real Scalar>
Matrix<Scalar> FullCRBM<Scalar>::descend(const Matrix<Scalar>& activations,
                                         Matrix<Scalar> start) const {
  GibbsChains<Scalar> chains(rbm_, Visible::binary, activations, std::move(start));
  for (int step = 0; step < detail::MeanField::steps; ++step) {
    chains.move_to(
        (chains.visible_field(chains.hidden_means()).array() > 0).template cast<Scalar>());
  }
  return chains.visible();
}

template <Real Scalar>
RowVector<Scalar> FullCRBM<Scalar>::best_for_f1(const RowVector<Scalar>& activations,
                                                const RowVector<Scalar>& means) const {
  constexpr Index chain_count = 32;
  constexpr int steps = 4;
  Random random(options_.seed);
  GibbsChains<Scalar> chains(rbm_, Visible::binary, activations.replicate(chain_count, 1),
                             detail::sample_bits<Scalar>(means.replicate(chain_count, 1), random));
  LabelSets samples;
  for (int step = 0; step < steps; ++step) {
    chains.step(random);
    const Labels states(chains.visible());
    for (Index chain = 0; chain < chain_count; ++chain) {
      samples.push_back(states.on(chain));
    }
  }
  const std::vector<Id> ids = detail::first_ids(samples.size());
  const Buffer<Scalar> equal(ids.size(), 1 / static_cast<Scalar>(ids.size()));
  Decider<Scalar> decide;
  RowVector<Scalar> v = RowVector<Scalar>::Zero(label_count());
  for (const Id label : decide({&samples, ids, equal}, label_count(), Decision::f1)) {
    v(label) = 1;
  }
  return v;
}

#ifdef HASHCRBM_SHARED_FLOAT
extern template class FullCRBM<float>;
#endif
#ifdef HASHCRBM_SHARED_DOUBLE
extern template class FullCRBM<double>;
#endif

}  // namespace hashcrbm
