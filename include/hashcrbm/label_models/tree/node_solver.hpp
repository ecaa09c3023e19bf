#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/fitting/setting.hpp>
#include <hashcrbm/label_models/tree/node_inputs.hpp>
#include <limits>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// When the solver stops.
struct SolverLimits {
  /// An epoch that raises the dual objective by less than this share of it is the last.
  double tolerance = 0.01;
  int max_epochs = 40;
  const std::function<void()>* before_epoch = nullptr;  ///< If it is set, it may throw.
};

/// Trains a linear classifier for every child of a node at once, one vector lane each, by dual
/// coordinate descent (Hsieh et al. 2008). For targets y = ±1 and row weights c, a child's weights
/// minimise
///
///     Σᵢ cᵢ · max(0, 1 − yᵢ (w·xᵢ + b))² + λ/2 · (Σ_f w_f² / s_f + (b − ȳ)² / s₀)
///
/// With a dual variable βᵢ of the sign of yᵢ for each row,
///
///     w_f = s_f Σᵢ βᵢ xᵢ_f,   b = ȳ + s₀ Σᵢ βᵢ
///
/// A step solves for one row's β exactly, and reads the row once for all children.
///
/// Under a light decay each step throws the weights of the columns that all rows have, and they
/// settle long after the objective does. So where it is cheap, the result is the mean of the
/// weights over the last epoch.
///
/// The scale s_f is one number for all features, which gives the rows a mean length of 1. To select
/// features, it is made proportional to w_f² and the problem solved again, twice. That acts much as
/// an L1 penalty does (the adaptive ridge of Grandvalet 1998).
template <Real Scalar>
class NodeSolver {
 public:
  /// The weights of the node's `features()`, then the bias: a row each, with a column for each
  /// child and perhaps spare ones.
  using Weights = Matrix<Scalar>;

  struct Solution {
    Weights weights;
    Weights last;                    ///< If those are a mean: the weights that go with the duals.
    Buffer<Scalar> duals;            ///< By block of children, then by row, then by child.
    std::vector<double> objectives;  ///< By block.
    std::size_t rows = 0;            ///< How many it has trained on.
  };

