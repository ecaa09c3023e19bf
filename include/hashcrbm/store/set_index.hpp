#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/id_lists.hpp>
#include <hashcrbm/core/id_set.hpp>
#include <hashcrbm/core/lists.hpp>
#include <hashcrbm/core/select.hpp>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// `Retrieval::shortlist`: the stored label sets that the log-odds of their labels rank first. It
/// has how often each set was stored, and an inverted index from label to set.
///
/// A set is listed under its rarest label alone. It is improbable unless that label is on the
/// shortlist, and the lists of common labels stay short.
template <Real Scalar>
class SetIndex {
 public:
  /// The sets that a query found, in the lower half of each entry. Reuse it: it keeps its memory.
  using Ranks = std::vector<Ranked>;

  SetIndex() = default;

  SetIndex(const LabelSets& sets, std::vector<Id> counts, std::span<const Scalar> log_frequencies)
      : counts_(std::move(counts)) {
    log_counts_.resize(counts_.size());
    std::vector<Ranked> commonest_first;
    std::vector<Id> keys(counts_.size(), static_cast<Id>(log_frequencies.size()));
    const auto is_rarer = [&](Id a, Id b) { return log_frequencies[a] < log_frequencies[b]; };
    for (Id set = 0; set < sets.size(); ++set) {
      if (counts_[set] > 1) {
        log_counts_[set] = std::log(static_cast<Scalar>(counts_[set]));
        commonest_first.push_back(by_count(counts_[set], set));
      }
      if (const Ids labels = sets[set]; !labels.empty()) {
        keys[set] = *std::min_element(labels.begin(), labels.end(), is_rarer);
      }
    }
    keep_lowest(commonest_first, SIZE_MAX);
    for (Id set = 0; set < sets.size(); ++set) {
      if (counts_[set] == 1) {
        commonest_first.push_back(by_count(1, set));
      }
    }
    index_ = Lists<Id>::grouped(log_frequencies.size() + 1, [&](auto put) {
      for (const Ranked entry : commonest_first) {
        put(keys[static_cast<Id>(entry)], static_cast<Id>(entry));
      }
    });
    listed_labels_.reserve(sets.joined().size());
    for (const Id set : all()) {
      listed_labels_.push_back(sets[set]);
      listed_log_counts_.push_back(log_counts_[set]);
    }
  }

  /// Every set that has a count.
  [[nodiscard]] Ids all() const { return index_.joined(); }

  // In training, a row must not count for itself. `withheld` has the sets of the rows to leave out,
  // ascending and with repeats.

  [[nodiscard]] Id count(Id set, Ids withheld) const {
    if (!spans_id(withheld, set)) {
      return counts_[set];
    }
    const auto [first, last] = std::equal_range(withheld.begin(), withheld.end(), set);
    return counts_[set] - static_cast<Id>(last - first);
  }

  /// −∞ for a set that nobody else has.
  [[nodiscard]] Scalar log_count(Id set, Ids withheld) const {
    const Id rows = count(set, withheld);
    return rows == counts_[set] && rows > 0 ? log_counts_[set]
                                            : std::log(static_cast<Scalar>(rows));
  }

  /// What a label adds to the rank of a set, beside the log of the set's count: max(b, −6) + 1,
  /// with no branch. This is kinder than independence to long sets, and to one unlikely label,
  /// since labels that were seen together support each other.
  static Scalar merit(Scalar log_odds) { return (log_odds + std::abs(log_odds + 6)) / 2 - 2; }

  /// Finds about the `wanted` best sets, among the commonest of the `likeliest` labels in turn.
  void find_best(Ids likeliest, std::span<const Scalar> log_odds, std::size_t wanted, Ids withheld,
                 Ranks& ranks) const {
    const auto merit_of = [&](Id label) { return merit(log_odds[label]); };
    const std::size_t enough = 4 * wanted;
    if (all().size() <= enough) {
      find_best_of_all([](Ids) { return true; }, merit_of, wanted, withheld, ranks);
      return;
    }
    ranks.clear();
    const auto rank_list = [&](std::size_t list) {
      const std::size_t begin = index_.start(list);
      const std::size_t end = begin + std::min(index_[list].size(), wanted);
      for (std::size_t at = begin; at < end; ++at) {
        // Skip a set that qualifies only by counting the withheld rows.
        if (const Id set = all()[at];
            !spans_id(withheld, set) || end == index_.start(list + 1) ||
            by_count(count(set, withheld), set) < by_count(counts_[all()[end]], all()[end])) {
          ranks.push_back(rank(at, merit_of, withheld));
        }
      }
    };
    rank_list(index_.size() - 1);  // The empty set.
    for (std::size_t i = 0; i < likeliest.size() && ranks.size() < enough; ++i) {
      rank_list(likeliest[i]);
    }
    keep_lowest(ranks, wanted, false);
  }

  /// The same among every set whose labels are `allowed`.
  void find_best_of_all(auto allowed, auto merit_of, std::size_t wanted, Ids withheld,
                        Ranks& ranks) const {
    const bool takes_all = all().size() <= wanted;
    ranks.clear();
    for (std::size_t at = 0; at < all().size(); ++at) {
      if (allowed(listed_labels_[at])) {
        ranks.push_back(takes_all ? all()[at] : rank(at, merit_of, withheld));
      }
    }
    keep_lowest(ranks, wanted, false);
  }

 private:
  static Ranked by_count(Id count, Id set) { return Ranked{~count} << 32U | set; }

  /// A cheap guess at the score of the set `all()[at]`.
  [[nodiscard]] Ranked rank(std::size_t at, auto merit_of, Ids withheld) const {
    const Id set = all()[at];
    Scalar total = spans_id(withheld, set) ? log_count(set, withheld) : listed_log_counts_[at];
    for (const Id label : listed_labels_[at]) {
      total += merit_of(label);
    }
    return by_score(static_cast<float>(total), set);
  }

  std::vector<Id> counts_;
  std::vector<Scalar> log_counts_;
  // By label, and last the empty set. In each list the commonest sets come first.
  Lists<Id> index_;
  // Copies in the order of the index, so that a query reads memory in sequence.
  IdLists listed_labels_;
  std::vector<Scalar> listed_log_counts_;
};

}  // namespace hashcrbm::detail
