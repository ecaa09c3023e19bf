#pragma once

#include <hashcrbm/boltzmann/sampling/partition.hpp>
#include <hashcrbm/boltzmann/standardiser.hpp>
#include <hashcrbm/boltzmann/training/train_contrastive.hpp>
#include <hashcrbm/fitting/checks.hpp>
#include <utility>

namespace hashcrbm {

/// A restricted Boltzmann machine: a distribution over vectors, with no input.
///
/// Rows are vectors. Binary units take values from 0 to 1, read as probabilities. Gaussian units
/// take any, and are standardised inside the model. The `const` members may be called from many
/// threads at once.
template <Real Scalar = float>
class RBM {
  using Wide = detail::Double<Scalar>;
  using Scale = detail::Standardiser<Wide>;

 public:
  RBM() = default;

  explicit RBM(const SamplingOptions& options, Visible kind = Visible::binary)
      : options_(options), kind_(kind) {
    options.validate();
    detail::require(kind <= Visible::gaussian, "the visible units must be binary or gaussian");
  }

  /// Learns the distribution of the rows of `V`, in place of whatever was learned before.
  void fit(const FeatureView& V, const ProgressCallback& on_progress = {},
           const WeightsCallback<Scalar>& on_weights = {});

  /// The features of each row: p(hⱼ = 1 | v).
  [[nodiscard]] Matrix<Scalar> hidden(const FeatureView& V) const;

  /// Each row after `steps` mean-field steps up to the hidden units and down again.
  [[nodiscard]] Matrix<double> reconstruct(const FeatureView& V, int steps = 1) const;

  /// The ends of `count` Gibbs chains of `steps` steps.
  [[nodiscard]] Matrix<double> sample(Index count, int steps = 1000, std::uint64_t seed = 0) const;

  /// A visible vector for each row of `hidden_states`.
  [[nodiscard]] Matrix<double> sample_given(const FeatureView& hidden_states, Random& random) const;

  /// F(v) of each row. log p(v) = −F(v) − log Z, which for Gaussian units is a density in the
  /// data's own units.
  [[nodiscard]] Vector<double> free_energy(const FeatureView& V) const;

  /// Σᵢ log p(vᵢ | the other units) of each row of 0 and 1: a stand-in for log p(v) that needs no
  /// Z.
  [[nodiscard]] Vector<double> pseudo_log_likelihood(const FeatureView& V) const;

  /// Exact if a binary layer has at most 20 units, and otherwise by annealed importance sampling.
  [[nodiscard]] LogPartition log_partition(const AnnealingOptions& options = {}) const;

  /// log p(v) of each row. log Z is costly, so compute it once.
  [[nodiscard]] Vector<double> log_probability(const FeatureView& V,
                                               const LogPartition& log_z) const;

  [[nodiscard]] bool fitted() const { return feature_count() > 0; }
  [[nodiscard]] Index feature_count() const { return rbm_.visible(); }
  [[nodiscard]] Visible kind() const { return kind_; }
  [[nodiscard]] const SamplingOptions& options() const { return options_; }
  [[nodiscard]] const FitReport& report() const { return report_; }

  /// For Gaussian units, those of the standardised values.
  [[nodiscard]] const ConditionalRBM<Scalar>& parameters() const { return rbm_; }

  static void fields(auto& self, Archive auto& archive) {
    detail::archive_model<Scalar>("RBM", self, archive);
    archive.sections("RBM", [&](auto section) {
      section("options", self.options_);
      section("report", self.report_);
      section("visible_kind", self.kind_);
      section("scale", self.scale_);
      section("base_biases", self.base_);
      section("weights", self.rbm_);
    });
    archive.require(self.fitted() && self.kind_ <= Visible::gaussian && self.rbm_.inputs() == 0 &&
                        self.base_.size() == self.feature_count() &&
                        self.scale_.mean.size() == self.feature_count(),
                    "its parts do not fit together");
  }

 private:
  [[nodiscard]] Features<Scalar> states_of(const FeatureView& V) const;

  [[nodiscard]] GibbsChains<Scalar> chains_at(const FeatureView& V) const;

