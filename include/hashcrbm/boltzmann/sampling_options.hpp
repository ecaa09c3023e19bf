#pragma once

#include <array>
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
constexpr auto value_names(Trainer) { return std::array{"cd", "pcd", "percloss"}; }

/// How the models over the whole output space are fitted. `for_each`, below, says what each field
/// does. The comments give each model's own value for what is left empty.
struct SamplingOptions {
  /// `pcd` for a model with no input, or else `cd`.
  std::optional<Trainer> trainer = std::nullopt;
  std::optional<int> steps = std::nullopt;  ///< 10.
  int hidden_units = 128;                   ///< With at most 20, an `RBM`'s log Z is exact.
  /// 0.002 for a `FullCRBM` or `TimeSeriesCRBM`, otherwise 0.005.
  std::optional<double> learning_rate = std::nullopt;
  std::optional<double> dropout = std::nullopt;  ///< `FullCRBM` chooses it; the others use 0.
  /// `FullCRBM` and `RBM` choose it; the models of series use 0.1.
  std::optional<double> weight_decay = std::nullopt;
  std::optional<int> batch_size = std::nullopt;  ///< From 32 to 128, by the number of rows.
  /// 200, or for a model with no input, which trains to the end, what makes 5,000 steps.
  std::optional<int> max_epochs = std::nullopt;
  /// Without it no rows are held out, nothing is chosen, and the rate falls to 0 over `max_epochs`.
  bool early_stopping = true;
  bool scale_features = true;
  double copy_weight = 0;
  double input_rate = 1;
  std::uint64_t seed = 0;
  int threads = 0;

  /// Calls `visit(info, field)` for each field.
  static void for_each(auto& self, OptionVisitor auto visit) {
    visit({"trainer", "Where the contrasting state comes from. Use percloss for images"},
          self.trainer);
    visit({"steps", "Gibbs steps for each update. Fewer are faster and more biased", 1, 100'000},
          self.steps);
    visit({"copy_weight",
           "Where input i is a noisy copy of label i, the weight between them starts at this. Try "
           "4, with unscaled features",
           -100, 100},
          self.copy_weight);
    visit({"input_rate",
           "Multiplies the learning rate of the input weights. Lower it where the copy weight is "
           "nearly right",
           0, 100},
          self.input_rate);
    detail::for_each_shared_option(self, visit);
  }

  /// Throws `InvalidInput` for the first option that is out of range.
  void validate() const {
    detail::check_each_option(*this);
    detail::require(copy_weight == 0 || !scale_features, "copy_weight needs scale_features off");
  }

  static void fields(auto& self, Archive auto& archive) {
    detail::archive_options("SamplingOptions", self, archive);
    self.validate();
  }
};

}  // namespace hashcrbm
