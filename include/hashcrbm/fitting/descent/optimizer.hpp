#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/thread_pool.hpp>
#include <hashcrbm/fitting/descent/parameter_block.hpp>
#include <hashcrbm/fitting/setting.hpp>
#include <vector>

namespace hashcrbm::detail {

/// Moves a list of parameter blocks against their gradients. It knows nothing else of the model.
///
/// `Descent::adaptive` divides each step by the root of the gradient's running mean square, as
/// RMSProp does, with two differences.
///
/// - In a block that is touched by rows, a whole column shares one mean square. Rare rows then take
///   small steps, which generalises better, and a step costs only the rows that its batch has.
/// - The result is a running average of the weights, which removes the noise of the last steps.
template <Real Scalar>
class Optimizer {
 public:
  /// The same blocks in the same order, at every call.
  using Blocks = std::span<const ParameterBlock<Scalar>>;

  Optimizer(const Setting& setting, std::size_t training_rows)
      : setting_(setting),
        decay_(static_cast<Scalar>(setting.weight_decay / static_cast<double>(training_rows))) {}

  /// Lets the learning rate fall in a line to 0 over this many steps.
  void anneal_over(Index steps) { fall_per_step_ = 1 / static_cast<double>(steps + 1); }

  void step(Blocks blocks, ThreadPool& pool) {
    ++steps_;
    states_.resize(blocks.size());
    std::size_t weights_by_rows = 0;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (const auto& block = blocks[i]; block.rows) {
        step_rows(block, states_[i], pool);
        touched_ += block.rows->size() * block.width;
        weights_by_rows += block.values.size();
      } else {
        step_whole(block, states_[i], pool);
      }
    }
    if (touched_ >= work_per_settling * weights_by_rows) {
      settle(blocks, pool);
    }
  }

  /// Catches up with the averages, and with the decay of the blocks that are touched by rows. Both
  /// visit every weight, so `step` puts them off until the steps since have cost several times as
  /// much.
  void settle(Blocks blocks, ThreadPool& pool) {
    const auto steps = static_cast<Scalar>(steps_ - settled_steps_);
    if (steps == 0) {
      return;
    }
    // The average remembers about the last sixth of all steps.
    const Scalar settled = static_cast<Scalar>(settled_steps_) / static_cast<Scalar>(steps_);
    const Scalar share = is_adaptive() ? 1 - std::pow(settled, Scalar{6}) : 1;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      const ParameterBlock<Scalar>& block = blocks[i];
      Buffer<Scalar> decay_factors(block.width, 1);
      for (std::size_t j = 0; block.rows && block.decays && j < block.width; ++j) {
        decay_factors[j] =
            std::exp(std::max(-steps * decay_ * states_[i].column_rates[j], -max_log_decay));
      }
      for_rows(block.height(), pool, [&](std::size_t row) {
        auto weights = row_of(block.values, row, block.width);
        auto average = row_of(block.average, row, block.width);
        weights = (weights * as_array(decay_factors) + tiny) - tiny;
        average += share * (weights - average);
      });
    }
    settled_steps_ = steps_;
    touched_ = 0;
  }

 private:
  struct State {
    Buffer<Scalar> mean_squares;  // Of each weight's gradient, or of each column's.
    Buffer<Scalar> column_rates;  // Of the last step, in a block that is touched by rows.
  };

  static constexpr Index rows_per_task = 256;
  /// `settle` waits until the steps have touched this many times as many weights as it visits.
  static constexpr std::size_t work_per_settling = 4;
  static constexpr Index remembered_steps = 1000;
  /// Beyond it a weight is as good as 0, and the factor would become denormal.
  static constexpr Scalar max_log_decay = 10;
  /// Adding and removing it rounds to 0 a weight that would decay into the denormals. It also keeps
  /// a mean square above 0.
  static constexpr auto tiny = static_cast<Scalar>(1e-14);

  template <class Element>
  static auto row_of(std::span<Element> matrix, std::size_t row, std::size_t width) {
    return as_array(matrix.subspan(row * width, width));
  }

  static void for_rows(std::size_t count, ThreadPool& pool, auto visit) {
    pool.for_ranges(static_cast<Index>(count), rows_per_task, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        visit(to_size(row));
      }
    });
  }

  [[nodiscard]] bool is_adaptive() const { return setting_.descent == Descent::adaptive; }

  [[nodiscard]] Scalar rate(const ParameterBlock<Scalar>& block) const {
    return static_cast<Scalar>(block.rate * setting_.learning_rate *
                               std::max(0.0, 1 - fall_per_step_ * static_cast<double>(steps_)));
  }

  /// How far a running mean square moves: it is the plain mean at first, later that of recent
  /// steps.
  [[nodiscard]] Scalar update_share() const {
    return 1 / static_cast<Scalar>(std::min(steps_, remembered_steps));
  }

  void step_whole(const ParameterBlock<Scalar>& block, State& state, ThreadPool& pool) const {
    state.mean_squares.resize(is_adaptive() ? block.values.size() : 0);
    const Scalar decay = block.decays ? decay_ : 0;
    pool.for_ranges(std::ssize(block.values), 8192, [&](Index begin, Index end) {
      const auto part = [&](auto all) {
        return as_array(all.subspan(to_size(begin), to_size(end - begin)));
      };
      auto weights = part(block.values);
      const auto slope = part(block.gradient) + decay * weights;
      if (is_adaptive()) {
        auto squares = part(std::span(state.mean_squares));
        squares += (slope.square() + tiny - squares) * update_share();
        weights = (weights - rate(block) * slope * squares.rsqrt() + tiny) - tiny;
      } else {
        weights -= rate(block) * slope;
      }
    });
  }

  void step_rows(const ParameterBlock<Scalar>& block, State& state, ThreadPool& pool) const {
    state.column_rates.assign(block.width, rate(block));
    if (is_adaptive()) {
      adapt_column_rates(block, state, pool);
    }
    for_rows(block.rows->size(), pool, [&](std::size_t i) {
      row_of(block.values, (*block.rows)[i], block.width) -=
          as_array(state.column_rates) * row_of(block.gradient, i, block.width);
    });
  }

  void adapt_column_rates(const ParameterBlock<Scalar>& block, State& state,
                          ThreadPool& pool) const {
    const std::size_t tasks = block.rows->size() / rows_per_task + 1;
    Buffer<Scalar> sums(tasks * block.width);  // A row for each task.
    for_rows(block.rows->size(), pool, [&](std::size_t i) {
      row_of(std::span(sums), i / rows_per_task, block.width) +=
          row_of(block.gradient, i, block.width).square();
    });
    state.mean_squares.resize(block.width);
    const auto height = static_cast<Scalar>(std::max<std::size_t>(block.height(), 1));
    for (std::size_t j = 0; j < block.width; ++j) {
      Scalar sum = 0;
      for (std::size_t task = 0; task < tasks; ++task) {
        sum += sums[task * block.width + j];
      }
      state.mean_squares[j] += (sum / height + tiny - state.mean_squares[j]) * update_share();
      state.column_rates[j] /= std::sqrt(state.mean_squares[j]);
    }
  }

  Setting setting_;
  Scalar decay_;
  double fall_per_step_ = 0;
  std::vector<State> states_;
  Index steps_ = 0;
  Index settled_steps_ = 0;
  std::size_t touched_ = 0;  // Weights in rows that were stepped since the last `settle`.
};

}  // namespace hashcrbm::detail
