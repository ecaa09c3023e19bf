#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/store/retriever.hpp>
#include <hashcrbm/store/set_index.hpp>
#include <utility>
#include <vector>

namespace hashcrbm {

/// `Retrieval::shortlist` as a part: the `min_candidates` stored label sets that the log-odds of
/// their labels rank first. It reaches a given recall with far fewer candidates than a Hamming
/// ball.
///
/// The open model has log-odds of its own. For the closed one, this fits a logistic regression, and
/// ranks every stored set for every row. That suits data with up to some ten thousand sets.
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
    index_sets();
  }

  void retrieve(FeatureRow<Scalar> row, IdSet& found) const {
    const RowVector<Scalar> activations = activate(row);
    const std::span<const Scalar> log_odds = detail::row_span(activations, 0);
    detail::require(detail::all_finite(log_odds),
                    "an input is too large for the shortlist: scale the features");
    typename detail::SetIndex<Scalar>::Ranks ranks;
    const auto merit = [&](Id label) {
      return ranks_by_plain_sum_ ? log_odds[label] : index_.merit(log_odds[label]);
    };
    index_.find_best_of_all([](Ids) { return true; }, merit, length_, {}, ranks);
    found.clear();
    for (const detail::Ranked key : ranks) {
      found.insert(ids_[static_cast<Id>(key)]);
    }
  }

  [[nodiscard]] bool accepts(Index features, std::size_t sets) const {
    return weights_.rows() == features && detail::same_ids(ids_, detail::first_ids(sets));
  }

  template <Archive A>
  static void fields(auto& self, A& archive) {
    if constexpr (A::loading) {
      self.ranks_by_plain_sum_ = archive.upcoming_name() == "ShortlistRetriever";
    }
    archive.expect("retriever",
                   self.ranks_by_plain_sum_ ? "ShortlistRetriever" : "SetIndex ShortlistRetriever");
    archive(self.length_, self.ids_, self.sets_, self.priors_, self.weights_, self.bias_);
    archive.require(self.length_ > 0 && self.sets_.size() == self.ids_.size() &&
                        self.priors_.size() == self.ids_.size() &&
                        detail::all_finite<Scalar>(self.priors_) &&
                        self.weights_.cols() == self.bias_.size() &&
                        self.sets_.all_below(detail::to_size(self.bias_.size())),
                    "the shortlist is inconsistent");
    if constexpr (A::loading) {
      self.index_sets();
    }
  }

 private:
  void index_sets() {
    std::vector<Id> counts;
    std::vector<Scalar> rows_with(detail::to_size(bias_.size()));  // Only their order matters.
    for (std::size_t set = 0; set < sets_.size(); ++set) {
      counts.push_back(static_cast<Id>(std::clamp(std::exp(double{priors_[set]}) + 0.5, 1.0, 4e9)));
      for (const Id label : sets_[set]) {
        rows_with[label] += static_cast<Scalar>(counts.back());
      }
    }
    index_ = {sets_, std::move(counts), rows_with};
  }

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
  std::vector<Scalar> priors_;  // The logs of their counts.
  Matrix<Scalar> weights_;
  RowVector<Scalar> bias_;
  detail::SetIndex<Scalar> index_;
  bool ranks_by_plain_sum_ = false;  // As in a model that 0.2.0 or earlier saved.
};

}  // namespace hashcrbm
