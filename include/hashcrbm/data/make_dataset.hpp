#pragma once

#include <hashcrbm/data/dataset.hpp>
#include <hashcrbm/data/encode_features.hpp>
#include <hashcrbm/data/encode_labels.hpp>
#include <hashcrbm/data/infer_schema.hpp>

namespace hashcrbm {

/// A table read as a model's training table was: `make_dataset(test, *model.schema())`. A row whose
/// cells are all empty is no example, and is passed over.
inline Dataset make_dataset(const Table& table, const Schema& schema) {
  const detail::Examples examples(table);
  return {.schema = schema,
          .X = encode_features(examples.table(), schema),
          .Y = encode_labels(examples.table(), schema)};
}

/// A table to train on: `make_dataset(read_arff("train.arff"), LastColumns{14})`.
inline Dataset make_dataset(const Table& table, const LabelSelection& labels,
                            const ColumnOptions& options = {}) {
  Dataset data = make_dataset(table, infer_schema(table, labels, options));
  if (data.Y.unknown_count() == data.Y.rows() * data.Y.cols()) {
    table.fail("every label in it is unknown");
  }
  return data;
}

}  // namespace hashcrbm
