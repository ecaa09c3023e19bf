#pragma once

#include <hashcrbm/data/dataset.hpp>
#include <hashcrbm/data/encode_features.hpp>
#include <hashcrbm/data/encode_labels.hpp>
#include <hashcrbm/data/infer_schema.hpp>

namespace hashcrbm {
namespace detail {

inline void require_known_label(const Table& table, const Labels& Y) {
  if (Y.unknown_count() == Y.rows() * Y.cols()) {
    table.fail("every label in it is unknown");
  }
}

}  // namespace detail

/// A table read as a model's training table was: `make_dataset(test, *model.schema())`.
inline Dataset make_dataset(const Table& table, const Schema& schema) {
  return {.schema = schema, .X = encode_features(table, schema), .Y = encode_labels(table, schema)};
}

/// A table to train on: `make_dataset(read_arff("train.arff"), LastColumns{14})`.
inline Dataset make_dataset(const Table& table, const LabelSelection& labels) {
  Dataset data = make_dataset(table, infer_schema(table, labels));
  detail::require_known_label(table, data.Y);
  return data;
}

}  // namespace hashcrbm
