#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/kernel/nystrom_features.hpp>
#include <hashcrbm/label_model/node_solver.hpp>
#include <hashcrbm/label_model/weight_table.hpp>
#include <hashcrbm/options/setting.hpp>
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

  /// `X` must outlive it, and so must `kernel`, which may be null.
  TreeTrainer(const Features<Scalar>& X, const Labels& Y, TreeShape shape,
              const NystromFeatures<Scalar>* kernel, std::uint64_t seed)
      : features_(&X),
        kernel_(kernel),
        shape_(std::move(shape)),
        rows_(shape_, Y),
        seed_(seed),
        feature_scale_(inverse_mean_square(X)),
        kernel_scale_(kernel != nullptr ? inverse_mean_square(kernel->features()) : 0) {}

  [[nodiscard]] const TreeShape& shape() const { return shape_; }
  [[nodiscard]] std::span<const NodeRow> rows(std::size_t node) const { return rows_[node]; }

  [[nodiscard]] Settings everywhere(const Setting& setting) const {
    Settings settings;
    for (std::size_t node = 0; node < shape_.children.size(); ++node) {
      settings.push_back(std::vector<Setting>(shape_.children[node].size(), setting));
    }
    return settings;
  }

  [[nodiscard]] NodeSolver<Scalar> solver(std::size_t node, Inputs inputs) const {
    return {inputs == Inputs::kernel ? kernel_->features() : *features_, scale(inputs), rows_[node],
            shape_.children[node].size()};
  }

  /// The positions, among a node's rows, of those for which `is_chosen(row)`.
  [[nodiscard]] std::vector<Id> positions(std::size_t node, auto is_chosen) const {
    std::vector<Id> chosen = first_ids(rows_[node].size());
    std::erase_if(chosen, [&](Id i) { return !is_chosen(rows_[node][i].row); });
    return chosen;
  }

  /// Trains every node on the given rows. The result is the same on any number of threads.
  [[nodiscard]] std::vector<NodeWeights<Scalar>> train(Ids rows, const Settings& settings,
                                                       ThreadPool& pool) const {
    std::vector<bool> is_training(to_size(features_->rows()));
    for (const Id row : rows) {
      is_training[row] = true;
    }
    std::vector<NodeWeights<Scalar>> nodes(shape_.children.size());
    pool.for_each(nodes.size(), [&](std::size_t node) {
      const std::vector<Id> order = positions(node, [&](Id row) { return is_training[row]; });
      nodes[node].bias.resize(settings[node].size());
      nodes[node].on_features =
          train_children(node, Inputs::features, order, settings[node], nodes[node].bias);
      nodes[node].on_similarities =
          train_children(node, Inputs::kernel, order, settings[node], nodes[node].bias);
    });
    return nodes;
  }

 private:
  /// On sparse rows of length 1, smaller weights are dropped. Heavy decay lowers the limit.
  static constexpr double smallest_weight = 0.1;
  static constexpr double least_decay = 1e-6;

  static Scalar inverse_mean_square(const Features<Scalar>& X) {
    double square = 0;
    for (const double x : X.values()) {
      square += x * x / static_cast<double>(X.rows());
    }
    require(square < 1e30, "the inputs are too large to train on: scale the features");
    return static_cast<Scalar>(square > 1e-30 ? 1 / square : 0);
  }

  [[nodiscard]] Scalar scale(Inputs inputs) const {
    return inputs == Inputs::kernel ? kernel_scale_ : feature_scale_;
  }

  /// Trains the children that read `inputs`, and adds to their `bias`.
  WeightTable<Scalar> train_children(std::size_t node, Inputs inputs, const std::vector<Id>& order,
                                     std::span<const Setting> settings,
                                     std::span<Scalar> bias) const {
    if (std::none_of(settings.begin(), settings.end(),
                     [&](const Setting& s) { return s.inputs == inputs; })) {
      return {};
    }
    const NodeSolver<Scalar> problem = solver(node, inputs);
    Matrix<Scalar> weights;
    for (const bool selects : {false, true}) {
      std::vector<double> decay(settings.size());
      for (std::size_t child = 0; child < decay.size(); ++child) {
        const Setting& setting = settings[child];
        decay[child] = setting.inputs == inputs && setting.selects_inputs == selects
                           ? std::max(setting.weight_decay, least_decay)
                           : 0;
      }
      if (*std::max_element(decay.begin(), decay.end()) > 0) {
        Matrix<Scalar> part = problem.solve(
            order, decay, {.dropout = settings.front().dropout, .selects_inputs = selects},
            Random(seed_, node));
        if (weights.size() > 0) {
          add_scaled(Scalar{1}, weights.data(), entries_of(part));
        }
        weights = std::move(part);
      }
    }
    const Index features = std::ssize(problem.features());
    const std::span<Scalar> own_bias = row_span(weights, features);
    if (inputs == Inputs::kernel) {
      kernel_->move_to_similarities(weights, own_bias);
    } else if (!features_->is_dense()) {
      drop_small(weights, features, settings);
    }
    add_scaled(Scalar{1}, own_bias.data(), bias);
    return {weights, problem.features(), inputs == Inputs::kernel ? features : features_->cols(),
            std::ssize(settings)};
  }

  void drop_small(Matrix<Scalar>& weights, Index features,
                  std::span<const Setting> settings) const {
    std::vector<Scalar> limits;
    for (const Setting& setting : settings) {
      limits.push_back(
          std::sqrt(feature_scale_) *
          static_cast<Scalar>(smallest_weight / std::max(1.0, setting.weight_decay / 2)));
    }
    for (Index feature = 0; feature < features; ++feature) {
      const std::span<Scalar> row = row_span(weights, feature);
      for (std::size_t child = 0; child < limits.size(); ++child) {
        row[child] = std::abs(row[child]) < limits[child] ? 0 : row[child];
      }
    }
  }

  const Features<Scalar>* features_;
  const NystromFeatures<Scalar>* kernel_;
  TreeShape shape_;
  NodeRows rows_;
  std::uint64_t seed_;
  Scalar feature_scale_;
  Scalar kernel_scale_;
};

}  // namespace hashcrbm::detail
