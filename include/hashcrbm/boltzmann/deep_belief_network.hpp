#pragma once

#include <algorithm>
#include <hashcrbm/boltzmann/rbm.hpp>
#include <utility>
#include <vector>

namespace hashcrbm {

/// A stack of RBMs, each trained on the hidden features of the one below (Hinton, Osindero and
/// Teh 2006).
template <Real Scalar = float>
class DeepBeliefNetwork {
 public:
  DeepBeliefNetwork() = default;

  /// The options of each layer, from the bottom up. `kind` is that of the bottom visible units.
  explicit DeepBeliefNetwork(const std::vector<SamplingOptions>& layers,
                             Visible kind = Visible::binary) {
    for (const SamplingOptions& options : layers) {
      detail::require_within("a layer's hidden_units", options.hidden_units, 1, 65536);
      layers_.emplace_back(options, layers_.empty() ? kind : Visible::binary);
    }
  }

  /// Trains one layer after another, in place of whatever was learned before.
  void fit(const FeatureView& V, const ProgressCallback& on_progress = {});

  /// The top layer's features of each row.
  [[nodiscard]] Matrix<Scalar> hidden(const FeatureView& V) const;

  /// Runs `count` Gibbs chains of `steps` steps in the top RBM, then samples down through the rest.
  [[nodiscard]] Matrix<double> sample(Index count, int steps = 1000, std::uint64_t seed = 0) const;

  [[nodiscard]] bool fitted() const { return !layers_.empty() && layers_.front().fitted(); }
  [[nodiscard]] const std::vector<RBM<Scalar>>& layers() const { return layers_; }

  static void fields(auto& self, Archive auto& archive) {
    detail::archive_model<Scalar>("DeepBeliefNetwork", self, archive);
    archive.sections("DeepBeliefNetwork", [&](auto section) { section("layers", self.layers_); });
    const auto misfit = [](const RBM<Scalar>& below, const RBM<Scalar>& above) {
      return below.parameters().hidden() != above.feature_count();
    };
    archive.require(self.fitted() && std::adjacent_find(self.layers_.begin(), self.layers_.end(),
                                                        misfit) == self.layers_.end(),
                    "its layers do not fit together");
  }

 private:
  std::vector<RBM<Scalar>> layers_;
};

template <Real Scalar>
void DeepBeliefNetwork<Scalar>::fit(const FeatureView& V, const ProgressCallback& on_progress) {
  detail::require(!layers_.empty(), "fit: the network has no layers");
  std::vector<RBM<Scalar>> layers = layers_;
  detail::ProgressTracker progress(on_progress);
  Matrix<Scalar> above;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const FeatureView below = i == 0 ? V : FeatureView(above);
    progress.stage(1 / static_cast<double>(layers.size()));
    layers[i].fit(below, [&](const Progress& now) {
      progress.epoch(now.fraction, now.training_loss, now.held_out_score);
      return Control::proceed;
    });
    if (i + 1 < layers.size()) {
      above = layers[i].hidden(below);
    }
  }
  layers_ = std::move(layers);
}

template <Real Scalar>
Matrix<Scalar> DeepBeliefNetwork<Scalar>::hidden(const FeatureView& V) const {
  detail::check_fitted(*this);
  Matrix<Scalar> features = layers_.front().hidden(V);
  for (std::size_t i = 1; i < layers_.size(); ++i) {
    features = layers_[i].hidden(features);
  }
  return features;
}

template <Real Scalar>
Matrix<double> DeepBeliefNetwork<Scalar>::sample(Index count, int steps, std::uint64_t seed) const {
  detail::check_fitted(*this);
  Matrix<detail::Double<Scalar>> states = layers_.back().sample(count, steps, seed);
  Random random(seed, 1);
  for (auto layer = layers_.rbegin() + 1; layer != layers_.rend(); ++layer) {
    states = layer->sample_given(states, random);
  }
  return states;
}

#ifdef HASHCRBM_SHARED_FLOAT
extern template class DeepBeliefNetwork<float>;
#endif
#ifdef HASHCRBM_SHARED_DOUBLE
extern template class DeepBeliefNetwork<double>;
#endif

}  // namespace hashcrbm
