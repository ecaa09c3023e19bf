#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <hashcrbm/core/id_map.hpp>
#include <hashcrbm/core/quantile.hpp>
#include <hashcrbm/label_models/boosting/binned_column.hpp>
#include <hashcrbm/label_models/label_model.hpp>
#include <numeric>
#include <vector>

namespace hashcrbm::detail {

/// Finds the columns that boosting reads, and their bins.
template <Real Scalar>
class BinningFit {
 public:
  /// `all` has every training row, and `fold` may hold some out. Both must outlive it.
  BinningFit(const LabelledRows<Scalar>& all, const LabelledRows<Scalar>& fold)
      : all_(&all),
        fold_(&fold),
        labels_(commonest_labels(all, labels_to_find_codes)),
        place_of_label_(IdMap::positions_of(labels_)),
        rows_with_(to_size(all.X.cols())),
        lowest_(rows_with_.size(), HUGE_VALF),
        highest_(rows_with_.size(), -HUGE_VALF) {
    for (const Id row : all.rows) {
      all.X.row(row).for_each_non_zero([&](Id feature, Scalar x) {
        ++rows_with_[feature];
        lowest_[feature] = std::min(lowest_[feature], static_cast<float>(x));
        highest_[feature] = std::max(highest_[feature], static_cast<float>(x));
      });
    }
  }

  [[nodiscard]] std::vector<BinnedColumn> run() const {
    const double features = static_cast<double>(all_->X.cols()) + 1;
    const double factor = std::max(1.0, std::pow(features_of_a_text / features, 2));
    return map_sources(
        static_cast<std::size_t>(factor * fewest_bag_features),
        [&](const BinnedColumn& source, const Tally& found) { return bin(source, found); });
  }

  /// The columns of categories or codes in which a held-out row hardly ever has a new value, each
  /// with all of its values.
  [[nodiscard]] std::vector<BinnedColumn> columns_without_rare_values() const {
    return map_sources(0, [&](BinnedColumn source, const Tally& found) {
      const bool has_rare =
          std::count(found.counts.begin(), found.counts.end(), 1) >= few_rare_values;
      if (has_rare || found.values.empty() ||
          (source.kind == Kind::number && !is_code(source, found))) {
        return std::vector<BinnedColumn>();
      }
      source.kind = source.kind == Kind::number ? Kind::code : source.kind;
      source.values = found.values;
      return std::vector{source};
    });
  }

 private:
  using Kind = BinnedColumn::Kind;

  static constexpr std::size_t max_sampled_rows = 1U << 15U;
  /// Enough to cut a number. Only one whose values repeat needs more, since it may be a code.
  static constexpr std::size_t rows_for_cuts = 1U << 12U;
  static constexpr std::size_t max_sampled_values = 1U << 24U;
  static constexpr std::size_t labels_to_find_codes = 256;
  /// Of the features of a text, the commonest are read, and the rest are the linear tree's. The
  /// fewer features a bag has, the more it is like a sparse table, and the more of them are read.
  static constexpr double fewest_bag_features = 64;
  static constexpr double features_of_a_text = 700;
  /// A rarer category gets no bin of its own.
  static constexpr double min_rows_in_category = 3;
  /// More values than a column has bins for are spread over up to this many columns.
  static constexpr std::size_t max_columns_of_category = 16;
  static constexpr std::ptrdiff_t few_rare_values = 30;
  /// In standard errors. See `is_code`.
  static constexpr double min_evidence_for_code = 3;

  /// The distinct values of a column, ascending, and how many rows have each.
  struct Tally {
    std::vector<float> values;
    std::vector<double> counts;
    double total = 0;
  };

  /// Joins the columns that `make(source, tally)` gives for each source.
  [[nodiscard]] std::vector<BinnedColumn> map_sources(std::size_t bag_features, auto make) const {
    const std::vector<BinnedColumn> sources = find_sources(bag_features);
    const Matrix<float> values = sample(sources);
    std::vector<std::vector<BinnedColumn>> made(sources.size());
    all_->workers->for_each(sources.size(), [&](std::size_t i) {
      const std::span<const float> all = row_span(values, static_cast<Index>(i));
      const Tally first = tally(sources[i], all.first(std::min(all.size(), rows_for_cuts)));
      const bool is_enough =
          all.size() <= rows_for_cuts || 20 * first.values.size() > 19 * rows_for_cuts;
      made[i] = make(sources[i], is_enough ? first : tally(sources[i], all));
    });
    std::vector<BinnedColumn> columns;
    for (const std::vector<BinnedColumn>& some : made) {
      columns.insert(columns.end(), some.begin(), some.end());
    }
    return columns;
  }

