#pragma once

#include <algorithm>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/id_set.hpp>
#include <hashcrbm/label_models/tree/node_rows.hpp>
#include <memory>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// The inputs of a node's rows. Sparse ones are copied in the rows' order, and their features are
/// numbered as they first occur. So the weights take room only for the features that the node has,
/// and a row's rare features have theirs side by side.
template <Real Scalar>
class NodeInputs {
 public:
  /// `X` must outlive it.
  NodeInputs(const Features<Scalar>& X, std::span<const NodeRow> rows) : source_(&X) {
    if (X.is_dense()) {
      features_ = first_ids(to_size(X.cols()));
      for (const NodeRow& entry : rows) {
        dense_rows_.push_back(entry.row);
      }
      return;
    }
    // Where each row lies is found first, so that the copy can ask for rows ahead of time.
    std::vector<FeatureRow<Scalar>> inputs(rows.size());
    std::size_t entries = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      inputs[i] = X.row(rows[i].row);
      entries += inputs[i].size();
    }
    values_.reserve(entries);
    columns_.reserve(entries);
    IdSet occurring;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      inputs[std::min(i + 8, inputs.size() - 1)].prefetch();
      values_.push_back(inputs[i].values);
      columns_.insert(columns_.end(), inputs[i].columns.begin(), inputs[i].columns.end());
      occurring.insert(inputs[i].columns);
    }
    features_.assign(occurring.unsorted().begin(), occurring.unsorted().end());
    const auto position =
        std::make_unique_for_overwrite<Id[]>(to_size(X.cols()));  // NOLINT(*-c-arrays)
    for (Id i = 0; i < features_.size(); ++i) {
      position[features_[i]] = i;
    }
    for (Id& column : columns_) {
      column = position[column];
    }
  }

  /// The feature that each number stands for.
  [[nodiscard]] Ids features() const { return features_; }

  /// Its columns need not ascend.
  [[nodiscard]] FeatureRow<Scalar> operator[](std::size_t i) const {
    return source_->is_dense() ? source_->row(dense_rows_[i])
                               : FeatureRow<Scalar>{values_.alongside(i, columns_), values_[i]};
  }

  /// Asks for where row `later` lies, and for the start of row `soon`.
  void prefetch(std::size_t later, std::size_t soon) const {
    if (!source_->is_dense()) {
      values_.prefetch(later);
    }
    (*this)[soon].prefetch();
  }

 private:
  const Features<Scalar>* source_;
  std::vector<Id> features_;
  std::vector<Id> dense_rows_;
  Lists<Scalar> values_;
  std::vector<Id> columns_;  // Of each value.
};

}  // namespace hashcrbm::detail
