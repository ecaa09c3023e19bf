#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <hashcrbm/label_models/tree/linear_tree.hpp>
#include <hashcrbm/label_models/tree/node_solver.hpp>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// How one classifier of a label tree is regularised. See `NodeSolver`.
struct Regulariser {
  /// What suits most text, whose rows are sparse and of one length.
  static constexpr double usual_decay = 2;

  double weight_decay = usual_decay;
  bool selects_inputs = false;

  /// To the solver, a decay of 0 would mean no classifier.
  [[nodiscard]] double solver_decay() const { return std::max(weight_decay, 1e-6); }

  bool operator==(const Regulariser&) const = default;
};

/// What the classifiers of a label tree read, if not the features themselves.
template <Real Scalar>
struct TreeInputs {
  const Features<Scalar>* X = nullptr;  ///< A row for each row of the features.
  /// Turns a node's weights on those into what its prediction reads. The last row is the bias.
  std::function<void(Matrix<Scalar>&)> convert = nullptr;
};

/// The plain trainer of a label tree for each of some folds, as `TunedLabelModel` has them. It
/// takes a regulariser for each classifier, and chooses nothing.
///
/// Each fold clusters the labels on its own rows, so that no held-out row shapes the tree that
/// scores it. The last tree has the shape of the one before it, and goes on from its solution.
template <Real Scalar>
class TreeTrainer {
 public:
  using Folds = std::span<const LabelledRows<Scalar>>;

  /// A shape, and the rows of its nodes.
  struct Layout {
    TreeShape shape;
    NodeRows rows;
    std::vector<double> entries;  ///< By node: about how many an epoch reads.
  };

  /// All must outlive it.
  TreeTrainer(Folds folds, double dropout = 0, TreeInputs<Scalar> inputs = {})
      : folds_(folds),
        all_(&folds.back()),
        inputs_(inputs.X != nullptr ? std::move(inputs) : TreeInputs<Scalar>{&all_->X}),
        dropout_(dropout),
        scale_(inverse_mean_square()) {
    const std::size_t least_entries =
        std::ranges::any_of(all_->blocks, &Block::is_bag) ? 1 : entries_of_a_table_row;
    // A tree of one node is the same for all.
    for (std::size_t i = 0; i == 0 || (i + 1 < folds.size() && layouts_[0].shape.first_leaf > 0);
         ++i) {
      TreeShape shape = LabelClustering<Scalar>::shape(all_->X, all_->Y, folds[i].rows, all_->rows,
                                                       all_->seed, *all_->workers);
      NodeRows rows(shape, all_->Y);
      std::vector<double> entries(shape.children.size());
      for (std::size_t node = 0; node < entries.size(); ++node) {
        for (const NodeRow& entry : rows[node]) {
          entries[node] +=
              static_cast<double>(std::max(inputs_.X->row(entry.row).size(), least_entries));
        }
      }
      layouts_.push_back({std::move(shape), std::move(rows), std::move(entries)});
    }
  }

  [[nodiscard]] Folds folds() const { return folds_; }
  [[nodiscard]] const Layout& layout(std::size_t fold) const {
    return layouts_[std::min(fold, layouts_.size() - 1)];
  }

  /// The rows of a node of a fold's tree, in random order. The held-out ones are among them.
  [[nodiscard]] std::vector<NodeRow> shuffled_rows(std::size_t fold, std::size_t node) const {
    const std::span<const NodeRow> ordered = layout(fold).rows[node];
    std::vector<NodeRow> rows(ordered.begin(), ordered.end());
    Random(all_->seed, node).shuffle(rows);
    return rows;
  }

  [[nodiscard]] NodeSolver<Scalar> solver(std::vector<NodeRow> rows, std::size_t children) const {
    return {*inputs_.X, scale_, std::move(rows), children};
  }

  /// `of_label` has each label's regulariser, and last that of the nodes above the leaves. The
  /// result is the same on any number of workers.
  [[nodiscard]] std::vector<LinearTree<Scalar>> train(std::span<const Regulariser> of_label) const {
    std::vector has_row(folds_.size(), std::vector<bool>(to_size(all_->X.rows())));
    std::vector<LinearTree<Scalar>> trees;
    for (std::size_t fold = 0; fold < folds_.size(); ++fold) {
      for (const Id row : folds_[fold].rows) {
        has_row[fold][row] = true;
      }
      trees.push_back({listed_shape(fold), {}});
    }
    // A task is one node of one tree, or of the last two. All the trees have the same nodes.
    const std::size_t nodes = layout(0).entries.size();
    const std::size_t last = std::max<std::size_t>(folds_.size(), 2) - 2;
    std::vector<double> costs;
    for (std::size_t task = 0; task < (last + 1) * nodes; ++task) {
      const Layout& tree = layout(task / nodes);
      const auto lanes = static_cast<double>(tree.shape.children[task % nodes].size() + 16);
      costs.push_back(tree.entries[task % nodes] * lanes * (task / nodes == last ? 1.6 : 1));
    }
    const double total = std::accumulate(costs.begin(), costs.end(), 1.0);
    std::atomic<std::uint64_t> spent = 0;
    const std::function<void()> report = [&] { all_->report(static_cast<double>(spent) / total); };
    auto done = all_->workers->map(costs, [&](std::size_t task) {
      report();
      const auto sets = std::span(has_row).subspan(task / nodes);
      auto trained =
          train_node(task / nodes, task % nodes, task / nodes == last ? sets : sets.first(1),
                     of_label, {.before_epoch = &report});
      spent += static_cast<std::uint64_t>(costs[task]);
      return trained;
    });
    for (std::size_t task = 0; task < done.size(); ++task) {
      for (std::size_t fold = task / nodes; NodeWeights<Scalar> & node : done[task]) {
        trees[fold++].nodes.push_back(std::move(node));
      }
    }
    return trees;
  }

