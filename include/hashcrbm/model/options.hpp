#pragma once

#include <cstdint>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/cluster.hpp>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/fitting/setting.hpp>
#include <hashcrbm/fitting/shared_options.hpp>
#include <hashcrbm/store/retriever.hpp>
#include <optional>

namespace hashcrbm {

/// How a `HashCRBM` is fitted. `fit` chooses what is left empty.
struct Options {
  /// The width of a `Dynamic` code. 0 chooses it from the data.
  int code_bits = 0;
  /// What is stored this many bit flips from an input's code is always in its Hamming ball.
  int radius = 1;
  /// About how many stored label sets are scored for an input. Raise it for recall, lower it for
  /// speed. Unset, it is 32, or all of up to 256. In a closed model it is 512 or 256.
  std::optional<int> min_candidates = std::nullopt;
  /// Use `min_max` for the published spectral hash, on data without outliers.
  Ranges ranges = Ranges::robust;
  /// Turn it off if the features' relative sizes carry meaning and are near 1.
  bool scale_features = true;

  /// Turn it off for a single plain fit: one setting, and one fold of held-out rows.
  bool tune = true;
  /// How many parts of the rows are held out in turn. Fewer train faster. The open model learns its
  /// calibration from them, and a closed one is the average of the folds' models.
  std::optional<int> folds = std::nullopt;
  /// Turn it off to ignore the votes of the nearest training rows. A closed model has none.
  bool blend = true;
  /// What the label tree reads. Use `features` for faster prediction, or `kernel` to force a kernel
  /// machine.
  std::optional<Inputs> inputs = std::nullopt;
  /// Keeps `predict_proba` further off 0 and 1; see `Smoothing`. The open model needs none.
  std::optional<double> smoothing = std::nullopt;

  /// Of the RBM. With 0 the labels interact only through the stored sets.
  int hidden_units = 32;
  /// Use `sgd` for the paper's optimiser.
  Descent descent = Descent::adaptive;
  /// Of the RBM. Lower it if the held-out score is best after the first epoch.
  std::optional<double> learning_rate = std::nullopt;
  /// The share of inputs hidden in training. Helps with many redundant features.
  std::optional<double> dropout = std::nullopt;
  /// λ in Σ loss + λ/2 · ‖W‖², for the weights on the inputs. Helps with few rows.
  std::optional<double> weight_decay = std::nullopt;
  /// Rows in a step of the RBM.
  std::optional<int> batch_size = std::nullopt;
  /// Of the RBM.
  int max_epochs = 200;
  /// Turn it off to train the RBM for exactly `max_epochs`, with no rows held out from it.
  bool early_stopping = true;

  /// The same seed gives the same model, on any number of threads.
  std::uint64_t seed = 0;
  /// For fitting and batch prediction. 0 means one for each core.
  int threads = 0;
  /// Where stored candidates come from, unless the model's type names a `Retriever`.
  Retrieval retriever = Retrieval::both;
  /// Turn it off for the paper's closed model: one RBM on the inputs, over stored label sets only.
  bool open = true;
  /// The share of each label's predictions that should be right, such as 0.9. It makes
  /// `Decision::precision` the model's own decision.
  std::optional<double> precision = std::nullopt;
  /// Other processes that make the same call to `fit`, and share its work. It must outlive the
  /// fits.
  Cluster* cluster = nullptr;

  /// The method of Mnih, Larochelle and Hinton (2011) unchanged: the closed model, radius exactly
  /// 1, min/max ranges, unscaled features, and plain SGD with early stopping, at the best of their
  /// four learning rates.
  static Options paper() {
    return {.min_candidates = 1,
            .ranges = Ranges::min_max,
            .scale_features = false,
            .folds = 1,
            .blend = false,
            .inputs = Inputs::features,
            .smoothing = 0.0,
            .hidden_units = 128,
            .descent = Descent::sgd,
            .dropout = 0.0,
            .weight_decay = 0.0,
            .max_epochs = 1000,
            .retriever = Retrieval::hash,
            .open = false};
  }

  /// Throws `InvalidInput` for the first option that is out of range.
  void validate() const {
    using detail::require_within;
    require_within("code_bits", code_bits, 0, max_code_bits);
    require_within("radius", radius, 0, max_code_bits);
    require_within("min_candidates", min_candidates.value_or(0), 0, INT32_MAX);
    require_within("folds", folds.value_or(1), 1, 100);
    require_within("smoothing", smoothing.value_or(0), 0, 0.5);
    detail::require(!precision || (*precision > 0 && *precision < 1),
                    "precision must be between 0 and 1, but is ", precision.value_or(0));
    detail::check_shared_options(*this);
    detail::require(retriever <= Retrieval::both, "retriever must be hash, shortlist, all or both");
    detail::require(ranges <= Ranges::min_max, "ranges must be robust or min_max");
    detail::require(inputs <= Inputs::kernel, "inputs must be features or kernel");
    detail::require(descent <= Descent::sgd, "descent must be adaptive or sgd");
  }

  [[nodiscard]] RetrievalOptions retrieval(Index rows, std::size_t label_sets) const {
    const int usual = rows > 10'000 && label_sets <= 5000 ? 256 : 512;
    return {.hash = {.code_bits = code_bits, .ranges = ranges, .seed = seed},
            .ball = {.radius = radius, .min_candidates = min_candidates.value_or(usual)}};
  }

  /// Calls `entry(name, option)` for each but `threads` and `cluster`, which belong to the machine
  /// and not to the model.
  static void for_each(auto& self, auto entry) {
    entry("open", self.open);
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
    entry("precision", self.precision);
  }

  static void fields(auto& self, Archive auto& archive) {
    archive.key_values("Options", [&](auto entry) { for_each(self, entry); });
  }
};

}  // namespace hashcrbm
