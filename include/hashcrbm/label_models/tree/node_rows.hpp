#pragma once

#include <cstdint>
#include <hashcrbm/label_models/tree/tree_shape.hpp>
#include <vector>

namespace hashcrbm::detail {

/// A row that a node trains on. Bit i of each mask is about the node's child i.
struct NodeRow {
  Id row = 0;
  float weight = 1;
  std::uint64_t on = 0;
  std::uint64_t unknown = 0;
};

/// The rows of each node: those that have a label under it, and for the root all of them.
///
/// A child is on if a label under it is. Otherwise it is unknown if most labels under it are.
class NodeRows {
 public:
  NodeRows(const TreeShape& shape, const Labels& Y)
      : shape_(&shape),
        label_place_(to_size(Y.cols())),
        node_place_(shape.children.size()),
        labels_under_(shape.children.size()) {
    for (auto node = static_cast<Id>(shape.children.size()); node-- > 0;) {
      const bool is_leaf = node >= shape.first_leaf;
      for (Id lane = 0; const Id child : shape.children[node]) {
        (is_leaf ? label_place_ : node_place_)[child] = {node, lane++};
        labels_under_[node] += is_leaf ? 1 : labels_under_[child];
      }
    }
    std::vector<NodeRow> entry(shape.children.size());
    std::vector<Id> unknown_under(shape.children.size());
    IdSet reached;
    rows_ = Lists<NodeRow>::grouped(shape.children.size(), [&](auto put) {
      for (Id row = 0; row < to_size(Y.rows()); ++row) {
        reached.clear();
        reached.insert(0);
        mark_on(Y.on(row), reached, entry);
        mark_unknown(Y.unknown(row), unknown_under, entry);
        for (const Id node : reached.unsorted()) {
          put(node, NodeRow{row, static_cast<float>(Y.weight(row)), entry[node].on,
                            entry[node].unknown & ~entry[node].on});
          entry[node] = {};
        }
        for_each_above(Y.unknown(row), [&](Place place) {
          unknown_under[place.node] = 0;
          entry[place.node] = {};
        });
      }
    });
  }

  [[nodiscard]] std::span<const NodeRow> operator[](std::size_t node) const { return rows_[node]; }

 private:
  static constexpr Id nowhere = UINT32_MAX;

  struct Place {
    Id node = nowhere;  // The parent.
    Id lane = 0;
  };

  /// Visits the places on the way from each label up to the root.
  void for_each_above(Ids labels, auto visit) const {
    for (const Id label : labels) {
      for (Place place = label_place_[label]; place.node != nowhere;
           place = node_place_[place.node]) {
        visit(place);
      }
    }
  }

  void mark_on(Ids labels, IdSet& reached, std::vector<NodeRow>& entry) const {
    for_each_above(labels, [&](Place place) {
      reached.insert(place.node);
      entry[place.node].on |= std::uint64_t{1} << place.lane;
    });
  }

  void mark_unknown(Ids labels, std::vector<Id>& unknown_under, std::vector<NodeRow>& entry) const {
    for_each_above(labels, [&](Place place) {
      ++unknown_under[place.node];
      const Id child = shape_->children[place.node][place.lane];
      if (place.node >= shape_->first_leaf || 2 * unknown_under[child] > labels_under_[child]) {
        entry[place.node].unknown |= std::uint64_t{1} << place.lane;
      }
    });
  }

  const TreeShape* shape_;  // Read only while it is built.
  std::vector<Place> label_place_;
  std::vector<Place> node_place_;
  std::vector<Id> labels_under_;
  Lists<NodeRow> rows_;
};

}  // namespace hashcrbm::detail