  /// The columns, with no bins yet.
  [[nodiscard]] std::vector<BinnedColumn> find_sources(std::size_t bag_features) const {
    const Block whole{BlockKind::numbers, 0, static_cast<Id>(all_->X.cols())};
    const Block as_bag{BlockKind::weights, 0, whole.count};
    std::vector<BinnedColumn> sources;
    std::vector<double> in_bags(rows_with_.size());
    for (const Block& block : all_->blocks.empty()
                                  ? std::span(all_->X.is_dense() ? &whole : &as_bag, 1)
                                  : all_->blocks) {
      const auto marked = std::find_if(sources.rbegin(), sources.rend(), [&](const auto& source) {
        return block.marks - source.first < source.count;
      });
      if (marked != sources.rend()) {
        marked->mark = block.first;
      } else if (block.kind == BlockKind::categories) {
        const auto sizes = std::span(highest_).subspan(block.first, block.count);
        sources.push_back({.kind = Kind::category,
                           .first = block.first,
                           .count = block.count,
                           .size = *std::max_element(sizes.begin(), sizes.end())});
      } else if (block.is_bag()) {
        std::copy_n(&rows_with_[block.first], block.count, &in_bags[block.first]);
      } else {
        for (Id i = 0; i < block.count; ++i) {
          sources.push_back({.first = block.first + i});
        }
      }
    }
    for (const Id feature : largest_positions(in_bags, bag_features)) {
      if (in_bags[feature] > 0) {
        sources.push_back({.first = feature, .factor = factor_of(feature)});
      }
    }
    return sources;
  }

  /// The last block of scaled features has the factor of each bag. Unscaled ones have none.
  [[nodiscard]] Id factor_of(Id feature) const {
    const std::span<const Block> blocks = all_->blocks;
    const auto bags_after =
        static_cast<Id>(std::count_if(blocks.begin(), blocks.end(), [&](const Block& block) {
          return block.is_bag() && block.first > feature;
        }));
    return blocks.empty() || blocks.back().kind != BlockKind::numbers ||
                   blocks.back().count <= bags_after
               ? Block::none
               : blocks.back().first + blocks.back().count - 1 - bags_after;
  }

  static Ids sample_of(Ids rows) { return rows.first(std::min(rows.size(), max_sampled_rows)); }

  /// Each column's values in some of the rows. A missing one is NaN.
  [[nodiscard]] Matrix<float> sample(std::span<const BinnedColumn> sources) const {
    const std::size_t enough = std::max(
        rows_for_cuts, is_all_text(all_->blocks) ? 0 : max_sampled_values / (sources.size() + 1));
    const Ids rows = sample_of(all_->rows.first(std::min(all_->rows.size(), enough)));
    Matrix<float> values(sources.size(), rows.size());
    for (Index i = 0; const Id row : rows) {
      const FeatureRow<Scalar> x = all_->X.row(row);
      for (Index column = 0; const BinnedColumn& source : sources) {
        values(column++, i) = source.is_missing(x) ? NAN : source.value(x);
      }
      ++i;
    }
    return values;
  }

  [[nodiscard]] Tally tally(const BinnedColumn& source, std::span<const float> sampled) const {
    std::vector<double> values(sampled.begin(), sampled.end());
    std::erase_if(values, [](double value) { return std::isnan(value); });
    if (source.kind == Kind::number && source.factor == Block::none &&
        rows_with_[source.first] > 0) {
      // The sample could miss a rare flag.
      values.insert(values.end(), {lowest_[source.first], highest_[source.first]});
    }
    // A sparse feature is mostly zeros, which need no sorting.
    const auto zeros = std::partition(values.begin(), values.end(), [](double x) { return x < 0; });
    const auto positive = std::partition(zeros, values.end(), [](double x) { return x == 0; });
    std::sort(values.begin(), zeros);
    std::sort(positive, values.end());
    Tally found{{}, {}, static_cast<double>(values.size())};
    for (const double value : values) {
      if (found.values.empty() || found.values.back() != static_cast<float>(value)) {
        found.values.push_back(static_cast<float>(value));
        found.counts.push_back(0);
      }
      ++found.counts.back();
    }
    return found;
  }

  [[nodiscard]] std::vector<BinnedColumn> bin(BinnedColumn source, const Tally& found) const {
    std::vector<BinnedColumn> columns;
    if (source.kind == Kind::number) {
      columns.emplace_back(source).values = cuts(found);
      source.kind = is_code(source, found) ? Kind::code : Kind::number;
    }
    if (source.kind != Kind::number) {
      add_categories(source, found, columns);
    }
    std::erase_if(columns, [](const auto& c) { return c.values.empty() && c.mark == Block::none; });
    return columns;
  }

