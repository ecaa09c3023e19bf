#pragma once

#include <algorithm>
#include <cstddef>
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
  template <Real Scalar>
  void score(FeatureRow<Scalar> row, Shortlist<Scalar>& shortlist) const {
    std::vector<Id>& bins = shortlist.ids;
    bins.clear();
    for (const BinnedColumn& column : columns) {
      bins.push_back(column.bin(row));
    }
    for (const Group& group : groups) {
      LabelLanes sum;
      for (const HashTables& member : group.members) {
        sum += member.log_odds(bins, shortlist.bytes);
      }
      const LabelLanes scores = sum / static_cast<float>(group.members.size());
      for (std::size_t lane = 0; const Id label : group.labels) {
        shortlist.labels.push_back({label, static_cast<Scalar>(scores[lane++])});
      }
    }
  }

  [[nodiscard]] HASHCRBM_COLD bool accepts(std::size_t labels) const {
    std::vector<Id> all;
    bool valid = std::all_of(columns.begin(), columns.end(), [](const BinnedColumn& column) {
      return column.values.size() <= BinnedColumn::max_values;
    });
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
};

}  // namespace hashcrbm::detail
