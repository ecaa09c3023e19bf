#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <hashcrbm/fitting/row_groups.hpp>
#include <vector>

namespace hashcrbm::detail {

/// The rows, cut at random into parts of whole groups. Each fold holds out one part, and trains on
/// the rows that are unrelated to it. The user's validation rows, if any, are the only part.
struct Split {
  struct Fold {
    std::vector<Id> training;  ///< In random order, as `held_out` is.
    std::vector<Id> held_out;
  };

  /// Small data holds out a fifth at a time, which leaves each model most of its rows.
  static constexpr std::size_t usual_parts = 5;

  std::vector<Fold> folds;
  std::vector<Id> all;  ///< Every training row, in random order.

  /// Up to `count` folds, out of at least as many `parts`. A group of most of the rows is never
  /// held out, since too little would be left to train on.
  Split(const RowGroups& groups, std::size_t count, std::size_t parts, std::uint64_t seed)
      : folds(groups.has_validation() ? std::min<std::size_t>(count, 1) : count),
        all(first_ids(groups.rows())) {
    constexpr Id unplaced = UINT32_MAX;
    Random(seed).shuffle(all);
    std::vector<Id> part_of_group(groups.groups().size(), unplaced);
    for (std::size_t placed = 0; const Id row : count > 0 ? Ids(all) : Ids()) {
      const Id group = groups.group(row);
      if (groups.has_validation()) {
        part_of_group[group] = row < groups.training_rows() ? unplaced : 0;
      } else if (group != groups.home(row)) {
        continue;
      } else if (part_of_group[group] == unplaced &&
                 2 * groups.groups()[group].size() <= all.size()) {
        part_of_group[group] = static_cast<Id>(placed++ % std::max(parts, count));
      }
      if (part_of_group[group] < folds.size()) {
        folds[part_of_group[group]].held_out.push_back(row);
      }
    }
    std::erase_if(all, [&](Id row) { return row >= groups.training_rows(); });
    for (Fold& fold : folds) {
      fold.training = groups.unrelated(all, fold.held_out);
    }
    std::erase_if(folds, [](const Fold& f) { return f.training.empty() || f.held_out.empty(); });
  }
};

/// Some held-out rows, without copies. Rows with the same inputs are worth one row between them,
/// since repeats are no new evidence about new inputs. But if their labels differ, each counts.
struct DistinctRows {
  std::vector<Id> rows;
  std::vector<double> weights;  ///< Those of one input add up to the mean weight of its rows.

  DistinctRows(Ids held_out, const RowGroups& groups, const Labels& Y) {
    DistinctLists distinct;
    std::vector<Id> key;
    std::vector<Id> rows_with(groups.inputs().size());
    for (const Id row : held_out) {
      key.assign({groups.input(row), static_cast<Id>(Y.on(row).size())});
      key.insert(key.end(), Y.on(row).begin(), Y.on(row).end());
      key.insert(key.end(), Y.unknown(row).begin(), Y.unknown(row).end());
      const Id at = distinct.insert(key);
      if (at == rows.size()) {
        rows.push_back(row);
        weights.push_back(0);
      }
      weights[at] += Y.weight(row);
      ++rows_with[groups.input(row)];
    }
    for (std::size_t at = 0; at < rows.size(); ++at) {
      weights[at] /= rows_with[groups.input(rows[at])];
    }
  }
};

}  // namespace hashcrbm::detail
