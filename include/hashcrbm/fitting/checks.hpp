#pragma once

#include <cmath>
#include <cstdint>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/feature_view.hpp>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/tables/dataset.hpp>
#include <new>
#include <string_view>

// What the models check alike at their public boundary.
namespace hashcrbm::detail {

inline bool describes(const Schema& schema, Index features, std::int64_t labels) {
  return schema.feature_count() == features && std::ssize(schema.label_names()) == labels;
}

inline const Schema& schema_of(const std::optional<Schema>& schema) {
  if (!schema) {
    throw InvalidInput("the model was fitted on matrices, so it has no names: fit it on a Dataset");
  }
  return *schema;
}

inline void check_training_data(const FeatureView& X) {
  require(X.rows() > 0, "fit: there are no rows");
  require(X.cols() > 0, "fit: X has no columns");
}

/// `schema` may be null.
inline void check_training_data(const FeatureView& X, const Labels& Y, const Schema* schema) {
  require(schema == nullptr || describes(*schema, X.cols(), Y.cols()),
          "fit: the data set's schema does not describe its X and Y");
  require(X.rows() == Y.rows(), "fit: X has ", X.rows(), " rows but Y has ", Y.rows());
  check_training_data(X);
  require(Y.cols() > 0, "fit: Y has no columns");
}

/// Throws at once if the system will not grant this many bytes, where a fit would otherwise fail
/// late.
HASHCRBM_COLD inline void require_memory(double bytes, std::string_view remedy) {
  const bool is_possible = bytes < static_cast<double>(PTRDIFF_MAX);
  // The memory is never touched. Being volatile keeps the request from being optimised away.
  char* const volatile probe =
      is_possible ? new (std::nothrow) char[static_cast<std::size_t>(bytes)] : nullptr;
  const bool is_granted = probe != nullptr;
  delete[] probe;
  require(is_granted, "fit: it needs about ", std::ceil(bytes / 1e8) / 10,
          " GB of memory, which the system will not grant: ", remedy);
}

void check_prediction_data(const auto& model, const FeatureView& X) {
  check_fitted(model);
  require(X.cols() == model.feature_count(), "X has ", X.cols(),
          " columns, but the model was fitted on ", model.feature_count());
}

/// The rows of `V`, which must be states of binary units or their probabilities.
template <Real Scalar>
Features<Scalar> binary_states(const FeatureView& V, std::string_view remedy) {
  Features<Scalar> states(V.cols());
  FeatureView::Scratch scratch;
  for (Index row = 0; row < V.rows(); ++row) {
    const auto [units, values] = V.row(row, scratch);
    for (std::size_t i = 0; i < units.size(); ++i) {
      require(values[i] >= 0 && values[i] <= 1, "binary units take values from 0 to 1, but row ",
              row, ", column ", units[i], " is ", values[i], "; ", remedy);
      states.add(units[i], values[i]);
    }
    states.end_row();
  }
  return states;
}

/// How every saved model begins.
template <Real Scalar, Archive A>
void archive_model(std::string_view kind, const auto& model, A& archive) {
  archive.require(A::loading || model.fitted(), "it has not been fitted");
  archive.expect("kind", kind);
  archive.expect("scalar type", scalar_name<Scalar>);
}

}  // namespace hashcrbm::detail
