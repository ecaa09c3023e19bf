#pragma once

#include <algorithm>
#include <hashcrbm/boltzmann/deep_belief_network.hpp>
#include <utility>
#include <vector>

namespace hashcrbm {

/// A stack of binary layers in which each depends on the one above as well as the one below
/// (Salakhutdinov and Hinton 2009). It starts from a `DeepBeliefNetwork`, and then trains all its
/// layers together: mean field completes each row, and persistent chains give the contrast.
///
/// Only neighbouring layers are joined, so the even layers and the odd ones are the two sides of
/// one RBM, whose coupling is 0 between layers that are not neighbours. The data is layer 0.
template <Real Scalar = float>
class DeepBoltzmannMachine {
  using Wide = detail::Double<Scalar>;

 public:
  DeepBoltzmannMachine() = default;

  /// `options` are for the training of all layers together. The stack decides their sizes, and by
  /// default its bottom layer decides the weight decay.
  explicit DeepBoltzmannMachine(const SamplingOptions& options) : options_(options) {
    options.validate();
  }

  /// Learns the distribution of the rows of `V`, starting from a `stack` that was fitted on them.
  /// If training does not raise their bound, the start is kept and the report's best epoch is 0.
  void fit(const FeatureView& V, const DeepBeliefNetwork<Scalar>& stack,
           const ProgressCallback& on_progress = {}) {
    detail::check_training_data(V);
    detail::require(stack.fitted(), "fit: the stack has not been fitted");
    const RBM<Scalar>& bottom = stack.layers().front();
    detail::require(bottom.kind() == Visible::binary,
                    "fit: the stack's visible units must be binary");
    detail::require(V.cols() == bottom.feature_count(), "fit: V has ", V.cols(),
                    " columns, but the stack was fitted on ", bottom.feature_count());
    const Features<Scalar> states = states_of(V);
    DeepBoltzmannMachine fitted(options_);
    const detail::RBMShape<Scalar> shape = fitted.start_from(stack, V);
    fitted.base_ = detail::biases_for(shape.visible_means, Visible::binary);

    SamplingOptions options = options_;
    const std::vector<TrialReport>& trials = bottom.report().trials;
    options.weight_decay =
        options.weight_decay.value_or(trials.empty() ? 0 : trials.front().setting.weight_decay);
    auto [rbm, report] =
        detail::train_density(states, Visible::binary, fitted.rbm_, shape, options, on_progress);

    // If the stack's weights are so large that the chains do not mix, joint training lowers the
    // bound. Compare it before and after on a sample of the rows, and keep the better weights.
    std::vector<Id> rows = detail::first_ids(detail::to_size(V.rows()));
    Random(options.seed).shuffle(rows);
    rows.resize(std::min(rows.size(), detail::rows_to_choose_by));
    const Matrix<Scalar> sampled_rows = states.select(rows).to_dense();
    const auto bound = [&] {
      return fitted
          .log_probability_bound(sampled_rows, fitted.log_partition(detail::rough_annealing))
          .mean();
    };
    const double bound_at_start = bound();
    std::swap(fitted.rbm_, rbm);
    if (bound() < bound_at_start) {
      fitted.rbm_ = std::move(rbm);
      report.trials.front().best_epoch = 0;
    }
    fitted.report_ = std::move(report);
    *this = std::move(fitted);
  }

  /// The top layer's means given each row.
  [[nodiscard]] Matrix<Scalar> hidden(const FeatureView& V) const {
    const GibbsChains<Scalar> chains = chains_at(V);
    const std::size_t top = sizes_.size() - 1;
    return (top % 2 == 0 ? chains.visible() : chains.hidden_means()).rightCols(size_of(top));
  }

  /// The data layer at the ends of `count` Gibbs chains of `steps` steps.
  [[nodiscard]] Matrix<double> sample(Index count, int steps = 1000, std::uint64_t seed = 0) const {
    detail::check_fitted(*this);
    return detail::sample_chains(rbm_, Visible::binary, base_, count, steps, seed)
        .leftCols(feature_count())
        .template cast<double>();
  }

  /// Exact if the odd or the even layers have at most 20 units, and otherwise by annealed
  /// importance sampling.
  [[nodiscard]] LogPartition log_partition(const AnnealingOptions& options = {}) const {
    detail::check_fitted(*this);
    return detail::best_log_partition(rbm_, Visible::binary, base_, options);
  }

  /// A lower bound on log p(v) of each row: −F(v, μ) + H(μ) − log Z. The odd layers are summed
  /// out, and μ, of entropy H, is the mean field of the even hidden ones.
  [[nodiscard]] Vector<double> log_probability_bound(const FeatureView& V,
                                                     const LogPartition& log_z) const {
    const GibbsChains<Scalar> chains = chains_at(V);
    const Matrix<Wide> means =
        chains.visible().rightCols(rbm_.visible() - feature_count()).template cast<double>();
    const auto term = [](const auto& p) { return p * p.max(1e-300).log(); };
    const Vector<Wide> entropy = -(term(means.array()) + term(1 - means.array())).rowwise().sum();
    return (entropy - chains.free_energy().template cast<double>()).array() - log_z.value;
  }

