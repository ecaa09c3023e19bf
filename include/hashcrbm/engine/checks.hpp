#pragma once

#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/feature_view.hpp>
#include <hashcrbm/data/dataset.hpp>
#include <string_view>

// What the models check alike at their public boundary.
namespace hashcrbm::detail {

inline bool describes(const Schema& schema, Index features, std::int64_t labels) {
  return schema.feature_count() == features && std::ssize(schema.label_names()) == labels;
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

void check_prediction_data(const auto& model, const FeatureView& X) {
  check_fitted(model);
  require(X.cols() == model.feature_count(), "X has ", X.cols(),
          " columns, but the model was fitted on ", model.feature_count());
}

/// How every saved model begins.
template <Real Scalar, Archive A>
void archive_model(std::string_view kind, const auto& model, A& archive) {
  archive.require(A::loading || model.fitted(), "it has not been fitted");
  archive.expect("kind", kind);
  archive.expect("scalar type", scalar_name<Scalar>);
}

}  // namespace hashcrbm::detail