 private:
  /// A table's few columns make the solver take more epochs, so its rows cost as much as this many
  /// entries of a text.
  static constexpr std::size_t entries_of_a_table_row = 192;
  /// On sparse rows of length 1, smaller weights are dropped. Heavy decay lowers the limit.
  static constexpr double smallest_weight = 0.1;
  /// With no more features than this, dropping weights would save neither room nor time.
  static constexpr Index few_features = 256;

  [[nodiscard]] Scalar inverse_mean_square() const {
    double square = 0;
    for (const Id row : all_->rows) {
      for (const double x : inputs_.X->row(row).values) {
        square += x * x;
      }
    }
    square /= static_cast<double>(all_->rows.size());
    require(square < 1e30, "the inputs are too large to train on: scale the features");
    return static_cast<Scalar>(square > 1e-30 ? 1 / square : 0);
  }

  /// A fold's shape without the labels that only its held-out rows have. A new row's new labels
  /// would not be listed either.
  [[nodiscard]] TreeShape listed_shape(std::size_t fold) const {
    const std::vector<bool> is_known = labels_of(all_->Y, folds_[fold].rows);
    TreeShape shape = layout(fold).shape;
    for (Id& label : shape.children.joined().subspan(shape.children.start(shape.first_leaf))) {
      label = is_known[label] ? label : TreeShape::no_label;
    }
    return shape;
  }

  /// The node's weights for each of some sets of rows. Each set includes the one before it.
  [[nodiscard]] std::vector<NodeWeights<Scalar>> train_node(
      std::size_t fold, std::size_t node, std::span<const std::vector<bool>> has_row,
      std::span<const Regulariser> of_label, SolverLimits limits) const {
    std::vector<NodeRow> rows;
    std::vector<std::size_t> counts;
    const std::vector<NodeRow> shuffled = shuffled_rows(fold, node);
    for (std::size_t set = 0; set < has_row.size(); ++set) {
      for (const NodeRow& entry : shuffled) {
        if (has_row[set][entry.row] && (set == 0 || !has_row[set - 1][entry.row])) {
          rows.push_back(entry);
        }
      }
      counts.push_back(rows.size());
    }
    const TreeShape& shape = layout(fold).shape;
    std::vector<Regulariser> of_child;
    for (const Id child : shape.children[node]) {
      of_child.push_back(node < shape.first_leaf ? of_label.back() : of_label[child]);
    }
    return solve(solver(std::move(rows), of_child.size()), counts, of_child,
                 Random(all_->seed, node), limits);
  }

  /// Trains on each of the `counts` of the problem's rows in turn.
  [[nodiscard]] std::vector<NodeWeights<Scalar>> solve(const NodeSolver<Scalar>& problem,
                                                       std::span<const std::size_t> counts,
                                                       std::span<const Regulariser> of_child,
                                                       Random random, SolverLimits limits) const {
    std::vector<NodeWeights<Scalar>> trained;
    typename NodeSolver<Scalar>::Solution plain;
    typename NodeSolver<Scalar>::Solution selected;
    for (const std::size_t count : counts) {
      for (const bool selects : {false, true}) {
        std::vector<double> decay(of_child.size());
        for (std::size_t child = 0; child < decay.size(); ++child) {
          decay[child] =
              of_child[child].selects_inputs == selects ? of_child[child].solver_decay() : 0;
        }
        if (std::any_of(decay.begin(), decay.end(), [](double d) { return d > 0; })) {
          problem.solve(selects ? selected : plain, count, decay,
                        {.dropout = dropout_, .selects_inputs = selects}, random, limits);
        }
      }
      // Each child has weights in one of the two, and a solution with selection is never resumed.
      if (plain.weights.size() > 0 && selected.weights.size() > 0) {
        add_scaled(Scalar{1}, plain.weights.data(), entries_of(selected.weights));
      }
      trained.push_back(keep(selected.weights.size() > 0 ? selected.weights : plain.weights,
                             problem.features(), of_child));
    }
    return trained;
  }

  [[nodiscard]] NodeWeights<Scalar> keep(const Matrix<Scalar>& solution, Ids features,
                                         std::span<const Regulariser> of_child) const {
    if (of_child.empty()) {
      return {};
    }
    Matrix<Scalar> converted;
    if (inputs_.convert) {
      inputs_.convert(converted = solution);
    }
    const Matrix<Scalar>& weights = inputs_.convert ? converted : solution;
    std::vector<Scalar> smallest(of_child.size());
    const bool drops = !inputs_.X->is_dense() && inputs_.X->cols() > few_features;
    for (std::size_t child = 0; child < smallest.size() && drops; ++child) {
      smallest[child] =
          std::sqrt(scale_) *
          static_cast<Scalar>(smallest_weight / std::max(1.0, of_child[child].weight_decay / 2));
    }
    return {weights, features, inputs_.X->cols(), smallest};
  }

  Folds folds_;
  const LabelledRows<Scalar>* all_;
  TreeInputs<Scalar> inputs_;
  double dropout_;
  Scalar scale_;
  std::vector<Layout> layouts_;
};

}  // namespace hashcrbm::detail
