#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/label_model/node_rows.hpp>
#include <hashcrbm/options/setting.hpp>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// When the solver stops.
struct SolverLimits {
  /// An epoch that raises the dual objective by less than this share of it is the last.
  double tolerance = 0.004;
  int max_epochs = 40;
};

/// Trains a linear classifier for every child of a node at once, one vector lane each, by dual
/// coordinate descent (Hsieh et al. 2008). For targets y = ±1 and row weights c, a child's weights
/// minimise
///
///     Σᵢ cᵢ · max(0, 1 − yᵢ (w·xᵢ + b))² + λ/2 · (Σ_f w_f² / s_f + b²)
///
/// With a dual variable βᵢ of the sign of yᵢ for each row, w_f = s_f Σᵢ βᵢ xᵢ_f and b = Σᵢ βᵢ. A
/// step solves for one row's β exactly. The row is read once for all children, which is the saving.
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

  /// `X` and `rows` must outlive it. `scale` is s.
  NodeSolver(const Features<Scalar>& X, Scalar scale, std::span<const NodeRow> rows,
             std::size_t children)
      : source_(&X),
        rows_(rows),
        scale_(scale),
        width_((children + lanes - 1) / lanes * lanes),
        squares_(rows.size()) {
    if (X.is_dense()) {
      features_ = first_ids(to_size(X.cols()));
    } else {
      gather_sparse_rows();
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (const Scalar x : row(i).values) {
        squares_[i] += scale * x * x;
      }
    }
  }

  /// The features that the node's rows have, ascending.
  [[nodiscard]] Ids features() const { return features_; }

  [[nodiscard]] std::size_t width() const { return width_; }

  /// `order` has the positions, among the node's rows, of those to train on. `decay` has each
  /// child's λ, or 0 to leave it out. Of `kind`, only the dropout and the selection matter.
  [[nodiscard]] Weights solve(const std::vector<Id>& order, std::span<const double> decay,
                              const Setting& kind, Random random, SolverLimits limits = {}) const {
    Weights weights;
    Matrix<Scalar> scales;
    for (int round = 0; round < (kind.selects_inputs ? 3 : 1); ++round) {
      if (round > 0) {
        scales = scales_from(weights, order);
      }
      if (kind.dropout > 0) {
        add_dropout(kind.dropout, decay, order, scales);
      }
      weights.setZero(std::ssize(features_) + 1, static_cast<Index>(width_));
      for (std::size_t first = 0; first < width_; first += 4 * lanes) {
        Block block{weights.data() + first,
                    scales.size() > 0 ? scales.data() + first : nullptr,
                    first,
                    decay.subspan(std::min(first, decay.size())),
                    order,
                    random,
                    limits};
        const std::size_t registers = (width_ - first) / lanes;
        registers == 1   ? descend(block, std::make_index_sequence<1>{})
        : registers == 2 ? descend(block, std::make_index_sequence<2>{})
        : registers == 3 ? descend(block, std::make_index_sequence<3>{})
                         : descend(block, std::make_index_sequence<4>{});
      }
    }
    return weights;
  }

  /// Writes w·x + b of every column of `weights`, for the node's row at position i.
  void margins(const Weights& weights, std::size_t i, std::span<Scalar> out) const {
    std::copy_n(row_span(weights, std::ssize(features_)).data(), out.size(), out.data());
    row(i).add_product(weights, out);
  }

 private:
  using Lane = Lanes<Scalar>;
  static constexpr std::size_t lanes = Lane::size;

  /// The children that fit in four registers. They are independent of the others.
  struct Block {
    Scalar* weights;
    const Scalar* scales;  // Null if all are `scale_`.
    std::size_t first;
    std::span<const double> decay;
    std::vector<Id> order;
    Random random;
    SolverLimits limits;
  };

  /// Numbers the features anew, so that the weights take room only for those that occur.
  void gather_sparse_rows() {
    IdSet occurring;
    for (const NodeRow& entry : rows_) {
      occurring.insert(source_->row(entry.row).columns);
    }
    const Ids sorted = occurring.sorted();
    features_.assign(sorted.begin(), sorted.end());
    const auto position =
        std::make_unique_for_overwrite<Id[]>(to_size(source_->cols()));  // NOLINT(*-c-arrays)
    for (Id i = 0; i < features_.size(); ++i) {
      position[features_[i]] = i;
    }
    std::vector<Id> columns;
    for (const NodeRow& entry : rows_) {
      const FeatureRow<Scalar> x = source_->row(entry.row);
      columns.resize(x.size());
      std::transform(x.columns.begin(), x.columns.end(), columns.begin(),
                     [&](Id f) { return position[f]; });
      gathered_.push_back({columns, x.values});
    }
  }

  [[nodiscard]] FeatureRow<Scalar> row(std::size_t i) const {
    return source_->is_dense() ? source_->row(rows_[i].row) : gathered_.row(static_cast<Index>(i));
  }

  /// Σᵢ xᵢ_f² of each feature.
  [[nodiscard]] std::vector<Scalar> energies(const std::vector<Id>& order) const {
    std::vector<Scalar> energy(features_.size());
    for (const Id i : order) {
      row(i).for_each_non_zero([&](Id feature, Scalar x) { energy[feature] += x * x; });
    }
    return energy;
  }

  /// On average, hiding a share δ of the inputs adds δ/(1 − δ) · Σᵢ xᵢ_f² w_f² to a squared loss.
  void add_dropout(double dropout, std::span<const double> decay, const std::vector<Id>& order,
                   Matrix<Scalar>& scales) const {
    if (scales.size() == 0) {
      scales.setConstant(std::ssize(features_), static_cast<Index>(width_), scale_);
    }
    for (Index feature = 0; const double energy : energies(order)) {
      const std::span<Scalar> s = row_span(scales, feature++);
      for (std::size_t child = 0; child < decay.size(); ++child) {
        const double penalty =
            decay[child] > 0 ? 2 * dropout / (1 - dropout) * energy / decay[child] : 0;
        s[child] = static_cast<Scalar>(double{s[child]} / (1 + double{s[child]} * penalty));
      }
    }
  }

  /// s ∝ w² for each child, such that the rows keep their mean length.
  [[nodiscard]] Matrix<Scalar> scales_from(Weights weights, const std::vector<Id>& order) const {
    const std::vector<Scalar> energy = energies(order);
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
    Buffer<Scalar> duals(rows_.size() * count);
    double objective = 0;
    for (int epoch = 0; trained != 0 && epoch < block.limits.max_epochs; ++epoch) {
      block.random.shuffle(block.order);
      Lane gain;
      for (const Id i : block.order) {
        std::array<Scalar, count> targets = off;
        for (std::uint64_t on = rows_[i].on >> block.first & trained; on != 0; on &= on - 1) {
          targets[to_size(std::countr_zero(on))] = 1;
        }
        for (std::uint64_t out = rows_[i].unknown >> block.first & trained; out != 0;
             out &= out - 1) {
          targets[to_size(std::countr_zero(out))] = 0;
        }
        gain += step(block, i, targets.data(), ridge.data(), &duals[i * count], registers);
      }
      objective += static_cast<double>(gain.sum());
      if (!(static_cast<double>(gain.sum()) > block.limits.tolerance * objective)) {
        break;
      }
    }
  }

  /// Solves for row i's dual variables, and returns about twice the gain in the objective.
  template <std::size_t... K>
  EIGEN_ALWAYS_INLINE Lane step(const Block& block, Id i, const Scalar* targets,
                                const Scalar* ridge, Scalar* duals,
                                std::index_sequence<K...> /*registers*/) const {
    const auto [columns, values] = row(i);
    const std::size_t width = width_;
    Scalar* const bias = block.weights + features_.size() * width;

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
    std::array curvature{(static_cast<void>(K), Lane(block.scales ? 1 : 1 + squares_[i]))...};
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
    (add(bias + K * lanes, change[K]), ...);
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

  const Features<Scalar>* source_;
  std::span<const NodeRow> rows_;
  Scalar scale_;
  std::size_t width_;  // The children, padded to whole registers.
  std::vector<Id> features_;
  Features<Scalar> gathered_;    // The rows under the new numbers, if they are sparse.
  std::vector<Scalar> squares_;  // s‖x‖² of each row.
};

}  // namespace hashcrbm::detail
