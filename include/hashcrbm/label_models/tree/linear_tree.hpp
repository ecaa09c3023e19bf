#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <hashcrbm/label_models/label_model.hpp>
#include <hashcrbm/label_models/tree/node_weights.hpp>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// Adds the children of a node to `children`. A child of margin m adds −max(0, 1 − m)³ to the score
/// of its path, and has the score 3m, which is roughly its log-odds.
template <Real Scalar>
void open_node(Ids ids, Scalar path, std::span<const Scalar> margins,
               std::vector<LabelScore<Scalar>>& children) {
  std::size_t end = children.size();
  children.resize(end + ids.size());
  bool is_moderate = true;
  for (std::size_t lane = 0; lane < ids.size(); ++lane) {
    const Scalar shortfall = (1 - margins[lane] + std::abs(1 - margins[lane])) / 2;
    children[end] = {ids[lane], 3 * margins[lane], path - shortfall * shortfall * shortfall};
    end += static_cast<std::size_t>(ids[lane] != TreeShape::no_label);
    is_moderate &= std::abs(margins[lane]) < Scalar{1e9F};
  }
  children.resize(end);
  require_scorable(is_moderate);
}

/// Lists the `shortlist.length` labels of best path, or more if nearly that many are likely. It is
/// a beam search, which opens only the best few nodes of each level, so its cost grows with the
/// logarithm of the number of labels. `write_margins(node, margins)` gives those of a node's
/// children.
template <Real Scalar>
void search_tree(const TreeShape& shape, auto write_margins, Shortlist<Scalar>& shortlist) {
  constexpr std::size_t usual_beam = 10;
  // A node this far behind the best is opened only if the shortlist needs its labels.
  constexpr Scalar hopeless_gap = 6;
  const std::size_t length = shortlist.length;
  std::vector<LabelScore<Scalar>>& children = shortlist.labels;
  std::vector<LabelScore<Scalar>>& beam = shortlist.others;  // Its labels are nodes.
  alignas(64) std::array<Scalar, max_children> room;  // NOLINT(*-member-init): written before read
  beam.assign(1, {});
  for (bool at_leaves = false; !at_leaves;) {
    at_leaves = beam.front().label >= shape.first_leaf;
    children.clear();
    for (const LabelScore<Scalar>& node : beam) {
      const Ids ids = shape.children[node.label];
      const std::span<Scalar> margins = std::span(room).first(ids.size());
      write_margins(node.label, margins);
      open_node<Scalar>(ids, node.path, margins, children);
    }
    const auto is_likely = [](const LabelScore<Scalar>& child) { return child.path > -1; };
    const std::size_t likely = to_size(std::count_if(children.begin(), children.end(), is_likely));
    // Siblings that are sure have the same path, and there the score decides. The best go to `beam`
    // too.
    keep_best(shortlist,
              std::max(at_leaves ? length : std::max(usual_beam, length / 8), likely + likely / 2),
              [](const auto& child) { return child.path + Scalar{1e-5F} * child.score; });
    while (!at_leaves && beam.size() > std::max<std::size_t>(length / 20, 2) &&
           beam.back().path < beam.front().path - hopeless_gap) {
      beam.pop_back();
    }
  }
}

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
