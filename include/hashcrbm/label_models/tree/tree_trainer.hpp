#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <functional>
#include <hashcrbm/core/workers.hpp>
#include <hashcrbm/fitting/setting.hpp>
#include <hashcrbm/label_models/kernel/nystrom_features.hpp>
#include <hashcrbm/label_models/tree/node_solver.hpp>
#include <hashcrbm/label_models/tree/weight_table.hpp>
#include <numeric>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// The plain trainer of a label tree: it takes a setting for each child of each node, and chooses
/// nothing. It holds what fits on different rows have in common.
template <Real Scalar>
class TreeTrainer {
 public:
  /// By node, then by child. All have the same dropout, and their descent does not matter.
  using Settings = Lists<Setting>;
  using Nodes = std::vector<NodeWeights<Scalar>>;

  /// What suits most text, whose rows are sparse and of one length.
  static constexpr double usual_decay = 2;
  /// A decay of 0 stands for this.
  static constexpr double least_decay = 1e-6;

  /// `X` must outlive it, and so must `kernel`, which may be null.
  TreeTrainer(const Features<Scalar>& X, const Labels& Y, TreeShape shape,
              const NystromFeatures<Scalar>* kernel, std::uint64_t seed)
      : features_(&X),
        kernel_(kernel),
        shape_(std::move(shape)),
        rows_(shape_, Y),
        seed_(seed),
        feature_scale_(inverse_mean_square(X)),
        kernel_scale_(kernel != nullptr ? inverse_mean_square(kernel->features()) : 0),
        entries_(shape_.children.size()) {
    // Similarities are dense, and so several times quicker to read than sparse entries.
    const std::size_t least = kernel != nullptr ? to_size(kernel->map().size()) / 4 : 1;
    for (std::size_t node = 0; node < entries_.size(); ++node) {
      for (const NodeRow& entry : rows_[node]) {
        entries_[node] += static_cast<double>(std::max(X.row(entry.row).size(), least));
      }
    }
  }

  [[nodiscard]] const TreeShape& shape() const { return shape_; }

  [[nodiscard]] Settings everywhere(const Setting& setting) const {
    Settings settings;
    for (std::size_t node = 0; node < shape_.children.size(); ++node) {
      settings.push_back(std::vector<Setting>(shape_.children[node].size(), setting));
    }
    return settings;
  }

  /// About how many entries an epoch of the node reads.
  [[nodiscard]] double entries(std::size_t node) const { return entries_[node]; }

  /// The node's rows, in random order.
  [[nodiscard]] std::vector<NodeRow> shuffled_rows(std::size_t node) const {
    std::vector<NodeRow> rows(rows_[node].begin(), rows_[node].end());
    Random(seed_, node).shuffle(rows);
    return rows;
  }

  [[nodiscard]] NodeSolver<Scalar> solver(std::size_t node, Inputs inputs,
                                          std::vector<NodeRow> rows) const {
    return {inputs == Inputs::kernel ? kernel_->features() : *features_, scale(inputs),
            std::move(rows), shape_.children[node].size()};
  }

  /// Trains a tree on each of some sets of rows. The last set must hold all of the one before it,
  /// whose solution it goes on from. The result is the same on any number of workers. All their
  /// threads call `report` now and then, with the share that is done.
  [[nodiscard]] std::vector<Nodes> train(
      std::span<const std::vector<Id>> row_sets, const Settings& settings, Workers& workers,
      const std::function<void(double)>& report = [](double) {}) const {
    std::vector has_row(row_sets.size(), std::vector<bool>(to_size(features_->rows())));
    for (std::size_t set = 0; set < row_sets.size(); ++set) {
      for (const Id row : row_sets[set]) {
        has_row[set][row] = true;
      }
    }
    // A task is one node of one tree, or of the last two.
    const std::size_t nodes = shape_.children.size();
    const std::size_t last = std::max<std::size_t>(row_sets.size(), 2) - 2;
    std::vector<double> costs;
    for (std::size_t task = 0; task < (last + 1) * nodes; ++task) {
      const auto lanes = static_cast<double>(shape_.children[task % nodes].size() + 16);
      costs.push_back(entries_[task % nodes] * lanes * (task / nodes == last ? 1.6 : 1));
    }
    const double total = std::accumulate(costs.begin(), costs.end(), 1.0);
    std::atomic<std::uint64_t> spent = 0;
    const std::function<void()> check_in = [&] { report(static_cast<double>(spent) / total); };
    std::vector<Nodes> done = workers.map(costs, [&](std::size_t task) {
      check_in();
      const auto sets = std::span(has_row).subspan(task / nodes);
      Nodes trained = train_node(task % nodes, task / nodes == last ? sets : sets.first(1),
                                 settings[task % nodes], {.before_epoch = &check_in});
      spent += static_cast<std::uint64_t>(costs[task]);
      return trained;
    });
    std::vector<Nodes> trees(row_sets.size());
    for (std::size_t task = 0; task < done.size(); ++task) {
      for (std::size_t tree = task / nodes; NodeWeights<Scalar> & node : done[task]) {
        trees[tree++].push_back(std::move(node));
      }
    }
    return trees;
  }

