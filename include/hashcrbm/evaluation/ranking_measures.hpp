#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <hashcrbm/evaluation/propensities.hpp>
#include <hashcrbm/evaluation/tally.hpp>
#include <hashcrbm/evaluation/truth.hpp>
#include <optional>
#include <span>
#include <vector>

namespace hashcrbm {

/// The values of k at which precision is measured.
inline constexpr std::array<std::size_t, 3> precision_ranks{1, 3, 5};

/// A measure at each of `precision_ranks`.
using AtRanks = std::array<double, precision_ranks.size()>;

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
  AtRanks precision = {};
  /// The sum of 1 / log₂(1 + rank) over the true labels among the first k, divided by the most that
  /// it could be. A row with no label on counts as 0.
  AtRanks ndcg = {};
  /// Precision in which a true label counts by the inverse of its propensity, as a share of the
  /// most that it could be over all rows. Empty without `Propensities`.
  std::optional<AtRanks> propensity_precision = std::nullopt;

  [[nodiscard]] double precision_at(std::size_t k) const {
    const auto position = detail::to_size(
        std::find(precision_ranks.begin(), precision_ranks.end(), k) - precision_ranks.begin());
    detail::require(position < precision.size(), "precision is measured at 1, 3 and 5, not at ", k);
    return precision.at(position);
  }

  bool operator==(const RankingMeasures&) const = default;
};

namespace detail {

/// The measures of one row, and the two sums of its propensity-scored precision.
struct RowRanking {
  RankingMeasures measures;
  AtRanks gain = {};
  AtRanks best_gain = {};
};

/// For each k, the sum of `values[rank − 1]` up to rank k.
inline AtRanks sums_to_ranks(std::span<const double> values) {
  AtRanks sums{};
  for (std::size_t i = 0; i < sums.size(); ++i) {
    for (const double value : values.first(std::min(values.size(), precision_ranks[i]))) {
      sums[i] += value;
    }
  }
  return sums;
}

/// Sets the measures of the first ranks, given the true label at each, if any.
inline void add_top_measures(std::span<const std::optional<Id>> top, Ids truth, std::size_t unseen,
                             const Propensities& propensities, RowRanking& row) {
  using ByRank = std::array<double, precision_ranks.back()>;
  ByRank hits{};
  ByRank found{};
  ByRank ideal{};
  ByRank gains{};
  for (std::size_t i = 0; i < top.size(); ++i) {
    const double discount = 1 / std::log2(static_cast<double>(i + 2));
    ideal[i] = i < truth.size() + unseen ? discount : 0;
    if (const std::optional<Id> label = top[i]) {
      hits[i] = 1;
      found[i] = discount;
      gains[i] = propensities.inverse.empty() ? 0 : propensities.inverse[*label];
    }
  }
  for (std::size_t i = 0; i < precision_ranks.size(); ++i) {
    row.measures.precision[i] = share_of(sums_to_ranks(hits)[i], precision_ranks[i]);
    row.measures.ndcg[i] = ideal[0] > 0 ? sums_to_ranks(found)[i] / sums_to_ranks(ideal)[i] : 0;
  }
  if (!propensities.inverse.empty()) {
    std::vector<double> best(unseen, propensities.inverse_of_unseen);
    for (const Id label : truth) {
      best.push_back(propensities.inverse[label]);
    }
    std::sort(best.data(), best.data() + best.size());
    std::reverse(best.begin(), best.end());
    row.gain = sums_to_ranks(gains);
    row.best_gain = sums_to_ranks(best);
  }
}

/// Few labels are true, so counting the labels that score at least as high as each beats a sort.
/// Those that training never saw have no score, and are never found.
template <Real Scalar>
RowRanking rank_row(const Labels& Y, Index index, std::span<const Scalar> scores,
                    const Propensities& propensities) {
  const Ids truth = Y.on(index);
  const std::size_t unseen = Y.unseen(index).size();
  const std::uint64_t off = scores.size() - truth.size();
  std::uint64_t wrong_pairs = unseen * off;
  double precisions = 0;
  std::array<std::optional<Id>, precision_ranks.back()> top{};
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
    if (rank <= top.size()) {
      top[rank - 1] = label;
    }
  }
  RowRanking row;
  const std::uint64_t pairs = (truth.size() + unseen) * off;
  row.measures.ranking_loss = pairs > 0 ? share_of(wrong_pairs, pairs) : 0;
  row.measures.average_precision =
      pairs + unseen > 0 ? share_of(precisions, truth.size() + unseen) : 1;
  add_top_measures(top, truth, unseen, propensities, row);
  return row;
}

/// The mean of rows' measures, in any order.
class RankingMean {
 public:
  void add(const RowRanking& row, double weight) {
    ranking_loss_.add(row.measures.ranking_loss, weight);
    average_precision_.add(row.measures.average_precision, weight);
    for (std::size_t i = 0; i < at_.size(); ++i) {
      at_[i].precision.add(row.measures.precision[i], weight);
      at_[i].ndcg.add(row.measures.ndcg[i], weight);
      at_[i].gain += weight * row.gain[i];
      at_[i].best_gain += weight * row.best_gain[i];
    }
  }

  [[nodiscard]] RankingMeasures measures() const {
    RankingMeasures result{.ranking_loss = ranking_loss_.value(),
                           .average_precision = average_precision_.value()};
    AtRanks gains{};
    for (std::size_t i = 0; i < at_.size(); ++i) {
      result.precision[i] = at_[i].precision.value();
      result.ndcg[i] = at_[i].ndcg.value();
      gains[i] = share_of(at_[i].gain.value(), at_[i].best_gain.value());
    }
    result.propensity_precision = std::isnan(gains[0]) ? std::nullopt : std::optional(gains);
    return result;
  }

 private:
  struct AtRank {
    Mean precision;
    Mean ndcg;
    FixedPointSum gain;
    FixedPointSum best_gain;
  };

  Mean ranking_loss_;
  Mean average_precision_;
  std::array<AtRank, precision_ranks.size()> at_;
};

}  // namespace detail

/// The measures of `scores(row, label)`, which may be any numbers, higher for a likelier label.
template <InputMatrix M>
RankingMeasures ranking_measures(const Labels& truth, const M& scores,
                                 const Propensities& propensities = {}) {
  detail::require(propensities.inverse.empty() || std::ssize(propensities.inverse) == truth.cols(),
                  "ranking_measures: there must be a propensity for each label");
  detail::RankingMean mean;
  detail::for_each_predicted_row(
      "ranking_measures", truth, scores, [&](Index row, std::span<const double> values) {
        detail::require_scores("ranking_measures", row, values);
        if (truth.unknown(row).empty()) {
          mean.add(detail::rank_row(truth, row, values, propensities), truth.weight(row));
        }
      });
  return mean.measures();
}

}  // namespace hashcrbm
