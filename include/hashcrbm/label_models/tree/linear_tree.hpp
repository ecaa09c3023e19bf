#pragma once

#include <cstddef>
#include <hashcrbm/label_models/tree/tree_search.hpp>
#include <hashcrbm/label_models/tree/weight_table.hpp>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// A label tree's shape and weights.
template <Real Scalar>
struct LinearTree {
  TreeShape shape;
  std::vector<NodeWeights<Scalar>> nodes;

  void score(FeatureRow<Scalar> row, Shortlist<Scalar>& shortlist) const {
    search_tree(
        shape, [&](Id node, std::span<Scalar> margins) { nodes[node].write_margins(row, margins); },
        shortlist);
  }

  /// Whether it is safe on inputs of this width, and lists only labels below `labels`.
  [[nodiscard]] HASHCRBM_COLD bool accepts(Index features, std::size_t labels) const {
    bool valid = shape.is_consistent(labels) && nodes.size() == shape.children.size();
    for (std::size_t i = 0; valid && i < nodes.size(); ++i) {
      valid = nodes[i].accepts(features, shape.children[i].size());
    }
    return valid;
  }

  static void fields(auto& self, Archive auto& archive) { archive(self.shape, self.nodes); }
};

}  // namespace hashcrbm::detail
