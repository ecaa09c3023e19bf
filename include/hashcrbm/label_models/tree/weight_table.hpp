#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/id_map.hpp>
#include <hashcrbm/label_models/tree/tree_shape.hpp>
#include <vector>

namespace hashcrbm::detail {

/// A node's weights from features to its children. If most are 0 they are kept in a hash table from
/// feature to weights, and otherwise in a matrix.
template <Real Scalar>
class WeightTable {
 public:
  WeightTable() = default;

  /// Row i of `weights` is for `features[i]`, out of `feature_count`. It has a column for each
  /// child, and spare ones up to whole registers. A child's weights below its `smallest` are
  /// dropped.
  WeightTable(const Matrix<Scalar>& weights, Ids features, Index feature_count,
              std::span<const Scalar> smallest) {
    using Lane = Lanes<Scalar>;
    std::array<Scalar, max_children> limits{};
    std::copy(smallest.begin(), smallest.end(), limits.begin());
    for (Index i = 0; const Id feature : features) {
      const std::span<const Scalar> row = row_span(weights, i++);
      const std::size_t before = packed_.size();
      for (std::size_t first = 0; first < smallest.size(); first += Lane::size) {
        if ((Lane::load(&row[first]).abs() - Lane::load(&limits[first])).max(0).sum() > 0) {
          pack(row, limits, first, std::min(first + Lane::size, smallest.size()));
        }
      }
      if (packed_.size() > before) {
        packed_.back() |= last_bit;
        features_.push_back(feature);
      }
    }
    if (!packed_.empty() && 4 * packed_.size() >= to_size(feature_count) * smallest.size()) {
      *this = {};
      dense_.setZero(feature_count, std::ssize(smallest));
      for (Index i = 0; const Id feature : features) {
        const std::span<const Scalar> row = row_span(weights, i++);
        for (std::size_t child = 0; child < smallest.size(); ++child) {
          row_span(dense_, feature)[child] = std::abs(row[child]) > limits[child] ? row[child] : 0;
        }
      }
    }
    index_features();
  }

  /// Adds the row's product with the weights to each child's margin.
  void add_product(FeatureRow<Scalar> row, std::span<Scalar> margins) const {
    if (dense_.size() > 0) {
      row.add_product(dense_, margins);
    }
    // The time goes in waiting for memory. So a batch of entries takes each step together, and
    // their waits overlap.
    constexpr std::size_t batch = 64;
    std::array<Id, batch> starts;      // NOLINT(*-member-init): written before read
    std::array<Scalar, batch> values;  // NOLINT(*-member-init)
    for (std::size_t first = 0; !packed_.empty() && first < row.size(); first += batch) {
      const Ids columns = row.columns.subspan(first, std::min(batch, row.size() - first));
      for (const Id column : columns) {
        starts_.prefetch(column);
      }
      std::size_t found = 0;
      for (std::size_t i = 0; i < columns.size(); ++i) {
        starts[found] = starts_.find(columns[i]);
        values[found] = row.values[first + i];
        found += static_cast<std::size_t>(starts[found] != IdMap::none);
      }
      for (std::size_t i = 0; i < found; ++i) {
        prefetch(&packed_[starts[i]]);
      }
      for (std::size_t i = 0; i < found; ++i) {
        const std::uint32_t* entry = &packed_[starts[i]];
        do {
          margins[*entry & child_bits] += values[i] * weight_of(*entry);
        } while ((*entry++ & last_bit) == 0);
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

  /// Appends the weights of children `first` to `end` that are above their limits.
  void pack(std::span<const Scalar> row, std::span<const Scalar> limits, std::size_t first,
            std::size_t end) {
    std::array<std::uint32_t, Lanes<Scalar>::size> kept{};
    std::size_t count = 0;
    for (std::size_t child = first; child < end; ++child) {
      kept[count] = (std::bit_cast<std::uint32_t>(static_cast<float>(row[child])) & ~tag_bits) |
                    static_cast<std::uint32_t>(child);
      count += static_cast<std::size_t>(std::abs(row[child]) > limits[child]);
    }
    packed_.insert(packed_.end(), kept.data(), kept.data() + count);
  }

  /// Returns whether every feature has one run of weights.
  bool index_features() {
    std::vector<Id> starts(features_.size() + 2);  // The last place takes any runs too many.
    std::size_t runs = 0;
    for (Id at = 0; at < packed_.size(); ++at) {
      starts[std::min(runs, features_.size()) + 1] = at + 1;
      runs += static_cast<std::size_t>((packed_[at] & last_bit) != 0);
    }
    starts_ = IdMap(features_.size());
    for (std::size_t i = 0; i < features_.size(); ++i) {
      starts_.insert(features_[i], starts[i]);
    }
    return runs == features_.size() && starts[runs] == packed_.size();
  }

  Matrix<Scalar> dense_;
  std::vector<Id> features_;
  std::vector<std::uint32_t> packed_;
  IdMap starts_;  // Of each feature in `packed_`.
};

}  // namespace hashcrbm::detail
