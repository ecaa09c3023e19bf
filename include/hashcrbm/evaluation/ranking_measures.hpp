#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <hashcrbm/evaluation/tally.hpp>
#include <hashcrbm/evaluation/truth.hpp>
#include <span>

namespace hashcrbm {

/// The values of k at which precision is measured.
inline constexpr std::array<std::size_t, 3> precision_ranks{1, 3, 5};

/// How well scores put each row's true labels first. Each is a mean over the rows that have no
/// unknown label, and NaN if there are none.
///
/// The first two follow scikit-learn: a tie counts against the true label, and a row with no label
/// on, or none off, is perfect.
struct RankingMeasures {
  /// The share of pairs of a true and a false label in which the false one scores at least as high.
  double ranking_loss = 0;
  /// The mean, over the true labels, of the share of true ones among those scoring at least as
  /// high.
  double average_precision = 0;
  /// True labels among the first k, divided by k, for each of `precision_ranks`. A tie goes to the
  /// lower label.
  std::array<double, precision_ranks.size()> precision = {};

  [[nodiscard]] double precision_at(std::size_t k) const {
    const auto position = detail::to_size(
        std::find(precision_ranks.begin(), precision_ranks.end(), k) - precision_ranks.begin());
    detail::require(position < precision.size(), "precision is measured at 1, 3 and 5, not at ", k);
    return precision.at(position);
  }

  bool operator==(const RankingMeasures&) const = default;
};

namespace detail {

/// The measures of one row. Few labels are true, so counting the labels that score at least as high
/// as each beats a sort. The `unseen` true labels have no score, and are never found.
template <Real Scalar>
RankingMeasures rank_row(Ids truth, std::size_t unseen, std::span<const Scalar> scores) {
  const std::uint64_t off = scores.size() - truth.size();
  std::uint64_t wrong_pairs = unseen * off;
  double precisions = 0;
  RankingMeasures row;
  for (const Id label : truth) {
    const Scalar own = scores[label];
    const auto at_least = [own](Scalar score) { return score >= own; };
    const auto all_at_least = to_size(std::ranges::count_if(scores, at_least));
    const auto true_at_least =
        to_size(std::ranges::count_if(truth, at_least, [&](Id other) { return scores[other]; }));
    wrong_pairs += all_at_least - true_at_least;
    precisions += share_of(true_at_least, all_at_least);

    const std::size_t rank =
        all_at_least - to_size(std::ranges::count(scores.subspan(label + 1), own));
    for (std::size_t i = 0; i < precision_ranks.size(); ++i) {
      row.precision[i] += rank <= precision_ranks[i] ? share_of(1, precision_ranks[i]) : 0;
    }
  }
  const std::uint64_t pairs = (truth.size() + unseen) * off;
  row.ranking_loss = pairs > 0 ? share_of(wrong_pairs, pairs) : 0;
  row.average_precision = pairs + unseen > 0 ? mean_of(precisions, truth.size() + unseen) : 1;
  return row;
}

/// The mean of rows' measures, in any order.
class RankingMean {
 public:
  void add(const RankingMeasures& row) {
    ranking_loss_ += row.ranking_loss;
    average_precision_ += row.average_precision;
    for (std::size_t i = 0; i < precision_.size(); ++i) {
      precision_[i] += row.precision[i];
    }
    ++rows_;
  }

  [[nodiscard]] RankingMeasures measures() const {
    const auto mean = [this](const FixedPointSum& sum) { return mean_of(sum.value(), rows_); };
    RankingMeasures result{.ranking_loss = mean(ranking_loss_),
                           .average_precision = mean(average_precision_)};
    std::transform(precision_.begin(), precision_.end(), result.precision.begin(), mean);
    return result;
  }

 private:
  FixedPointSum ranking_loss_;
  FixedPointSum average_precision_;
  std::array<FixedPointSum, precision_ranks.size()> precision_;
  std::uint64_t rows_ = 0;
};

}  // namespace detail

/// The measures of `scores(row, label)`, which may be any numbers, higher for a likelier label.
template <InputMatrix M>
RankingMeasures ranking_measures(const Labels& truth, const M& scores) {
  detail::RankingMean mean;
  detail::for_each_predicted_row(
      "ranking_measures", truth, scores, [&](Index row, std::span<const double> values) {
        detail::require(
            std::none_of(values.begin(), values.end(), [](double x) { return std::isnan(x); }),
            "ranking_measures: a score in row ", row, " is not a number");
        if (truth.unknown(row).empty()) {
          mean.add(detail::rank_row(truth.on(row), truth.unseen(row).size(), values));
        }
      });
  return mean.measures();
}

}  // namespace hashcrbm
