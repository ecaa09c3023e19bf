#pragma once

#include <cstdint>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/error.hpp>
#include <optional>

namespace hashcrbm {

/// Where the state v̂ comes from that training contrasts with the data.
enum class Trainer : std::uint8_t {
  cd,        ///< Contrastive divergence: a few Gibbs steps from the data.
  pcd,       ///< Persistent CD: a few more steps of chains that are never restarted.
  percloss,  ///< CD-PercLoss: the lowest free energy met on a few steps from σ(b). For prediction.
};

/// How the models over the whole output space are fitted. Each has its own value for what is left
/// empty. The fields that `Options` also has mean the same.
struct SamplingOptions {
  /// `pcd` for an `RBM`, and `cd` for a conditional model. Use `percloss` for images.
  std::optional<Trainer> trainer = std::nullopt;
  /// Gibbs steps for each update: 10 for `percloss`, otherwise 1. More are slower and less biased.
  std::optional<int> steps = std::nullopt;
  int hidden_units = 128;
  std::optional<double> learning_rate = std::nullopt;
  std::optional<double> dropout = std::nullopt;
  std::optional<double> weight_decay = std::nullopt;
  std::optional<int> batch_size = std::nullopt;
  /// By default 200, or for an `RBM`, which never stops early, what makes about 10,000 steps.
  std::optional<int> max_epochs = std::nullopt;
  /// Without it, the rate falls to 0 over `max_epochs`.
  bool early_stopping = true;
  bool scale_features = true;
  /// Where input i is a noisy copy of label i, the weight between them starts at this. Try 4, with
  /// `scale_features` off.
  double copy_weight = 0;
  /// Multiplies the learning rate of the input weights. Lower it where `copy_weight` is nearly
  /// right.
  double input_rate = 1;
  std::uint64_t seed = 0;
  int threads = 0;

  /// Throws `InvalidInput` for the first option that is out of range.
  void validate() const {
    using detail::require_within;
    detail::require(trainer <= Trainer::percloss, "trainer must be cd, pcd or percloss");
    require_within("steps", steps.value_or(1), 1, 100'000);
    require_within("hidden_units", hidden_units, 0, 65536);
    require_within("learning_rate", learning_rate.value_or(1), 1e-12, 100);
    require_within("dropout", dropout.value_or(0), 0, 0.99);
    require_within("weight_decay", weight_decay.value_or(0), 0, 1e9);
    require_within("batch_size", batch_size.value_or(1), 1, 65536);
    require_within("max_epochs", max_epochs.value_or(1), 1, INT32_MAX);
    require_within("copy_weight", copy_weight, -100, 100);
    require_within("input_rate", input_rate, 0, 100);
    require_within("threads", threads, 0, 1024);
    detail::require(copy_weight == 0 || !scale_features, "copy_weight needs scale_features off");
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.trainer, self.steps, self.hidden_units, self.learning_rate, self.dropout,
            self.weight_decay, self.batch_size, self.max_epochs, self.early_stopping,
            self.scale_features, self.copy_weight, self.input_rate, self.seed);
    self.validate();
  }
};

}  // namespace hashcrbm
