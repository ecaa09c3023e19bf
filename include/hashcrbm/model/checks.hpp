#pragma once

#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/data/dataset.hpp>
#include <hashcrbm/report/progress.hpp>
#include <string_view>

// What the models check alike at their public boundary.
namespace hashcrbm::detail {

inline void check_training_data(const Features<double>& X) {
  require(X.rows() > 0, "fit: there are no rows");
  require(X.cols() > 0, "fit: X has no columns");
}

inline void check_training_data(const Features<double>& X, const Labels& Y) {
  require(X.rows() == Y.rows(), "fit: X has ", X.rows(), " rows but Y has ", Y.rows());
  check_training_data(X);
  require(Y.cols() > 0, "fit: Y has no columns");
}

inline bool describes(const Schema& schema, Index features, Index labels) {
  return schema.feature_count() == features && std::ssize(schema.label_names()) == labels;
}

/// Fits `model` on a data set's matrices, and returns the schema for it to keep.
Schema fit_matrices(auto& model, const Dataset& data, const ProgressCallback& on_progress) {
  require(describes(data.schema, data.X.cols(), data.Y.cols()),
          "fit: the data set's schema does not describe its X and Y");
  Schema schema = data.schema;  // Copied first, so that nothing can throw after the fit.
  model.fit(data.X, data.Y, on_progress);
  return schema;
}

void check_prediction_data(const auto& model, const Features<double>& X) {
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
