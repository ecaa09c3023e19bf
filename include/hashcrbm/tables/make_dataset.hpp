#pragma once

#include <hashcrbm/tables/columns/encode_features.hpp>
#include <hashcrbm/tables/columns/encode_labels.hpp>
#include <hashcrbm/tables/columns/infer_schema.hpp>
#include <hashcrbm/tables/dataset.hpp>

namespace hashcrbm {

/// A table read as a model's training table was: `make_dataset(test, *model.schema())`. Of
/// `options`, only the weights and the groups count. A row whose cells are all empty, or whose
/// weight is 0, is skipped.
inline Dataset make_dataset(const Table& table, const Schema& schema,
                            const ColumnOptions& options = {}) {
  const detail::Examples examples(table, options);
  return {.schema = schema,
          .X = encode_features(examples.table(), schema),
          .Y = examples.annotated(encode_labels(examples.table(), schema))};
}

/// The same for validation rows, where `options` are training's. They have weights if they have
/// that column, and a label without one is unknown.
inline Dataset make_validation(const Table& table, const Schema& schema,
                               const ColumnOptions& options = {}) {
  const bool has_weights =
      options.weights && detail::ColumnFinder(table, schema).find(*options.weights);
  const detail::Examples examples(table, {.weights = has_weights ? options.weights : std::nullopt});
  Dataset data{schema, encode_features(examples.table(), schema),
               examples.annotated(encode_labels(examples.table(), schema, AbsentLabels::unknown))};
  if (data.Y.unknown_count() == data.Y.rows() * data.Y.cols()) {
    table.fail("it has no known label to validate on");
  }
  return data;
}

/// A table to train on: `make_dataset(read_arff("train.arff"), LastColumns{14})`.
inline Dataset make_dataset(const Table& table, const LabelSelection& labels,
                            const ColumnOptions& options = {}) {
  Dataset data = make_dataset(table, infer_schema(table, labels, options), options);
  if (data.Y.unknown_count() == data.Y.rows() * data.Y.cols()) {
    table.fail("every label in it is unknown");
  }
  return data;
}

}  // namespace hashcrbm
