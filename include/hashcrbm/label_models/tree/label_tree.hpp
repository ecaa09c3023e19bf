#pragma once

#include <cstddef>
#include <cstdint>
#include <hashcrbm/label_models/tree/tree_tuner.hpp>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm {

/// The library's first `LabelModel`: a tree of linear classifiers whose leaves' children are the
/// labels (Prabhu et al. 2018). Up to 64 labels it is one node.
template <Real Scalar>
class LabelTree {
 public:
  static constexpr const char* name = "tree";

  /// See `TunedLabelModel`.
  struct Tuned {
    detail::TreeTuner<Scalar> tuner;

    [[nodiscard]] const std::vector<TrialReport>& trials() const { return tuner.trials(); }

    [[nodiscard]] std::vector<LabelTree> fit() const {
      std::vector<LabelTree> models;
      for (detail::LinearTree<Scalar>& tree : tuner.fit()) {
        models.emplace_back().tree_ = std::move(tree);
      }
      return models;
    }
  };

  LabelTree() = default;
  explicit LabelTree(const detail::TreeOptions& options) : options_(options) {}

  /// A plain fit, under the usual weight decay.
  void fit(LabelledRows<Scalar> rows) {
    Workers one_thread;
    rows.workers = rows.workers != nullptr ? rows.workers : &one_thread;
    const std::vector<detail::Regulariser> usual(detail::to_size(rows.Y.cols()) + 1);
    tree_ = std::move(detail::TreeTrainer<Scalar>({&rows, 1}).train(usual).front());
  }

  [[nodiscard]] Tuned tune(std::span<const LabelledRows<Scalar>> folds) const {
    return {{folds, options_}};
  }

  /// Lists the `shortlist.length` labels of best path, or more if nearly that many are likely.
  void score(FeatureRow<Scalar> row, Shortlist<Scalar>& shortlist) const {
    tree_.score(row, shortlist);
  }

  /// Whether it is safe on inputs of this width, and lists only labels below `labels`.
  [[nodiscard]] bool accepts(Index features, std::size_t labels) const {
    return tree_.accepts(features, labels);
  }

  /// Format version 2 has room for a kernel in each node and after them, which stays empty.
  template <Archive A>
  static void fields(auto& self, A& archive) {
    detail::WeightTable<Scalar> no_weights;
    Matrix<Scalar> no_landmarks;
    RowVector<Scalar> no_norms;
    Scalar no_width = 1;
    archive.expect("label model", "LabelTree");
    archive(self.tree_.shape);
    std::uint64_t nodes = self.tree_.shape.children.size();
    if constexpr (A::loading) {
      self.tree_.nodes.assign(self.tree_.shape.children.size(), {});
    }
    archive(nodes);
    for (auto& node : self.tree_.nodes) {
      archive(node, no_weights);
    }
    archive(no_landmarks, no_norms, no_width);
    archive.require(nodes == self.tree_.nodes.size() && no_landmarks.size() == 0,
                    "the label tree is inconsistent");
  }

 private:
  detail::TreeOptions options_;
  detail::LinearTree<Scalar> tree_;
};

}  // namespace hashcrbm
