#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <hashcrbm/core/archive.hpp>

namespace hashcrbm {

/// Which of the library's label models is used, by what its classifiers read.
enum class Inputs : std::uint8_t {
  features,  ///< The scaled features.
  kernel,    ///< Their similarities to some training rows.
  tables,    ///< Their bins, which boosted hash tables ask questions of.
};
constexpr auto value_names(Inputs) { return std::array{"features", "kernel", "tables"}; }

enum class Descent : std::uint8_t {
  adaptive,  ///< Steps scaled by the gradient's running size, centred, with averaged weights.
  sgd,       ///< Plain stochastic gradient descent.
};
constexpr auto value_names(Descent) { return std::array{"adaptive", "sgd"}; }

/// Everything that decides how one model is trained.
struct Setting {
  Inputs inputs = Inputs::features;
  Descent descent = Descent::adaptive;
  double learning_rate = 0.003;
  double input_rate = 1;    ///< Multiplies the learning rate of the input weights.
  double dropout = 0;       ///< The share of inputs that are hidden in each step.
  double weight_decay = 0;  ///< λ in Σ loss + λ/2 · ‖W‖², the sum being over all training rows.
  std::int32_t batch_size = 64;
  bool selects_inputs = false;  ///< Whether a tree's classifier drops the inputs of little use.
  double coupling_rate = 3;     ///< Multiplies the learning rate of Wᵛʰ in adaptive descent.

  auto operator<=>(const Setting&) const = default;

  static void fields(auto& self, Archive auto& archive) {
    archive.key_values("Setting", [&](auto entry) {
      entry("inputs", self.inputs);
      entry("descent", self.descent);
      entry("learning_rate", self.learning_rate);
      entry("input_rate", self.input_rate);
      entry("dropout", self.dropout);
      entry("weight_decay", self.weight_decay);
      entry("batch_size", self.batch_size);
      entry("selects_inputs", self.selects_inputs);
      entry("coupling_rate", self.coupling_rate);
    });
    archive.require(self.inputs <= Inputs::tables && self.descent <= Descent::sgd,
                    "a setting is unknown");
  }
};

}  // namespace hashcrbm
