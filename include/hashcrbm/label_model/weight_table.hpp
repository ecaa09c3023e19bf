#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/id_map.hpp>
#include <vector>

namespace hashcrbm::detail {

/// A node's weights from features to its children. If most are 0 they are kept in a hash table from
/// feature to weights, and otherwise in a matrix.
template <Real Scalar>
class WeightTable {
 public:
  WeightTable() = default;

  /// Row i of `weights` is for `features[i]`, out of `feature_count`. It has a column for each
  /// child, and perhaps spare ones.
  WeightTable(const Matrix<Scalar>& weights, Ids features, Index feature_count, Index children) {
    for (Index i = 0; const Id feature : features) {
      const std::size_t before = packed_.size();
      for (Id child = 0; const Scalar weight : row_span(weights, i++).first(to_size(children))) {
        if (weight != 0) {
          packed_.push_back((std::bit_cast<std::uint32_t>(static_cast<float>(weight)) & ~tag_bits) |
                            child);
        }
        ++child;
      }
      if (packed_.size() > before) {
        packed_.back() |= last_bit;
        features_.push_back(feature);
      }
    }
    if (!packed_.empty() && 4 * packed_.size() >= to_size(feature_count) * to_size(children)) {
      *this = {};
      dense_.setZero(feature_count, children);
      for (Index i = 0; const Id feature : features) {
        std::copy_n(row_span(weights, i++).data(), children, row_span(dense_, feature).data());
      }
    }
    index_features();
  }

  [[nodiscard]] bool empty() const { return dense_.size() == 0 && packed_.empty(); }

  /// Adds the row's product with the weights to each child's margin.
  void add_product(FeatureRow<Scalar> row, std::span<Scalar> margins) const {
    if (dense_.size() > 0) {
      row.add_product(dense_, margins);
    }
    for (std::size_t i = 0; !packed_.empty() && i < row.size(); ++i) {
      for (Id at = starts_.find(row.columns[i]); at != IdMap::none; ++at) {
        margins[packed_[at] & child_bits] += row.values[i] * weight_of(packed_[at]);
        if ((packed_[at] & last_bit) != 0) {
          break;
        }
      }
    }
  }

  /// Whether it is safe on rows and margins of these widths.
  [[nodiscard]] bool accepts(Index features, std::size_t children) const {
    bool valid =
        dense_.size() == 0 || (dense_.rows() == features && to_size(dense_.cols()) == children);
    for (const std::uint32_t entry : packed_) {
      valid = valid && (entry & child_bits) < children && std::isfinite(weight_of(entry));
    }
    return valid;
  }

  template <Archive A>
  static void fields(auto& self, A& archive) {
    archive(self.dense_, self.features_, self.packed_);
    if constexpr (A::loading) {
      archive.require(self.index_features(), "a node's weights do not match its features");
    }
  }

 private:
  // A packed weight is a float whose lowest bits say whose it is, and whether it is a feature's
  // last.
  static constexpr std::uint32_t child_bits = 63;
  static constexpr std::uint32_t last_bit = 64;
  static constexpr std::uint32_t tag_bits = child_bits | last_bit;

  static Scalar weight_of(std::uint32_t entry) { return std::bit_cast<float>(entry & ~tag_bits); }

  /// Returns whether every feature has one run of weights.
  bool index_features() {
    starts_ = IdMap(features_.size());
    std::size_t next = 0;
    Id start = 0;
    for (Id at = 0; at < packed_.size() && next < features_.size(); ++at) {
      if ((packed_[at] & last_bit) != 0) {
        starts_.insert(features_[next], start);
        start = at + 1;
        ++next;
      }
    }
    return next == features_.size() && start == packed_.size();
  }

  Matrix<Scalar> dense_;
  std::vector<Id> features_;
  std::vector<std::uint32_t> packed_;
  IdMap starts_;  // Of each feature in `packed_`.
};

/// What a node of the label tree has learned.
template <Real Scalar>
struct NodeWeights {
  std::vector<Scalar> bias;  ///< Of each child.
  WeightTable<Scalar> on_features;
  WeightTable<Scalar> on_similarities;

  static void fields(auto& self, Archive auto& archive) {
    archive(self.bias, self.on_features, self.on_similarities);
  }
};

}  // namespace hashcrbm::detail
