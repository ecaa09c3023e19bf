#pragma once

#include <array>
#include <cstdint>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/error.hpp>
#include <optional>
#include <span>
#include <vector>

namespace hashcrbm {

/// How a posterior becomes one label set. Each rule is the best for one measure.
enum class Decision : std::uint8_t {
  marginal,   ///< Each label whose probability exceeds ½, for Hamming loss.
  joint,      ///< The most probable set, for subset accuracy.
  f1,         ///< The set of highest expected F1, for example-based F1.
  macro_f1,   ///< Each label that reaches its own threshold, for the mean F1 of the labels.
  precision,  ///< The same, for the most recall at `Options::precision`.
};
constexpr auto value_names(Decision) {
  return std::array{"marginal", "joint", "f1", "macro_f1", "precision"};
}

/// Each label whose probability is at least this.
struct Threshold {
  double probability = 0.5;
};

/// A `Decision` or a `Threshold`. An empty one stands for the model's own decision.
struct DecisionRule {
  std::optional<Decision> decision;
  std::optional<double> threshold;

  // NOLINTBEGIN(*-explicit-*): each is a rule
  DecisionRule() = default;
  DecisionRule(Decision chosen) : decision(chosen) {
    detail::require(chosen <= Decision::precision,
                    "the decision must be marginal, joint, f1, macro_f1 or precision");
  }
  DecisionRule(Threshold chosen) : threshold(chosen.probability) {
    detail::require(chosen.probability > 0 && chosen.probability <= 1,
                    "the threshold must be above 0 and at most 1, but is ", chosen.probability);
  }
  // NOLINTEND(*-explicit-*)

  [[nodiscard]] DecisionRule or_else(Decision own) const {
    return decision || threshold ? *this : own;
  }

  bool operator==(const DecisionRule&) const = default;
};

namespace detail {

/// A fit ignores lower probabilities when it chooses thresholds, and sets none lower for macro F1.
inline constexpr double lowest_threshold = 0.005;

/// Tags are each too rare to pass ½ often, so `marginal` would leave many rows with none.
inline Decision usual_decision(bool lists_tags) {
  return lists_tags ? Decision::f1 : Decision::marginal;
}

}  // namespace detail

/// The threshold of each label under the two decisions that `fit` chooses on held-out rows. Either
/// is empty in a model that lacks that decision.
struct OperatingPoints {
  std::vector<float> macro_f1;
  std::vector<float> precision;

  [[nodiscard]] std::span<const float> operator[](Decision decision) const {
    return decision == Decision::macro_f1    ? macro_f1
           : decision == Decision::precision ? precision
                                             : std::span<const float>();
  }

  [[nodiscard]] bool fit_labels(std::size_t labels) const {
    return (macro_f1.empty() || macro_f1.size() == labels) &&
           (precision.empty() || precision.size() == labels);
  }

  static void fields(auto& self, Archive auto& archive) { archive(self.macro_f1, self.precision); }
};

}  // namespace hashcrbm