  /// `X` must outlive it. `scale` is s. The rows should be in random order.
  NodeSolver(const Features<Scalar>& X, Scalar scale, std::vector<NodeRow> rows,
             std::size_t children)
      : rows_(std::move(rows)),
        inputs_(X, rows_),
        scale_(scale),
        width_((children + lanes - 1) / lanes * lanes),
        averages_(rows_.size() >= 2 * features().size()),
        squares_(rows_.size()) {
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      squares_[i] = scale * sum_of_squares(inputs_[i].values);
    }
  }

  /// The features that the node's rows have.
  [[nodiscard]] Ids features() const { return inputs_.features(); }

  [[nodiscard]] std::size_t width() const { return width_; }

  /// Trains on the first `count` rows. `decay` has each child's λ, or 0 to leave it out. Of `kind`,
  /// only the dropout and the selection matter.
  ///
  /// `solution` is empty, or from the same call with fewer rows. Unless the scales depend on the
  /// rows, the descent goes on from there, which takes half the epochs.
  void solve(Solution& solution, std::size_t count, std::span<const double> decay,
             const Setting& kind, Random random, SolverLimits limits = {}) const {
    Matrix<Scalar> scales;
    for (int round = 0; round < (kind.selects_inputs ? 3 : 1); ++round) {
      if (round > 0) {
        scales = scales_from(solution.weights, count);
      }
      if (kind.dropout > 0) {
        add_dropout(kind.dropout, decay, count, scales);
      }
      if (solution.rows == 0 || kind.selects_inputs || kind.dropout > 0) {
        solution.weights.setZero(std::ssize(features()) + 1, static_cast<Index>(width_));
        solution.duals.assign(rows_.size() * width_, 0);
        solution.objectives.assign(width_ / block_width + 1, 0);
        solution.rows = 0;
        write_mean_targets(count, decay, row_span(solution.weights, std::ssize(features())));
      }
      if (averages_ && solution.rows == 0) {
        solution.last = solution.weights;
      }
      for (std::size_t first = 0; first < width_; first += block_width) {
        Block block{.weights = (averages_ ? solution.last : solution.weights).data() + first,
                    .mean = averages_ ? solution.weights.data() + first : nullptr,
                    .scales = scales.size() > 0 ? scales.data() + first : nullptr,
                    .duals = solution.duals.data() + first * rows_.size(),
                    .objective = &solution.objectives[first / block_width],
                    .first = first,
                    .decay = decay.subspan(std::min(first, decay.size())),
                    .old_rows = solution.rows,
                    .rows = count,
                    .random = random,
                    .limits = limits};
        descend(block);
      }
      solution.rows = count;
    }
  }

  /// Writes w·x + b of every column of `weights`, for the node's row at position i.
  void margins(const Weights& weights, std::size_t i, std::span<Scalar> out) const {
    std::copy_n(row_span(weights, std::ssize(features())).data(), out.size(), out.data());
    inputs_[i].add_product(weights, out);
  }

 private:
  using Lane = Lanes<Scalar>;
  static constexpr std::size_t lanes = Lane::size;

  /// s₀. Every row moves the bias, so at a scale of 1 the descent takes twice the epochs to settle.
  static constexpr Scalar bias_scale = 0.125;

  /// With twice as many rows as features, these cost a small part of an epoch.
  static constexpr std::size_t samples_in_mean = 16;

  /// The children that fit in four registers. They are independent of the others.
  static constexpr std::size_t block_width = 4 * lanes;
  struct Block {
    Scalar* weights;
    Scalar* mean;          // Null unless it averages.
    const Scalar* scales;  // Null if all are `scale_`.
    Scalar* duals;
    double* objective;
    std::size_t first;
    std::span<const double> decay;
    std::size_t old_rows;
    std::size_t rows;
    Random random;
    SolverLimits limits;
  };

  /// With as many registers as the block has children for.
  void descend(Block& block) const {
    const std::size_t registers = (width_ - block.first) / lanes;
    registers == 1   ? descend(block, std::make_index_sequence<1>{})
    : registers == 2 ? descend(block, std::make_index_sequence<2>{})
    : registers == 3 ? descend(block, std::make_index_sequence<3>{})
                     : descend(block, std::make_index_sequence<4>{});
  }

  /// ȳ of each child that is trained, over the first `count` rows.
  void write_mean_targets(std::size_t count, std::span<const double> decay,
                          std::span<Scalar> means) const {
    std::array<double, max_children> on{};
    std::array<double, max_children> unknown{};
    double all = 0;
    for (const NodeRow& row : std::span(rows_).first(count)) {
      all += double{row.weight};
      for_each_bit(row.on, [&](std::size_t child) { on[child] += double{row.weight}; });
      for_each_bit(row.unknown, [&](std::size_t child) { unknown[child] += double{row.weight}; });
    }
    for (std::size_t child = 0; child < decay.size(); ++child) {
      const double known = all - unknown[child];
      means[child] =
          static_cast<Scalar>(decay[child] > 0 ? (2 * on[child] - known) / (known + 1) : 0);
    }
  }

  static void for_each_bit(std::uint64_t bits, auto visit) {
    for (; bits != 0; bits &= bits - 1) {
      visit(to_size(std::countr_zero(bits)));
    }
  }

  /// Σᵢ xᵢ_f² of each feature, over the first `count` rows.
  [[nodiscard]] std::vector<Scalar> energies(std::size_t count) const {
    std::vector<Scalar> energy(features().size());
    for (std::size_t i = 0; i < count; ++i) {
      inputs_[i].for_each_non_zero([&](Id feature, Scalar x) { energy[feature] += x * x; });
    }
    return energy;
  }

  /// On average, hiding a share δ of the inputs adds δ/(1 − δ) · Σᵢ xᵢ_f² w_f² to a squared loss.
  void add_dropout(double dropout, std::span<const double> decay, std::size_t count,
                   Matrix<Scalar>& scales) const {
    if (scales.size() == 0) {
      scales.setConstant(std::ssize(features()), static_cast<Index>(width_), scale_);
    }
    for (Index feature = 0; const double energy : energies(count)) {
      const std::span<Scalar> s = row_span(scales, feature++);
      for (std::size_t child = 0; child < decay.size(); ++child) {
        const double penalty =
            decay[child] > 0 ? 2 * dropout / (1 - dropout) * energy / decay[child] : 0;
        s[child] = static_cast<Scalar>(double{s[child]} / (1 + double{s[child]} * penalty));
      }
    }
  }

  /// s ∝ w² for each child, such that the rows keep their mean length.
  [[nodiscard]] Matrix<Scalar> scales_from(Weights weights, std::size_t count) const {
    const std::vector<Scalar> energy = energies(count);
    const Scalar total = scale_ * sum_of<Scalar>(energy);
    Buffer<Scalar> sums(width_, std::numeric_limits<Scalar>::epsilon());
    for (Index feature = 0; feature < std::ssize(energy); ++feature) {
      const std::span<Scalar> s = row_span(weights, feature);
      // Adding and removing a little rounds to 0 what would be denormal.
      map_lanes(s, [](Lane w) { return (w * w + Scalar{1e-9F}) - Scalar{1e-9F}; }, s.data());
      add_scaled<Scalar>(energy[to_size(feature)], s.data(), sums);
    }
    for (Index feature = 0; feature < std::ssize(energy); ++feature) {
      const std::span<Scalar> s = row_span(weights, feature);
      map_lanes(
          s, [&](Lane square, Lane sum) { return total * square / sum; }, s.data(), sums.data());
    }
    return weights;
  }

  /// Makes the weights of a block's first `children` the last of the `samples` in their mean.
  void add_to_mean(const Block& block, std::size_t children, std::size_t samples) const {
    const Scalar share = 1 / static_cast<Scalar>(samples);
    for (std::size_t at = 0; at <= features().size() * width_; at += width_) {
      map_lanes(
          std::span(block.mean + at, children),
          [&](Lane mean, Lane now) { return mean + share * (now - mean); }, block.mean + at,
          block.weights + at);
    }
  }

  template <std::size_t... K>
  void descend(Block& block, std::index_sequence<K...> registers) const {
    constexpr std::size_t count = sizeof...(K) * lanes;
    std::array<Scalar, count> ridge{};  // λ/2.
    std::array<Scalar, count> off{};    // The target of a child that is off: −1, or 0 if left out.
    std::uint64_t trained = 0;
    for (std::size_t lane = 0; lane < std::min(count, block.decay.size()); ++lane) {
      ridge[lane] = static_cast<Scalar>(block.decay[lane] / 2);
      off[lane] = ridge[lane] > 0 ? -1 : 0;
      trained |= std::uint64_t{ridge[lane] > 0} << lane;
    }
    std::vector<Id> order = first_ids(block.rows);
    for (int epoch = 0; trained != 0 && epoch < block.limits.max_epochs; ++epoch) {
      if (block.limits.before_epoch != nullptr) {
        (*block.limits.before_epoch)();
      }
      // The rows are in random order already, and the first epoch is of the new ones alone.
      const std::size_t start = epoch == 0 ? block.old_rows : 0;
      if (epoch > 0) {
        block.random.shuffle(order);
      }
      Lane sum;
      const std::size_t interval = order.size() / samples_in_mean + 1;
      std::size_t next_sample = block.mean != nullptr ? (order.size() - 1) % interval : SIZE_MAX;
      for (std::size_t k = start, samples = 0; k < order.size(); ++k) {
        const Id later = order[std::min(k + 8, order.size() - 1)];
        prefetch(&rows_[later]);
        prefetch(&squares_[later]);
        (prefetch(block.duals + later * count + K * lanes), ...);
        inputs_.prefetch(later, order[std::min(k + 3, order.size() - 1)]);
        const Id i = order[k];
        std::array<Scalar, count> targets = off;
        for_each_bit(rows_[i].on >> block.first & trained, [&](auto lane) { targets[lane] = 1; });
        for_each_bit(rows_[i].unknown >> block.first & trained,
                     [&](auto lane) { targets[lane] = 0; });
        sum += step(block, i, targets.data(), ridge.data(), block.duals + i * count, registers);
        if (k == next_sample) {
          add_to_mean(block, count, ++samples);
          next_sample += interval;
        }
      }
      const auto gain = static_cast<double>(sum.sum());
      *block.objective += gain;
      if (start == 0 && !(gain > block.limits.tolerance * *block.objective)) {
        break;
      }
    }
  }

  /// Solves for row i's dual variables, and returns about twice the gain in the objective.
  template <std::size_t... K>
  EIGEN_ALWAYS_INLINE Lane step(const Block& block, std::size_t i, const Scalar* targets,
                                const Scalar* ridge, Scalar* duals,
                                std::index_sequence<K...> /*registers*/) const {
    const auto [columns, values] = inputs_[i];
    const std::size_t width = width_;
    Scalar* const bias = block.weights + features().size() * width;

    // Two sums, so that one register's additions do not wait for each other.
    std::array margin{Lane::load(bias + K * lanes)...};
    std::array<Lane, sizeof...(K)> rest;
    std::size_t j = 0;
    for (; j + 1 < values.size(); j += 2) {
      const Scalar* const first = block.weights + columns[j] * width;
      const Scalar* const second = block.weights + columns[j + 1] * width;
      ((margin[K] += values[j] * Lane::load(first + K * lanes)), ...);
      ((rest[K] += values[j + 1] * Lane::load(second + K * lanes)), ...);
    }
    if (j < values.size()) {
      ((rest[K] += values[j] * Lane::load(block.weights + columns[j] * width + K * lanes)), ...);
    }
    std::array curvature{
        (static_cast<void>(K), Lane(block.scales ? bias_scale : bias_scale + squares_[i]))...};
    for (j = 0; block.scales != nullptr && j < values.size(); ++j) {
      const Scalar* const s = block.scales + columns[j] * width;
      ((curvature[K] += values[j] * values[j] * Lane::load(s + K * lanes)), ...);
    }

    Lane gain;
    const Scalar inverse_weight = 1 / static_cast<Scalar>(rows_[i].weight);
    const auto solve_lanes = [&](std::size_t k) {
      const Lane y = Lane::load(targets + k * lanes);
      const Lane lambda = inverse_weight * Lane::load(ridge + k * lanes);
      const Lane old = Lane::load(duals + k * lanes);
      const Lane free = old + (y - margin[k] - rest[k] - lambda * old) / (curvature[k] + lambda);
      const Lane now = y * (y * free).max(0);
      now.store(duals + k * lanes);
      gain += (now - old) * (now - old) * (curvature[k] + lambda);
      return now - old;
    };
    const std::array change{solve_lanes(K)...};
    if (gain.sum() == 0) {
      return gain;
    }

    const auto add = [](Scalar* to, Lane amount) { (Lane::load(to) + amount).store(to); };
    (add(bias + K * lanes, bias_scale * change[K]), ...);
    if (block.scales == nullptr) {
      const std::array scaled{scale_ * change[K]...};
      for (j = 0; j < values.size(); ++j) {
        Scalar* const w = block.weights + columns[j] * width;
        const Lane x = values[j];
        (add(w + K * lanes, x * scaled[K]), ...);
      }
    } else {
      for (j = 0; j < values.size(); ++j) {
        const std::size_t at = columns[j] * width;
        const Lane x = values[j];
        (add(block.weights + at + K * lanes,
             x * change[K] * Lane::load(block.scales + at + K * lanes)),
         ...);
      }
    }
    return gain;
  }

  std::vector<NodeRow> rows_;
  NodeInputs<Scalar> inputs_;
  Scalar scale_;
  std::size_t width_;  // The children, padded to whole registers.
  bool averages_;
  std::vector<Scalar> squares_;  // s‖x‖² of each row.
};

}  // namespace hashcrbm::detail
