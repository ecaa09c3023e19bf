#pragma once

#include <concepts>
#include <hashcrbm/model/row_predictor.hpp>
#include <hashcrbm/tables/columns/row_encoder.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace hashcrbm {

/// A model that knows its columns' names, and predicts one row at a time.
template <class M>
concept NamingModel = requires(const M& model) {
  { model.schema() } -> std::convertible_to<std::optional<Schema>>;
  model.row_predictor();
};

struct RankedTag {
  std::string name;
  double probability = 0;
};

/// Takes a row as text and numbers, and gives its labels by name. It keeps what it needs of the
/// model. Make one for each thread.
///
///     Tagger tagger(load<HashCRBM<float>>("tags.model"));
///     for (const std::string& tag : tagger.tags({"How long do I boil an egg?"})) { ... }
template <NamingModel Model>
class Tagger {
 public:
  /// A row will have a value for each of the model's inputs, in the order of the training file.
  explicit Tagger(const Model& model)
      : predictor_(model.row_predictor()), encode_(detail::schema_of(model.schema())) {}

  /// A row will have a value for each of these columns, among which must be every input.
  Tagger(const Model& model, const std::vector<std::string>& names)
      : predictor_(model.row_predictor()), encode_(detail::schema_of(model.schema()), names) {}

  /// By the model's own decision, unless another is given.
  std::vector<std::string> tags(const std::vector<Value>& row, DecisionRule rule = {}) {
    std::vector<std::string> names;
    for (const Id label : predictor_.predict(encode_(row), rule)) {
      names.push_back(encode_.schema().label_names()[label]);
    }
    return names;
  }

  /// The `count` most probable labels, most probable first.
  std::vector<RankedTag> top_tags(const std::vector<Value>& row, std::size_t count) {
    std::vector<RankedTag> ranked;
    for (const auto& [label, probability] : predictor_.top_labels(encode_(row), count)) {
      ranked.push_back({encode_.schema().label_names()[label], probability});
    }
    return ranked;
  }

  /// The values so far that training did not see.
  [[nodiscard]] std::vector<UnseenValues> unseen() const { return encode_.unseen(); }

 private:
  decltype(std::declval<const Model&>().row_predictor()) predictor_;
  RowEncoder encode_;
};

}  // namespace hashcrbm
