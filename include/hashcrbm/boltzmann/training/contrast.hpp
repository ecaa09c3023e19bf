#pragma once

#include <hashcrbm/boltzmann/sampling/mean_field.hpp>
#include <hashcrbm/boltzmann/sampling_options.hpp>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// How a model that was trained under `options` predicts.
inline MeanField inference_for(const SamplingOptions& options, Visible kind) {
  return {.kind = kind, .keep_lowest = options.trainer == Trainer::percloss};
}

/// Samples the states v̂ that a `Trainer` contrasts with the data.
template <Real Scalar>
class Contrast {
 public:
  /// PCD keeps `persistent` chains.
  Contrast(const SamplingOptions& options, Visible kind, std::size_t persistent)
      : inference_(inference_for(options, kind)),
        trainer_(options.trainer.value_or(Trainer::cd)),
        steps_(options.steps.value_or(10)),
        persistent_(trainer_ == Trainer::pcd ? persistent : 0) {}

  /// Chains at v̂, one for each of `data`. PCD continues those numbered `saved`, and several threads
  /// may call at once with different numbers.
  template <Bipartite<Scalar> Machine>
  GibbsChains<Scalar, Machine> operator()(const Machine& rbm, const Matrix<Scalar>& activations,
                                          const GibbsChains<Scalar, Machine>& data, Ids saved,
                                          Random& random) {
    if (trainer_ == Trainer::percloss) {
      auto chains = inference_.start(rbm, activations);
      chains.move_to(lowest_visited(chains, steps_, [&](auto& moving) { moving.step(random); }));
      return chains;
    }
    auto chains = data;
    if (trainer_ == Trainer::pcd) {
      Matrix<Scalar> start = data.visible();
      for (Index i = 0; const Id chain : saved) {
        if (persistent_[chain].size() > 0) {
          start.row(i) = persistent_[chain];
        }
        ++i;
      }
      chains.move_to(std::move(start));
    }
    for (int k = 0; k < steps_; ++k) {
      chains.step(random);
    }
    for (Index i = 0; trainer_ == Trainer::pcd && i < std::ssize(saved); ++i) {
      persistent_[saved[to_size(i)]] = chains.visible().row(i);
    }
    return chains;
  }

  [[nodiscard]] const MeanField& inference() const { return inference_; }

 private:
  MeanField inference_;
  Trainer trainer_;
  int steps_;
  std::vector<RowVector<Scalar>> persistent_;
};

}  // namespace hashcrbm::detail