 private:
  /// On sparse rows of length 1, smaller weights are dropped. Heavy decay lowers the limit.
  static constexpr double smallest_weight = 0.1;

  static Scalar inverse_mean_square(const Features<Scalar>& X) {
    double square = 0;
    for (const double x : X.values()) {
      square += x * x;
    }
    square /= static_cast<double>(X.rows());
    require(square < 1e30, "the inputs are too large to train on: scale the features");
    return static_cast<Scalar>(square > 1e-30 ? 1 / square : 0);
  }

  [[nodiscard]] Scalar scale(Inputs inputs) const {
    return inputs == Inputs::kernel ? kernel_scale_ : feature_scale_;
  }

  /// The node's weights for each of some sets of rows, of which each holds the one before.
  [[nodiscard]] Nodes train_node(std::size_t node, std::span<const std::vector<bool>> has_row,
                                 std::span<const Setting> settings, SolverLimits limits) const {
    std::vector<NodeRow> rows;
    std::vector<std::size_t> counts;
    const std::vector<NodeRow> shuffled = shuffled_rows(node);
    for (std::size_t set = 0; set < has_row.size(); ++set) {
      for (const NodeRow& entry : shuffled) {
        if (has_row[set][entry.row] && (set == 0 || !has_row[set - 1][entry.row])) {
          rows.push_back(entry);
        }
      }
      counts.push_back(rows.size());
    }
    Nodes trained(counts.size(), {.bias = std::vector<Scalar>(settings.size())});
    for (const Inputs inputs : {Inputs::features, Inputs::kernel}) {
      if (std::any_of(settings.begin(), settings.end(),
                      [&](const Setting& s) { return s.inputs == inputs; })) {
        train_children(node, solver(node, inputs, rows), inputs, counts, settings, limits, trained);
      }
    }
    return trained;
  }

  /// Trains the children that read `inputs`, on each of the `counts` of rows.
  void train_children(std::size_t node, const NodeSolver<Scalar>& problem, Inputs inputs,
                      std::span<const std::size_t> counts, std::span<const Setting> settings,
                      SolverLimits limits, Nodes& trained) const {
    std::array<typename NodeSolver<Scalar>::Solution, 2> solutions;  // Plain, and with selection.
    auto& [plain, selected] = solutions;
    for (std::size_t stage = 0; stage < counts.size(); ++stage) {
      for (const bool selects : {false, true}) {
        std::vector<double> decay(settings.size());
        for (std::size_t child = 0; child < decay.size(); ++child) {
          const Setting& setting = settings[child];
          decay[child] = setting.inputs == inputs && setting.selects_inputs == selects
                             ? std::max(setting.weight_decay, least_decay)
                             : 0;
        }
        if (*std::max_element(decay.begin(), decay.end()) > 0) {
          problem.solve(selects ? selected : plain, counts[stage], decay,
                        {.dropout = settings.front().dropout, .selects_inputs = selects},
                        Random(seed_, node), limits);
        }
      }
      // Each child has weights in one of the two, and a solution with selection is never resumed.
      if (plain.weights.size() > 0 && selected.weights.size() > 0) {
        add_scaled(Scalar{1}, plain.weights.data(), entries_of(selected.weights));
      }
      keep(selected.weights.size() > 0 ? selected.weights : plain.weights, problem.features(),
           inputs, settings, trained[stage]);
    }
  }

  void keep(const Matrix<Scalar>& weights, Ids features, Inputs inputs,
            std::span<const Setting> settings, NodeWeights<Scalar>& node) const {
    const Index bias = std::ssize(features);
    std::vector<Scalar> smallest(settings.size());
    add_scaled<Scalar>(1, row_span(weights, bias).data(), node.bias);
    if (inputs == Inputs::kernel) {
      Matrix<Scalar> moved = weights;
      const std::span<Scalar> shift = row_span(moved, bias);
      std::fill(shift.begin(), shift.end(), Scalar{0});
      kernel_->move_to_similarities(moved, shift);
      add_scaled<Scalar>(1, shift.data(), node.bias);
      node.on_similarities = {moved, features, bias, smallest};
      return;
    }
    for (std::size_t child = 0; child < settings.size() && !features_->is_dense(); ++child) {
      smallest[child] =
          std::sqrt(feature_scale_) *
          static_cast<Scalar>(smallest_weight / std::max(1.0, settings[child].weight_decay / 2));
    }
    node.on_features = {weights, features, features_->cols(), smallest};
  }

  const Features<Scalar>* features_;
  const NystromFeatures<Scalar>* kernel_;
  TreeShape shape_;
  NodeRows rows_;
  std::uint64_t seed_;
  Scalar feature_scale_;
  Scalar kernel_scale_;
  std::vector<double> entries_;  // By node.
};

}  // namespace hashcrbm::detail
