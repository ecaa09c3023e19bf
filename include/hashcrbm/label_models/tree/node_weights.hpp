#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <hashcrbm/label_models/tree/weight_table.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace hashcrbm::detail {

/// What a node of the label tree has learned: a column of weights and a bias for each child.
///
/// Labels that are on in the same rows learn the same column, and a row with many rare labels makes
/// many such. Equal columns are kept once, which changes no margin.
template <Real Scalar>
class NodeWeights {
 public:
  NodeWeights() = default;

  /// The arguments are those of a `WeightTable`, but `weights` has the biases as one more row.
  NodeWeights(const Matrix<Scalar>& weights, Ids features, Index feature_count,
              std::span<const Scalar> smallest) {
    std::vector<Index> distinct;  // The first child of each column.
    for (Index child = 0; child < std::ssize(smallest); ++child) {
      const auto equal = std::find_if(distinct.begin(), distinct.end(), [&](Index other) {
        return smallest[to_size(child)] == smallest[to_size(other)] &&
               have_equal_columns(weights, child, other);
      });
      column_of_child_.push_back(static_cast<std::uint8_t>(equal - distinct.begin()));
      if (equal == distinct.end()) {
        distinct.push_back(child);
      }
    }
    if (least_saving * distinct.size() > smallest.size()) {
      column_of_child_ = {};
      store(weights, features, feature_count, smallest);
      return;
    }
    Matrix<Scalar> columns;
    columns.setZero(weights.rows(), weights.cols());
    std::vector<Scalar> limits;
    for (const Index child : distinct) {
      for (Index row = 0; row < weights.rows(); ++row) {
        columns(row, std::ssize(limits)) = weights(row, child);
      }
      limits.push_back(smallest[to_size(child)]);
    }
    store(columns, features, feature_count, limits);
  }

  /// Writes one margin for each child.
  void write_margins(FeatureRow<Scalar> row, std::span<Scalar> margins) const {
    std::copy(bias_.begin(), bias_.end(), margins.begin());
    weights_.add_product(row, margins.first(bias_.size()));
    // No child's column comes after the child, so going backwards reads each before it is replaced.
    for (std::size_t child = column_of_child_.size(); child-- > 0;) {
      margins[child] = margins[column_of_child_[child]];
    }
  }

  /// Whether it is safe on rows and margins of these widths.
  [[nodiscard]] bool accepts(Index features, std::size_t children) const {
    bool valid = (column_of_child_.empty() ? bias_.size() : column_of_child_.size()) == children &&
                 bias_.size() <= children;
    for (std::size_t child = 0; child < column_of_child_.size(); ++child) {
      valid = valid && column_of_child_[child] < std::min(child + 1, bias_.size());
    }
    return valid && all_finite<Scalar>(bias_) && weights_.accepts(features, bias_.size());
  }

  /// Only a node that shares columns starts with a name. Its bytes would be biases of over 10³⁰.
  template <Archive A>
  static void fields(auto& self, A& archive) {
    constexpr std::string_view name = "SharedColumns";
    bool shares = !self.column_of_child_.empty();
    if constexpr (A::loading) {
      shares = archive.upcoming_name() == name;
      self.column_of_child_.clear();
    }
    if (shares) {
      archive.expect("node", name);
      archive(self.column_of_child_);
    }
    archive(self.bias_, self.weights_);
  }

 private:
  /// Columns are shared if that divides their number by this. Less would not repay the copying of
  /// margins in each prediction.
  static constexpr std::size_t least_saving = 2;

  /// It starts at the biases, which nearly always tell unequal columns apart.
  static bool have_equal_columns(const Matrix<Scalar>& weights, Index a, Index b) {
    Index row = weights.rows() - 1;
    while (row >= 0 && weights(row, a) == weights(row, b)) {
      --row;
    }
    return row < 0;
  }

  void store(const Matrix<Scalar>& weights, Ids features, Index feature_count,
             std::span<const Scalar> smallest) {
    const Scalar* const bias = row_span(weights, std::ssize(features)).data();
    bias_.assign(bias, bias + smallest.size());
    weights_ = {weights, features, feature_count, smallest};
  }

  std::vector<Scalar> bias_;  // Of each column.
  WeightTable<Scalar> weights_;
  std::vector<std::uint8_t> column_of_child_;  // Empty if each child has its own.
};

}  // namespace hashcrbm::detail
