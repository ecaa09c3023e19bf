#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/id_set.hpp>
#include <hashcrbm/open/independent_labels.hpp>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// How often each label set was stored, and an inverted index from label to set.
///
/// A set is listed under its rarest label alone. It is improbable unless that label is on the
/// shortlist, and the lists of common labels stay short.
template <Real Scalar>
class StoredSets {
 public:
  /// Scratch space: the sets that were ranked, by the negative of their rank.
  using Ranks = std::vector<std::pair<Scalar, Id>>;

  StoredSets() = default;

  StoredSets(const LabelSets& sets, std::vector<Id> counts, std::span<const Scalar> log_frequencies)
      : counts_(std::move(counts)) {
    std::vector<std::pair<double, Id>> commonest_first;
    for (Id set = 0; set < sets.size(); ++set) {
      log_counts_.push_back(std::log(static_cast<Scalar>(std::max<Id>(counts_[set], 1))));
      if (counts_[set] > 0) {
        commonest_first.emplace_back(-static_cast<double>(counts_[set]), set);
      }
    }
    std::sort(commonest_first.begin(), commonest_first.end());
    const auto is_rarer = [&](Id a, Id b) { return log_frequencies[a] < log_frequencies[b]; };
    index_ = Lists<Id>::grouped(log_frequencies.size() + 1, [&](auto put) {
      for (const auto& entry : commonest_first) {
        const Ids labels = sets[entry.second];
        put(labels.empty() ? log_frequencies.size()
                           : *std::min_element(labels.begin(), labels.end(), is_rarer),
            entry.second);
      }
    });
  }

  /// Every set that has a count.
  [[nodiscard]] Ids all() const { return index_.joined(); }

  // In training, a row must not count for itself. `withheld` has the sets of the rows to leave out,
  // ascending and with repeats.

  [[nodiscard]] Id count(Id set, Ids withheld) const {
    const auto [first, last] = std::equal_range(withheld.begin(), withheld.end(), set);
    return counts_[set] - static_cast<Id>(last - first);
  }

  /// −∞ for a set that nobody else has.
  [[nodiscard]] Scalar log_count(Id set, Ids withheld) const {
    const Id rows = count(set, withheld);
    return rows == counts_[set] && rows > 0 ? log_counts_[set]
                                            : std::log(static_cast<Scalar>(rows));
  }

  /// Adds to `found` the `wanted` sets that the index ranks first.
  void add_best(const LabelSets& sets, const IndependentLabels<Scalar>& q, std::size_t wanted,
                Ids withheld, Ranks& ranks, IdSet& found) const {
    ranks.clear();
    const auto rank_list = [&](Ids list) {
      for (const Id set : list.first(std::min(list.size(), 8 * wanted))) {
        ranks.emplace_back(-rank(sets, set, q, withheld), set);
      }
    };
    if (all().size() <= 8 * wanted) {
      rank_list(all());
    } else {
      rank_list(index_[index_.size() - 1]);  // The empty set.
      for (std::size_t i = 0; i < q.labels().size() && ranks.size() < 32 * wanted; ++i) {
        rank_list(index_[q.labels()[i]]);
      }
    }
    add_first(ranks, wanted, found);
  }

  /// The same among all the sets that agree with a row's known labels.
  void add_agreeing(const LabelSets& sets, const IndependentLabels<Scalar>& q, std::size_t wanted,
                    const Labels& known, Index row, Ranks& ranks, IdSet& found) const {
    ranks.clear();
    for (const Id set : all()) {
      if (known.agrees(row, sets[set])) {
        ranks.emplace_back(-rank(sets, set, q, {}), set);
      }
    }
    add_first(ranks, wanted, found);
  }

 private:
  /// A cheap guess at a set's score. It is kinder than q to long sets, and to one unlikely label,
  /// since labels that were seen together support each other.
  [[nodiscard]] Scalar rank(const LabelSets& sets, Id set, const IndependentLabels<Scalar>& q,
                            Ids withheld) const {
    Scalar total = log_count(set, withheld);
    for (const Id label : sets[set]) {
      total += std::max(q.log_odds(label), Scalar{-6}) + 1;
    }
    return total;
  }

  static void add_first(Ranks& ranks, std::size_t wanted, IdSet& found) {
    const auto end = ranks.begin() + static_cast<std::ptrdiff_t>(std::min(wanted, ranks.size()));
    std::nth_element(ranks.begin(), end, ranks.end());
    std::for_each(ranks.begin(), end, [&](const auto& ranked) { found.insert(ranked.second); });
  }

  std::vector<Id> counts_;
  std::vector<Scalar> log_counts_;
  Lists<Id>
      index_;  // By label, and last the empty set. In each list the commonest sets come first.
};

}  // namespace hashcrbm::detail
