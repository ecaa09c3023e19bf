#pragma once

#include <cstdint>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/options/setting.hpp>
#include <hashcrbm/options/shared_options.hpp>
#include <hashcrbm/retrieval/retriever.hpp>
#include <optional>

namespace hashcrbm {

/// How a `HashCRBM` is fitted. `fit` chooses what is left empty.
struct Options {
  /// The width of a `Dynamic` code. 0 chooses it from the data.
  int code_bits = 0;
  /// Label sets stored this many bit flips from an input's code are always its candidates.
  int radius = 1;
  /// The ball widens until it holds this many: 512, or 256 if over 10,000 rows have at most 5,000
  /// label sets. Raise it for recall, lower it for speed. It is also a `ShortlistRetriever`'s
  /// length.
  std::optional<int> min_candidates = std::nullopt;
  /// Use `min_max` for the published spectral hash, on data without outliers.
  Ranges ranges = Ranges::robust;
  /// Turn it off if the features' relative sizes carry meaning and are near 1.
  bool scale_features = true;

  /// Turn it off for a single plain fit: one setting, one model, stopped early on held-out
  /// rows.
  bool tune = true;
  /// Models that each leave out one of this many folds are averaged. Fewer predict faster.
  /// There is one if no rows are held out: under 30 rows, or without `early_stopping`.
  std::optional<int> folds = std::nullopt;
  /// Turn it off to keep the best setting alone, even if mixing in another, or the nearest training
  /// rows' label sets, is better.
  bool blend = true;
  /// Use `features` for faster prediction, or `kernel` to force a kernel machine.
  std::optional<Inputs> inputs = std::nullopt;
  /// Keeps `predict_proba` off 0 and 1; see `Smoothing`. Use 0 for the restricted model's own.
  std::optional<double> smoothing = std::nullopt;

  /// Fewer are faster. With 0 the labels interact only through the support.
  int hidden_units = 128;
  /// Use `sgd` for the paper's optimiser.
  Descent descent = Descent::adaptive;
  /// Lower it if the held-out score is best after the first epoch.
  std::optional<double> learning_rate = std::nullopt;
  /// The share of inputs hidden in each step. Helps with many redundant features.
  std::optional<double> dropout = std::nullopt;
  /// λ in Σ loss + λ/2 · ‖W‖². Helps with few rows.
  std::optional<double> weight_decay = std::nullopt;
  /// Rows in a step. Raise it to keep more threads busy on one model.
  std::optional<int> batch_size = std::nullopt;
  /// Lower it to bound the time.
  int max_epochs = 200;
  /// Turn it off to train one model on every row for exactly `max_epochs`.
  bool early_stopping = true;

  /// The same seed gives the same model, on any number of threads.
  std::uint64_t seed = 0;
  /// For fitting and batch prediction. 0 means one for each core.
  int threads = 0;
  /// Where candidates come from, unless the model's type names a part for that.
  Retrieval retriever = Retrieval::hash;

  /// The method of Mnih, Larochelle and Hinton (2011) unchanged: radius exactly 1, min/max ranges,
  /// unscaled features, and one model trained by plain SGD with early stopping, at the best of
  /// their four learning rates.
  static Options paper() {
    return {.min_candidates = 1,
            .ranges = Ranges::min_max,
            .scale_features = false,
            .folds = 1,
            .blend = false,
            .inputs = Inputs::features,
            .smoothing = 0.0,
            .descent = Descent::sgd,
            .dropout = 0.0,
            .weight_decay = 0.0,
            .max_epochs = 1000};
  }

  /// Throws `InvalidInput` for the first option that is out of range.
  void validate() const {
    using detail::require_within;
    require_within("code_bits", code_bits, 0, max_code_bits);
    require_within("radius", radius, 0, max_code_bits);
    require_within("min_candidates", min_candidates.value_or(0), 0, INT32_MAX);
    require_within("folds", folds.value_or(1), 1, 100);
    require_within("smoothing", smoothing.value_or(0), 0, 0.5);
    detail::check_shared_options(*this);
    detail::require(retriever <= Retrieval::all, "retriever must be hash, shortlist or all");
    detail::require(ranges <= Ranges::min_max, "ranges must be robust or min_max");
    detail::require(inputs <= Inputs::kernel, "inputs must be features or kernel");
    detail::require(descent <= Descent::sgd, "descent must be adaptive or sgd");
  }

  [[nodiscard]] RetrievalOptions retrieval(Index rows, std::size_t label_sets) const {
    const int usual = rows > 10'000 && label_sets <= 5000 ? 256 : 512;
    return {.hash = {.code_bits = code_bits, .ranges = ranges, .seed = seed},
            .ball = {.radius = radius, .min_candidates = min_candidates.value_or(usual)}};
  }

  /// `threads` belongs to the machine, not to the model.
  static void fields(auto& self, Archive auto& archive) {
    archive.key_values("Options", [&](auto entry) {
      entry("retriever", self.retriever);
      entry("code_bits", self.code_bits);
      entry("radius", self.radius);
      entry("min_candidates", self.min_candidates);
      entry("ranges", self.ranges);
      entry("scale_features", self.scale_features);
      entry("tune", self.tune);
      entry("folds", self.folds);
      entry("blend", self.blend);
      entry("inputs", self.inputs);
      entry("smoothing", self.smoothing);
      entry("hidden_units", self.hidden_units);
      entry("descent", self.descent);
      entry("learning_rate", self.learning_rate);
      entry("dropout", self.dropout);
      entry("weight_decay", self.weight_decay);
      entry("batch_size", self.batch_size);
      entry("max_epochs", self.max_epochs);
      entry("early_stopping", self.early_stopping);
      entry("seed", self.seed);
    });
  }
};

}  // namespace hashcrbm
