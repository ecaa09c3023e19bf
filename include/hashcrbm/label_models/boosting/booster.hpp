#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <hashcrbm/label_models/boosting/rank_bins.hpp>
#include <hashcrbm/label_models/boosting/row_sampler.hpp>
#include <numeric>
#include <vector>

namespace hashcrbm::detail {

/// Gradient boosting of the log loss, for one group of labels. Each round adds a hash table: it
/// chooses the questions on a sample of the rows and columns, and then the steps on all the rows.
class Booster {
 public:
  /// `rows` must outlive it, and have a column. `rate` is the share of a Newton step that is taken.
  Booster(BoostedRows& rows, float rate, Random random)
      : rows_(&rows),
        rate_(rate),
        bits_(bits_for(rows.training_rows())),
        gains_(rows.bins().columns().size()),
        random_(random) {}

  HashTable add_table(ThreadPool& pool) {
    sample_.draw(*rows_, random_);
    const Shrinkage shrinkage = Shrinkage::for_noise(sample_.noise);
    const std::vector<RankedColumn> columns = draw_columns(shrinkage);
    HashTable table;
    for (const auto& [question, gain] :
         search_.run(rows_->bins(), sample_.searched, columns, bits_, shrinkage)) {
      table.questions.push_back(question);
      gains_[question.column] += double{gain};
    }
    table.steps = newton_steps(rows_->hash(table.questions, pool), shrinkage);
    for (LabelLanes& step : table.steps) {
      // A Newton step can overshoot where a label is rare.
      step = (rate_ * step).max(-HashTables::max_step).min(HashTables::max_step);
    }
    rows_->take_steps(table.steps, pool);
    return table;
  }

 private:
  static constexpr std::size_t ranks_in_column = 24;
  /// A round draws half of the columns, or on average this many if half is fewer, or more.
  static constexpr double fewest_columns = 4;
  static constexpr double most_columns = 24;
  /// A column's chance rises by this many times its share of the gain so far.
  static constexpr double favour = 8;

  /// Six for a thousand rows, and ten for sixty thousand.
  static std::size_t bits_for(std::size_t rows) {
    const double bits = 0.7 * std::log2(static_cast<double>(rows) + 1) - 1;
    return static_cast<std::size_t>(std::clamp(bits, 2.0, double{HashTables::max_bits}));
  }

  std::vector<RankedColumn> draw_columns(Shrinkage shrinkage) {
    const auto kinds = rows_->bins().columns();
    const auto count = static_cast<double>(kinds.size());
    const double total = std::accumulate(gains_.begin(), gains_.end(), 1e-9);
    std::vector<RankedColumn> columns;
    for (Id column = 0; column < kinds.size(); ++column) {
      const double chance = std::min(std::max(0.5, fewest_columns / count),
                                     most_columns / count + favour * gains_[column] / total);
      if (random_.uniform() < chance || (columns.empty() && column + 1 == kinds.size())) {
        columns.push_back(kinds[column].is_ordered
                              ? rank_numbers(column, kinds[column].bins, ranks_in_column, random_)
                              : rank_categories(column, rows_->bins(), sample_.ordering,
                                                ranks_in_column, shrinkage, random_));
      }
    }
    return columns;
  }

  BoostedRows* rows_;
  float rate_;
  std::size_t bits_;
  std::vector<double> gains_;  // By column.
  Random random_;
  RowSampler sample_;
  CodeSearch search_;
};

}  // namespace hashcrbm::detail
