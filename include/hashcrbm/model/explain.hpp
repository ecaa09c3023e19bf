#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <hashcrbm/fitting/checks.hpp>
#include <hashcrbm/posterior/decisions/decision_rule.hpp>
#include <hashcrbm/tables/columns/row_variants.hpp>
#include <string>
#include <utility>
#include <vector>

namespace hashcrbm {

/// A model that knows its columns, and gives labels and their probabilities.
template <class M>
concept ExplainableModel = requires(const M& model, const Features<double>& X, DecisionRule rule) {
  { model.schema() } -> std::convertible_to<std::optional<Schema>>;
  { model.predict(X, rule) } -> std::same_as<LabelMatrix>;
  { model.predict_proba(X) } -> DenseMatrix;
};

struct InputEffect {
  std::string input;  ///< A column's name, a word, or a LIBSVM index.
  double effect = 0;  ///< How much less probable the label would be, were this input unknown.
};

/// Why one label was predicted for one row.
struct Explanation {
  Index row = 0;
  Id label = 0;
  double probability = 0;
  std::vector<InputEffect> inputs = {};  ///< The one that raises it most comes first.
};

struct ExplainOptions {
  /// The most to keep for a label: the one that raises it most, then the largest in either
  /// direction.
  std::size_t inputs = 5;
  DecisionRule rule = {};  ///< Which labels to explain.
};

namespace detail {

/// `effects` is by input.
inline std::vector<InputEffect> largest_effects(const std::vector<double>& effects,
                                                const NameIndex& names, std::size_t count) {
  const auto highest = to_size(std::max_element(effects.begin(), effects.end()) - effects.begin());
  std::vector<std::pair<double, Id>> order;
  order.reserve(effects.size());
  for (Id input = 0; input < effects.size(); ++input) {
    order.emplace_back(input == highest ? -HUGE_VAL : -std::abs(effects[input]), input);
  }
  std::sort(order.begin(), order.end());
  order.resize(std::min(order.size(), count));
  for (auto& [key, input] : order) {
    key = -effects[input];
  }
  std::sort(order.begin(), order.end());
  std::vector<InputEffect> largest;
  largest.reserve(order.size());
  for (const auto& entry : order) {
    largest.push_back({std::string(names[entry.second]), effects[entry.second]});
  }
  return largest;
}

}  // namespace detail

/// For each label that is predicted for a row of `table`, the inputs that move its probability
/// most.
///
/// It asks the model again with one input changed at a time, so it serves every kind of model. A
/// word is taken out, and a column is given its usual values in turn. An input's effect is what the
/// probability loses on average. Inputs that say the same thing each have a small one.
template <ExplainableModel Model>
std::vector<Explanation> explain(const Model& model, const Table& table,
                                 const ExplainOptions& options = {}) {
  const Schema& schema = detail::schema_of(model.schema());
  const Features<double> X = encode_features(table, schema);
  detail::RowVariants changed(table, schema);
  std::vector<Explanation> explanations;
  for (Id row = 0; row < table.rows(); ++row) {
    const Features<double> x = X.select(Ids(&row, 1));
    const Labels predicted = model.predict(x, options.rule);
    if (predicted.on(0).empty()) {
      continue;
    }
    changed.make(row, x.row(0));
    const auto p = model.predict_proba(x);
    const auto others = changed.variants().empty() ? p : model.predict_proba(changed.features());
    const std::size_t first = explanations.size();
    for (const Id label : predicted.on(0)) {
      std::vector<double> effects(changed.inputs().size());
      for (Index i = 0; const auto [input, weight] : changed.variants()) {
        effects[input] += weight * static_cast<double>(p(0, label) - others(i++, label));
      }
      explanations.push_back({row, label, static_cast<double>(p(0, label)),
                              detail::largest_effects(effects, changed.inputs(), options.inputs)});
    }
    std::sort(explanations.begin() + static_cast<std::ptrdiff_t>(first), explanations.end(),
              [](const Explanation& a, const Explanation& b) {
                return std::pair(-a.probability, a.label) < std::pair(-b.probability, b.label);
              });
  }
  return explanations;
}

}  // namespace hashcrbm