  SamplingOptions options_;
  FitReport report_;
  Visible kind_ = Visible::binary;
  Scale scale_;
  RowVector<Scalar> base_;  // The biases of independent units like the data: where chains start.
  ConditionalRBM<Scalar> rbm_;
};

template <Real Scalar>
void RBM<Scalar>::fit(const FeatureView& V, const ProgressCallback& on_progress,
                      const WeightsCallback<Scalar>& on_weights) {
  detail::check_training_data(V);
  RBM fitted(options_, kind_);
  fitted.scale_ =
      kind_ == Visible::gaussian ? Scale::of(V.to_dense<Wide>()) : Scale::identity(V.cols());
  const Features<Scalar> states = fitted.states_of(V);
  const RowVector<Scalar> means = detail::unit_means(states, kind_);
  fitted.base_ = detail::biases_for(means, kind_);
  auto [rbm, report] =
      detail::train_density(states, kind_, detail::initial_rbm(0, means, kind_, options_), {means},
                            options_, on_progress, on_weights);
  fitted.rbm_ = std::move(rbm);
  fitted.report_ = std::move(report);
  *this = std::move(fitted);
}

template <Real Scalar>
Matrix<Scalar> RBM<Scalar>::hidden(const FeatureView& V) const {
  return chains_at(V).hidden_means();
}

template <Real Scalar>
Matrix<double> RBM<Scalar>::reconstruct(const FeatureView& V, int steps) const {
  detail::require_within("steps", steps, 1, INT32_MAX);
  GibbsChains<Scalar> chains = chains_at(V);
  for (int step = 0; step < steps; ++step) {
    chains.mean_field_step();
  }
  return scale_.undo(chains.visible().template cast<double>());
}

template <Real Scalar>
Matrix<double> RBM<Scalar>::sample(Index count, int steps, std::uint64_t seed) const {
  detail::check_fitted(*this);
  return scale_.undo(
      detail::sample_chains(rbm_, kind_, base_, count, steps, seed).template cast<double>());
}

template <Real Scalar>
Matrix<double> RBM<Scalar>::sample_given(const FeatureView& hidden_states, Random& random) const {
  detail::check_fitted(*this);
  detail::require(hidden_states.cols() == rbm_.hidden(), "the hidden states have ",
                  hidden_states.cols(), " columns, but the model has ", rbm_.hidden(),
                  " hidden units");
  const Matrix<Scalar> h = hidden_states.to_dense<Scalar>();
  detail::require((h.array() >= 0 && h.array() <= 1).all(), "hidden units take values from 0 to 1");
  const GibbsChains<Scalar> chains(rbm_, kind_, Matrix<Scalar>::Zero(h.rows(), rbm_.visible()));
  return scale_.undo(
      detail::sample_visible(kind_, chains.visible_field(h), random).template cast<double>());
}

template <Real Scalar>
Vector<double> RBM<Scalar>::free_energy(const FeatureView& V) const {
  const Vector<Scalar> energy = chains_at(V).free_energy();
  return energy.template cast<double>().array() + scale_.divisors().array().log().sum();
}

template <Real Scalar>
Vector<double> RBM<Scalar>::pseudo_log_likelihood(const FeatureView& V) const {
  const GibbsChains<Scalar> chains = chains_at(V);
  const Matrix<Scalar>& v = chains.visible();
  detail::require(kind_ == Visible::binary && (v.array() == 0 || v.array() == 1).all(),
                  "the pseudo-likelihood needs binary units and values of 0 or 1");
  Vector<Wide> result(v.rows());
  for (Index row = 0; row < v.rows(); ++row) {
    const RowVector<Scalar> field = chains.hidden_field().row(row);
    const Vector<Scalar> flip = 1 - 2 * v.row(row).transpose().array();
    Matrix<Scalar> terms = (flip.asDiagonal() * rbm_.coupling).rowwise() + field;
    terms = detail::softplus(terms.array());
    terms.rowwise() -= RowVector<Scalar>(detail::softplus(field.array()));
    // F(v) − F(v with one unit flipped)
    const Vector<Scalar> gain =
        flip.cwiseProduct(rbm_.visible_bias().transpose()) + terms.rowwise().sum();
    result(row) = -static_cast<double>(detail::softplus(gain.array()).sum());
  }
  return result;
}

template <Real Scalar>
LogPartition RBM<Scalar>::log_partition(const AnnealingOptions& options) const {
  detail::check_fitted(*this);
  return detail::best_log_partition(rbm_, kind_, base_, options);
}

template <Real Scalar>
Vector<double> RBM<Scalar>::log_probability(const FeatureView& V, const LogPartition& log_z) const {
  const Vector<Wide> energy = free_energy(V);
  return -energy.array() - log_z.value;
}

template <Real Scalar>
Features<Scalar> RBM<Scalar>::states_of(const FeatureView& V) const {
  if (kind_ == Visible::gaussian) {
    return scale_.apply(V.to_dense<Wide>());
  }
  return detail::binary_states<Scalar>(V, "use Visible::gaussian for real values");
}

template <Real Scalar>
GibbsChains<Scalar> RBM<Scalar>::chains_at(const FeatureView& V) const {
  detail::check_prediction_data(*this, V);
  return {rbm_, kind_, states_of(V).to_dense()};
}

#ifdef HASHCRBM_SHARED_FLOAT
extern template class RBM<float>;
#endif
#ifdef HASHCRBM_SHARED_DOUBLE
extern template class RBM<double>;
#endif

}  // namespace hashcrbm