  [[nodiscard]] bool fitted() const { return !sizes_.empty(); }
  [[nodiscard]] Index feature_count() const { return fitted() ? size_of(0) : 0; }
  [[nodiscard]] const SamplingOptions& options() const { return options_; }
  [[nodiscard]] const FitReport& report() const { return report_; }

  /// Its visible units are layers 0, 2, ... side by side, and its hidden units layers 1, 3, ...
  [[nodiscard]] const ConditionalRBM<Scalar>& parameters() const { return rbm_; }

  static void fields(auto& self, Archive auto& archive) {
    detail::archive_model<Scalar>("DeepBoltzmannMachine", self, archive);
    archive.sections("DeepBoltzmannMachine", [&](auto section) {
      section("options", self.options_);
      section("report", self.report_);
      section("layer_sizes", self.sizes_);
      section("base_biases", self.base_);
      section("weights", self.rbm_);
    });
    archive.require(self.sizes_.size() > 1 && self.feature_count() > 0 && self.rbm_.inputs() == 0 &&
                        self.rbm_.visible() == self.side_size(0) &&
                        self.rbm_.hidden() == self.side_size(1) &&
                        self.base_.size() == self.rbm_.visible(),
                    "its layers do not fit together");
  }

 private:
  [[nodiscard]] Index size_of(std::size_t layer) const { return static_cast<Index>(sizes_[layer]); }

  /// Where a layer begins on its side of the RBM.
  [[nodiscard]] Index start_of(std::size_t layer) const {
    Index start = 0;
    for (std::size_t below = layer % 2; below < layer; below += 2) {
      start += size_of(below);
    }
    return start;
  }

  /// The units of the even layers, or of the odd ones.
  [[nodiscard]] Index side_size(std::size_t parity) const {
    return start_of(sizes_.size() + (sizes_.size() + parity) % 2);
  }

  /// A middle layer now gets input from both neighbours, where in the stack it had one at a time.
  /// So the upper weights are halved, and the biases are moved until each layer's mean input is as
  /// it was.
  detail::RBMShape<Scalar> start_from(const DeepBeliefNetwork<Scalar>& stack,
                                      const FeatureView& V) {
    const std::vector<RBM<Scalar>>& layers = stack.layers();
    Matrix<Scalar> above = layers.front().hidden(V);
    std::vector<RowVector<Scalar>> means{detail::unit_means(states_of(V), Visible::binary)};
    for (std::size_t i = 0; i < layers.size(); ++i) {
      above = i == 0 ? above : layers[i].hidden(above);
      means.push_back(detail::unit_means(Features<Scalar>(above), Visible::binary));
    }
    for (const RowVector<Scalar>& layer : means) {
      sizes_.push_back(static_cast<Id>(layer.size()));
    }
    rbm_ = ConditionalRBM<Scalar>::zero(0, side_size(0), side_size(1));
    detail::RBMShape<Scalar> shape{RowVector<Scalar>(rbm_.visible()), rbm_.coupling};
    const auto bias_of = [&](std::size_t layer) {
      return rbm_.bias.segment((layer % 2 == 0 ? rbm_.hidden() : 0) + start_of(layer),
                               size_of(layer));
    };
    bias_of(0) = layers.front().parameters().visible_bias();
    for (std::size_t below = 0; below < layers.size(); ++below) {
      const ConditionalRBM<Scalar>& pair = layers[below].parameters();
      const Matrix<Scalar> weights = pair.coupling * (below == 0 ? Scalar{1} : Scalar{0.5});
      bias_of(below + 1) = pair.hidden_bias() + means[below] * (pair.coupling - weights);
      if (below > 0) {
        bias_of(below) -= means[below + 1] * weights.transpose();
      }
      const std::size_t even = below + below % 2;
      const std::size_t odd = below + 1 - below % 2;
      const auto block = [&](Matrix<Scalar>& matrix) {
        return matrix.block(start_of(even), start_of(odd), size_of(even), size_of(odd));
      };
      block(rbm_.coupling) = even == below ? weights : Matrix<Scalar>(weights.transpose());
      block(shape.connections).setOnes();
      shape.visible_means.segment(start_of(even), size_of(even)) = means[even];
    }
    return shape;
  }

  [[nodiscard]] GibbsChains<Scalar> chains_at(const FeatureView& V) const {
    detail::check_prediction_data(*this, V);
    return detail::chains_given<Scalar>(rbm_, Visible::binary, rbm_.bias.replicate(V.rows(), 1),
                                        states_of(V).to_dense());
  }

  static Features<Scalar> states_of(const FeatureView& V) {
    return detail::binary_states<Scalar>(V, "a DeepBoltzmannMachine has no other kind");
  }

  SamplingOptions options_;
  FitReport report_;
  std::vector<Id> sizes_;
  RowVector<Scalar> base_;  // The biases of independent units like the even layers'.
  ConditionalRBM<Scalar> rbm_;
};

}  // namespace hashcrbm
