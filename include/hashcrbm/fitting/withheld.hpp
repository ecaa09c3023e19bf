#pragma once

#include <algorithm>
#include <hashcrbm/crbm/supports.hpp>
#include <hashcrbm/fitting/grouping.hpp>
#include <vector>

namespace hashcrbm::detail {

/// What the open model stores of each row's own unit, and must not see when that row is held out.
class Withheld {
 public:
  /// `grouping` must outlive it.
  template <Real Scalar>
  Withheld(const Grouping& grouping, const TrainingData<Scalar>& data)
      : grouping_(&grouping),
        sets_of_unit_(stored_sets(grouping.units, data.Y, data.set_of_row)),
        sets_of_input_(stored_sets(grouping.inputs, data.Y, data.set_of_row)) {
    const std::vector<Id> in_ball = grouping.distinct_rows();
    voters_of_unit_ = Lists<Id>::grouped(grouping.units.size(), [&](auto put) {
      for (Id position = 0; position < in_ball.size(); ++position) {
        put(unit(in_ball[position]), position);
      }
    });
  }

  [[nodiscard]] Id unit(Id row) const { return grouping_->units.of_row[row]; }
  [[nodiscard]] std::size_t unit_count() const { return sets_of_unit_.size(); }

  /// The label set of every row that is stored: the training rows that have no unknown label.
  [[nodiscard]] Ids all_sets() const { return sets_of_unit_.joined(); }

  /// Those of a row's unit, ascending and with repeats.
  [[nodiscard]] Ids sets(Id row) const { return sets_of_unit_[unit(row)]; }

  /// The same for the rows that have its inputs.
  [[nodiscard]] Ids sets_of_input(Id row) const {
    return sets_of_input_[grouping_->inputs.of_row[row]];
  }

  /// The positions that its unit's rows have in the Hamming ball, ascending.
  [[nodiscard]] Ids voters(Id row) const { return voters_of_unit_[unit(row)]; }

 private:
  [[nodiscard]] Lists<Id> stored_sets(const Groups& groups, const Labels& Y, Ids set_of_row) const {
    Lists<Id> lists;
    std::vector<Id> sets;
    for (std::size_t group = 0; group < groups.size(); ++group) {
      sets.clear();
      for (const Id row : groups.rows[group]) {
        if (row < grouping_->training_rows && Y.unknown(row).empty()) {
          sets.push_back(set_of_row[row]);
        }
      }
      std::sort(sets.data(), sets.data() + sets.size());
      lists.push_back(sets);
    }
    return lists;
  }

  const Grouping* grouping_;
  Lists<Id> sets_of_unit_;
  Lists<Id> sets_of_input_;
  Lists<Id> voters_of_unit_;
};

}  // namespace hashcrbm::detail
