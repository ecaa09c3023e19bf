#pragma once

#include <cstdint>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/fitting/shared_options.hpp>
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
  /// `pcd` for a model with no input, and `cd` for a conditional one. Use `percloss` for images.
  std::optional<Trainer> trainer = std::nullopt;
  /// Gibbs steps for each update, by default 10. Fewer are faster and more biased.
  std::optional<int> steps = std::nullopt;
  /// Fewer are faster, and with at most 20 an `RBM`'s log Z is exact.
  int hidden_units = 128;
  /// By default 0.002 for a `FullCRBM` or `TimeSeriesCRBM`, otherwise 0.005. Lower it if the
  /// training loss swings.
  std::optional<double> learning_rate = std::nullopt;
  /// The share of inputs hidden in each step. `FullCRBM` chooses it; the others use 0.
  std::optional<double> dropout = std::nullopt;
  /// `FullCRBM` and `RBM` choose it; the models of series use 0.1. Raise it with few rows.
  std::optional<double> weight_decay = std::nullopt;
  /// Rows in a step: by default from 32 to 128, by the number of rows.
  std::optional<int> batch_size = std::nullopt;
  /// By default 200, or for a model with no input, which trains to the end, what makes 5,000 steps.
  std::optional<int> max_epochs = std::nullopt;
  /// Without it no rows are held out, nothing is chosen, and the rate falls to 0 over `max_epochs`.
  bool early_stopping = true;
  /// Turn it off if the features' relative sizes carry meaning and are near 1.
  bool scale_features = true;
  /// Where input i is a noisy copy of label i, the weight between them starts at this. Try 4, with
  /// `scale_features` off.
  double copy_weight = 0;
  /// Multiplies the learning rate of the input weights. Lower it where `copy_weight` is nearly
  /// right.
  double input_rate = 1;
  /// The same seed gives the same model, on any number of threads.
  std::uint64_t seed = 0;
  /// 0 means one for each core.
  int threads = 0;

  /// Throws `InvalidInput` for the first option that is out of range.
  void validate() const {
    using detail::require_within;
    detail::require(trainer <= Trainer::percloss, "trainer must be cd, pcd or percloss");
    require_within("steps", steps.value_or(1), 1, 100'000);
    detail::check_shared_options(*this);
    require_within("copy_weight", copy_weight, -100, 100);
    require_within("input_rate", input_rate, 0, 100);
    detail::require(copy_weight == 0 || !scale_features, "copy_weight needs scale_features off");
  }

  static void fields(auto& self, Archive auto& archive) {
    archive.key_values("SamplingOptions", [&](auto entry) {
      entry("trainer", self.trainer);
      entry("steps", self.steps);
      entry("hidden_units", self.hidden_units);
      entry("learning_rate", self.learning_rate);
      entry("dropout", self.dropout);
      entry("weight_decay", self.weight_decay);
      entry("batch_size", self.batch_size);
      entry("max_epochs", self.max_epochs);
      entry("early_stopping", self.early_stopping);
      entry("scale_features", self.scale_features);
      entry("copy_weight", self.copy_weight);
      entry("input_rate", self.input_rate);
      entry("seed", self.seed);
    });
    self.validate();
  }
};

}  // namespace hashcrbm
