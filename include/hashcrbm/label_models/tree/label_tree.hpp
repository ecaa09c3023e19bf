#pragma once

#include <algorithm>
#include <hashcrbm/label_models/label_model.hpp>
#include <hashcrbm/label_models/tree/tree_trainer.hpp>
#include <utility>
#include <vector>

namespace hashcrbm {

/// The library's `LabelModel`: a tree of linear classifiers whose leaves' children are the labels
/// (Prabhu et al. 2018). Up to 64 labels it is one node.
///
/// Prediction is a beam search. A child of margin m adds −max(0, 1 − m)³ to the score of its path,
/// and only the best few nodes of each level are opened. So the cost grows with the logarithm of
/// the number of labels.
template <Real Scalar>
class LabelTree {
 public:
  LabelTree() = default;

  /// From what a `TreeTrainer` made. `kernel` is kept only if some node reads similarities.
  LabelTree(detail::TreeShape shape, std::vector<detail::NodeWeights<Scalar>> nodes,
            const detail::NystromFeatures<Scalar>* kernel)
      : shape_(std::move(shape)), nodes_(std::move(nodes)) {
    for (const auto& node : nodes_) {
      if (!node.on_similarities.empty() && kernel_.size() == 0) {
        kernel_ = kernel->map();
      }
    }
  }

  /// A plain fit on one thread. As a `HashCRBM`'s own label model, it is tuned and threaded.
  void fit(const LabelledRows<Scalar>& data) {
    detail::Workers workers;
    const detail::TreeTrainer<Scalar> trainer(
        data.X, data.Y,
        detail::LabelClustering<Scalar>::shape(data.X, data.Y, data.rows, 0, workers), nullptr, 0);
    const std::vector<Id> rows(data.rows.begin(), data.rows.end());
    const auto settings = trainer.everywhere({.weight_decay = trainer.usual_decay});
    *this = {trainer.shape(), trainer.train({&rows, 1}, settings, workers).front(), nullptr};
  }

  /// Lists the `shortlist.length` labels of best path, or more if nearly that many are likely. A
  /// label's score is three times its margin, which is roughly its log-odds.
  void score(FeatureRow<Scalar> row, Shortlist<Scalar>& shortlist) const {
    auto& [length, children, beam, numbers, landmarks, ranks] = shortlist;
    const std::size_t kernel_size = detail::to_size(kernel_.size());
    numbers.resize(kernel_size + detail::max_children);
    if (landmarks.size() != kernel_size) {
      landmarks = detail::first_ids(kernel_size);
    }
    const std::span<Scalar> similarities = std::span(numbers).first(kernel_size);
    if (kernel_size > 0) {
      kernel_.similarities(row, similarities);
    }
    beam.assign(1, {});  // Its labels are nodes.
    for (bool at_leaves = false; !at_leaves;) {
      at_leaves = beam.front().label >= shape_.first_leaf;
      children.clear();
      for (const LabelScore<Scalar>& node : beam) {
        open(node, row, {landmarks, similarities}, std::span(numbers).subspan(kernel_size),
             children);
      }
      const auto is_likely = [](const LabelScore<Scalar>& child) { return child.path > -1; };
      const std::size_t likely =
          detail::to_size(std::count_if(children.begin(), children.end(), is_likely));
      // Siblings that are sure have the same path, and there the score decides.
      detail::keep_best(
          shortlist,
          std::max(at_leaves ? length : std::max(usual_beam, length / 8), likely + likely / 2),
          [](const auto& child) { return child.path + Scalar{1e-5F} * child.score; });
      while (!at_leaves && beam.size() > std::max<std::size_t>(length / 20, 2) &&
             beam.back().path < beam.front().path - hopeless_gap) {
        beam.pop_back();
      }
    }
  }

  /// Whether it is safe on inputs of this width, and lists only labels below `labels`.
  [[nodiscard]] HASHCRBM_COLD bool accepts(Index features, std::size_t labels) const {
    bool valid = shape_.is_consistent(labels) && nodes_.size() == shape_.children.size() &&
                 (kernel_.size() == 0 || kernel_.inputs() == features);
    for (std::size_t i = 0; valid && i < nodes_.size(); ++i) {
      const std::size_t children = shape_.children[i].size();
      valid = nodes_[i].bias.size() == children && detail::all_finite<Scalar>(nodes_[i].bias) &&
              nodes_[i].on_features.accepts(features, children) &&
              nodes_[i].on_similarities.accepts(kernel_.size(), children);
    }
    return valid;
  }

  static void fields(auto& self, Archive auto& archive) {
    archive.expect("label model", "LabelTree");
    archive(self.shape_, self.nodes_, self.kernel_);
  }

 private:
  static constexpr std::size_t usual_beam = 10;
  /// A node this far behind the best is opened only if the shortlist needs its labels.
  static constexpr Scalar hopeless_gap = 6;

  /// Adds the children of a node to `children`.
  void open(LabelScore<Scalar> node, FeatureRow<Scalar> row, FeatureRow<Scalar> similarities,
            std::span<Scalar> room, std::vector<LabelScore<Scalar>>& children) const {
    const detail::NodeWeights<Scalar>& weights = nodes_[node.label];
    const std::span<Scalar> margins = room.first(weights.bias.size());
    std::copy(weights.bias.begin(), weights.bias.end(), margins.begin());
    weights.on_features.add_product(row, margins);
    weights.on_similarities.add_product(similarities, margins);
    const Ids ids = shape_.children[node.label];
    const std::size_t first = children.size();
    children.resize(first + ids.size());
    bool is_moderate = true;
    for (std::size_t lane = 0; lane < ids.size(); ++lane) {
      const Scalar shortfall = (1 - margins[lane] + std::abs(1 - margins[lane])) / 2;
      children[first + lane] = {ids[lane], 3 * margins[lane],
                                node.path - shortfall * shortfall * shortfall};
      is_moderate &= std::abs(margins[lane]) < Scalar{1e9F};
    }
    detail::require_scorable(is_moderate);
  }

  detail::TreeShape shape_;
  std::vector<detail::NodeWeights<Scalar>> nodes_;
  detail::KernelMap<Scalar> kernel_;
};

}  // namespace hashcrbm
