#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/store/retriever.hpp>
#include <utility>
#include <vector>

namespace hashcrbm {

/// A learned support: the `min_candidates` stored label sets that a cheap linear model ranks first.
/// A set z that was stored n times has the rank
///
///     Σ_{l ∈ z} (log-odds of label l, by logistic regression) + log n
///
/// It reaches a given recall with far fewer candidates than a Hamming ball. But it ranks every
/// stored set for every row, so it suits data with up to some ten thousand sets.
template <Real Scalar>
class ShortlistRetriever {
 public:
  void fit(const StoredRows<Scalar>& rows, const RetrievalOptions& options) {
    detail::require(options.ball.min_candidates > 0,
                    "min_candidates is the length of the shortlist, and must be at least 1");
    *this = {};
    length_ = static_cast<Id>(options.ball.min_candidates);
    std::vector<Scalar> counts(rows.sets.size());
    for (const Id set : rows.set_of_row) {
      ++counts[set];
    }
    for (Id set = 0; set < counts.size(); ++set) {
      if (counts[set] > 0) {
        ids_.push_back(set);
        sets_.push_back(rows.sets[set]);
        priors_.push_back(std::log(counts[set]));
      }
    }
    regress(rows, Random(options.hash.seed));
  }

  void retrieve(FeatureRow<Scalar> row, IdSet& found) const {
    const RowVector<Scalar> log_odds = activate(row);
    for (const Scalar value : detail::row_span(log_odds, 0)) {
      detail::require(std::isfinite(value),
                      "an input is too large for the shortlist: scale the features");
    }
    std::vector<std::pair<Scalar, Id>> ranks(ids_.size());
    for (std::size_t i = 0; i < ids_.size(); ++i) {
      Scalar rank = priors_[i];
      for (const Id label : sets_[i]) {
        rank += log_odds(label);
      }
      ranks[i] = {-rank, ids_[i]};
    }
    const auto end = ranks.begin() + std::min<std::ptrdiff_t>(length_, std::ssize(ranks));
    std::nth_element(ranks.begin(), end, ranks.end());
    found.clear();
    std::for_each(ranks.begin(), end, [&](const auto& ranked) { found.insert(ranked.second); });
  }

  [[nodiscard]] bool accepts(Index features, std::size_t sets) const {
    return weights_.rows() == features && detail::same_ids(ids_, detail::first_ids(sets));
  }

  static void fields(auto& self, Archive auto& archive) {
    archive.expect("retriever", "ShortlistRetriever");
    archive(self.length_, self.ids_, self.sets_, self.priors_, self.weights_, self.bias_);
    archive.require(self.length_ > 0 && self.sets_.size() == self.ids_.size() &&
                        self.priors_.size() == self.ids_.size() &&
                        detail::all_finite<Scalar>(self.priors_) &&
                        self.weights_.cols() == self.bias_.size() &&
                        self.sets_.all_below(detail::to_size(self.bias_.size())),
                    "the shortlist is inconsistent");
  }

 private:
  [[nodiscard]] RowVector<Scalar> activate(FeatureRow<Scalar> row) const {
    RowVector<Scalar> log_odds = bias_;
    row.add_product(weights_, detail::row_span(log_odds, 0));
    return log_odds;
  }

  /// A few epochs of SGD, at a falling rate. Stopping so soon is the only regulariser, and keeps a
  /// training row's shortlist like that of a new row.
  void regress(const StoredRows<Scalar>& rows, Random random) {
    const Ids all = sets_.joined();
    const Index labels =
        all.empty() ? 0 : static_cast<Index>(*std::max_element(all.begin(), all.end())) + 1;
    const auto count = static_cast<Scalar>(rows.X.rows());
    bias_.setConstant(labels, Scalar{0.5});
    for (const Id set : rows.set_of_row) {
      std::ranges::for_each(rows.sets[set], [&](Id label) { ++bias_(label); });
    }
    bias_ = (bias_.array() / (count + 1 - bias_.array())).log();
    weights_.setZero(rows.X.cols(), labels);

    constexpr int epochs = 4;
    double mean_square = 0;
    for (const double value : rows.X.values()) {
      mean_square += value * value / static_cast<double>(count);
    }
    std::vector<Id> order = detail::first_ids(rows.set_of_row.size());
    const double steps = epochs * static_cast<double>(order.size());
    double steps_left = steps;
    for (int epoch = 0; epoch < epochs; ++epoch) {
      random.shuffle(order);
      for (const Id index : order) {
        const FeatureRow<Scalar> row = rows.X.row(index);
        RowVector<Scalar> step = (1 + (-activate(row).array()).min(Scalar{40}).exp()).inverse();
        std::ranges::for_each(rows.sets[rows.set_of_row[index]], [&](Id label) { --step(label); });
        step *= static_cast<Scalar>(4 * (steps_left-- / steps) / (mean_square + 1));
        bias_ -= step;
        for (std::size_t i = 0; i < row.size(); ++i) {
          weights_.row(row.columns[i]) -= row.values[i] * step;
        }
      }
    }
  }

  Id length_ = 1;
  std::vector<Id> ids_;  // Of the stored sets, which the next two describe.
  LabelSets sets_;
  std::vector<Scalar> priors_;
  Matrix<Scalar> weights_;
  RowVector<Scalar> bias_;
};

}  // namespace hashcrbm
