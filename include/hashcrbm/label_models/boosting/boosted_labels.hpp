#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <hashcrbm/core/activation.hpp>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/label_models/boosting/hash_tables.hpp>
#include <hashcrbm/label_models/label_model.hpp>
#include <vector>

namespace hashcrbm::detail {

/// What boosting has learned, and how it scores a row.
struct BoostedLabels {
  /// Labels that share their codes.
  struct Group {
    std::vector<Id> labels;
    std::vector<HashTables> members;  ///< One from each fold. Their log-odds are averaged.

    static void fields(auto& self, Archive auto& archive) { archive(self.labels, self.members); }
  };

  std::vector<BinnedColumn> columns;
  std::vector<Group> groups;

  /// Lists every label that has tables, with its log-odds.
  ///
  /// If a row has a new category, and too few training rows had a rare one to stand for it, it gets
  /// the mean probability of that column's categories.
  template <Real Scalar>
  void score(FeatureRow<Scalar> row, Shortlist<Scalar>& shortlist) const {
    constexpr std::size_t draws_for_new_category = 64;
    std::vector<Id>& bins = shortlist.ids;
    bins.clear();
    for (const BinnedColumn& column : columns) {
      bins.push_back(column.bin(row));
    }
    for (Id i = 0; i < columns.size(); ++i) {
      if (bins[i] == BinnedColumn::other && !columns[i].knows_other) {
        bins.push_back(i);  // The columns with a new category follow the bins.
      }
    }
    const Ids unknown = Ids(bins).subspan(columns.size());
    for (const Group& group : groups) {
      LabelLanes on;
      LabelLanes off;
      for (std::size_t draw = 0; !unknown.empty() && draw < draws_for_new_category; ++draw) {
        for (const Id i : unknown) {
          const std::size_t count = columns[i].values.size();
          const std::size_t place = (draw * (2 * i + 1)) % draws_for_new_category;
          bins[i] =
              static_cast<Id>(BinnedColumn::other + 1 + place * count / draws_for_new_category);
        }
        const LabelLanes odds = log_odds(group, bins).min(30).max(-30).exp();
        on += odds / (1 + odds);
        off += 1 / (1 + odds);
      }
      const LabelLanes scores = unknown.empty() ? log_odds(group, bins) : (on / off).log();
      for (std::size_t lane = 0; const Id label : group.labels) {
        shortlist.labels.push_back({label, static_cast<Scalar>(scores[lane++])});
      }
    }
  }

  [[nodiscard]] HASHCRBM_COLD bool accepts(std::size_t labels) const {
    std::vector<Id> all;
    bool valid = true;
    for (const Group& group : groups) {
      all.insert(all.end(), group.labels.begin(), group.labels.end());
      valid = valid && !group.members.empty();
      for (const HashTables& member : group.members) {
        valid = valid && member.accepts(columns.size(), group.labels.size());
      }
    }
    std::sort(all.data(), all.data() + all.size());
    return valid && ascends(all) && (all.empty() || all.back() < labels);
  }

  static void fields(auto& self, Archive auto& archive) { archive(self.columns, self.groups); }

 private:
  static LabelLanes log_odds(const Group& group, Ids bins) {
    LabelLanes sum;
    for (const HashTables& member : group.members) {
      sum += member.log_odds(bins);
    }
    return sum / static_cast<float>(group.members.size());
  }
};

}  // namespace hashcrbm::detail