  /// Between every two values if there are few. Otherwise the cuts are even on a scale that is
  /// mostly the rank and partly the value, which gives the tails and wide gaps some of their own.
  static std::vector<float> cuts(const Tally& found) {
    constexpr double share_of_value = 0.2;
    const auto& [values, counts, total] = found;
    std::vector<float> cuts;
    const bool are_few = values.size() <= BinnedColumn::max_values + 1;
    double position = 0;
    for (std::size_t i = 1; i < values.size() && cuts.size() < BinnedColumn::max_values; ++i) {
      const double gap = (double{values[i]} - double{values[i - 1]}) /
                         (double{values.back()} - double{values.front()});
      const double step =
          (1 - share_of_value) * (counts[i - 1] + counts[i]) / 2 / total + share_of_value * gap;
      const double before =
          std::exchange(position, position + step * (BinnedColumn::max_values + 1));
      if (are_few || std::floor(position) > std::floor(before)) {
        const float middle = std::midpoint(values[i - 1], values[i]);
        cuts.push_back(middle > values[i - 1] ? middle : values[i]);
      }
    }
    return cuts;
  }

  static void add_categories(const BinnedColumn& source, const Tally& found,
                             std::vector<BinnedColumn>& columns) {
    std::vector<Id> commonest = largest_first(found.counts);
    std::erase_if(commonest, [&](Id i) { return found.counts[i] < min_rows_in_category; });
    commonest.resize(
        std::min(commonest.size(), max_columns_of_category * BinnedColumn::max_values));
    for (std::size_t first = 0; first < commonest.size(); first += BinnedColumn::max_values) {
      BinnedColumn& column = columns.emplace_back(source);
      for (std::size_t i = first; i < std::min(commonest.size(), first + BinnedColumn::max_values);
           ++i) {
        column.values.push_back(found.values[commonest[i]]);
      }
      std::sort(column.values.begin(), column.values.end());
    }
  }

  /// For each of a column's values, how many of some `rows` have each label, and last how many
  /// there are.
  [[nodiscard]] Matrix<float> label_counts(const BinnedColumn& source,
                                           std::span<const float> values, Ids rows) const {
    Matrix<float> counts;
    counts.setZero(std::ssize(values), std::ssize(labels_) + 1);
    for (const Id row : sample_of(rows)) {
      const float x = source.value(all_->X.row(row));
      const auto at = std::lower_bound(values.begin(), values.end(), x);
      if (at != values.end() && *at == x) {
        const std::span<float> of_value = row_span(counts, at - values.begin());
        ++of_value.back();
        for (const Id label : all_->Y.on(row)) {
          if (const Id place = place_of_label_.find(label); place != IdMap::none) {
            ++of_value[place];
          }
        }
      }
    }
    return counts;
  }

  /// Whether a number is a name too. It is if, for some label, the values whose rate is above their
  /// two neighbours' in the training rows have it so in the held-out rows as well.
  [[nodiscard]] bool is_code(const BinnedColumn& source, const Tally& found) const {
    std::vector<float> repeated;
    for (std::size_t i = 0; i < found.values.size(); ++i) {
      if (found.counts[i] >= min_rows_in_category) {
        repeated.push_back(found.values[i]);
      }
    }
    if (static_cast<double>(repeated.size()) < min_evidence_for_code * min_evidence_for_code) {
      return false;
    }
    const Matrix<float> training = label_counts(source, repeated, fold_->rows);
    const Matrix<float> held_out = label_counts(source, repeated, fold_->held_out);
    for (Index label = 0, rows = std::ssize(labels_); label < rows; ++label) {
      double sum = 0;
      double squares = 0;
      for (Index i = 1; i + 1 < training.rows(); ++i) {
        const auto excess = [&](const Matrix<float>& counts) {
          const double around = counts(i - 1, rows) + counts(i + 1, rows);
          return (double{counts(i, label)} * around -
                  double{counts(i, rows)} * double{counts(i - 1, label) + counts(i + 1, label)}) /
                 std::sqrt((around * double{counts(i, rows)} + 1) *
                           (around + double{counts(i, rows)} + 1));
        };
        const double agreement = excess(training) * excess(held_out);
        sum += agreement;
        squares += agreement * agreement;
      }
      if (sum > min_evidence_for_code * std::sqrt(2 * squares)) {
        return true;
      }
    }
    return false;
  }

  const LabelledRows<Scalar>* all_;
  const LabelledRows<Scalar>* fold_;
  std::vector<Id> labels_;
  IdMap place_of_label_;
  // By feature, of the values that are not 0.
  std::vector<double> rows_with_;
  std::vector<float> lowest_;
  std::vector<float> highest_;
};

/// The bins of every row of `X`.
template <Real Scalar>
BinnedRows bin_rows(const Features<Scalar>& X, std::span<const BinnedColumn> columns,
                    ThreadPool& pool) {
  std::vector<BinnedRows::Column> kinds;
  for (const BinnedColumn& column : columns) {
    kinds.push_back({column.bins(), column.kind == BinnedColumn::Kind::number});
  }
  BinnedRows binned(std::move(kinds), to_size(X.rows()));
  pool.for_ranges(X.rows(), 256, [&](Index begin, Index end) {
    for (std::size_t column = 0; column < columns.size(); ++column) {
      for (Index row = begin; row < end; ++row) {
        binned[column][to_size(row)] = columns[column].bin(X.row(row));
      }
    }
  });
  return binned;
}

}  // namespace hashcrbm::detail
