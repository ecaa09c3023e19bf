#pragma once

#include <algorithm>
#include <functional>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/core/id_lists.hpp>
#include <hashcrbm/core/types.hpp>
#include <vector>

namespace hashcrbm {

/// Predicted labels: `labels(row, label)` is 0 or 1.
using LabelMatrix = Matrix<int>;

/// The labels of some rows, stored as the labels that are on. Any Eigen matrix of 0 and 1
/// converts to it.
class Labels {
 public:
  /// No rows yet.
  explicit Labels(Index label_count = 0) : cols_(label_count) {
    detail::require(label_count >= 0, "the number of labels must not be negative, but is ",
                    label_count);
  }

  template <InputMatrix M>
  Labels(const M& Y) : cols_(Y.cols()) {  // NOLINT(*-explicit-*): a matrix is labels
    std::vector<Id> on;
    detail::for_each_entry(
        Y,
        [&](Index row, Index label, double value) {
          detail::require(value == 0 || value == 1, "labels must be 0 or 1, but row ", row,
                          ", label ", label, " is ", value);
          if (value == 1) {
            on.push_back(static_cast<Id>(label));
          }
        },
        [&] {
          on_.push_back(on);
          on.clear();
        });
  }

  /// Adds a row, given as the ascending numbers of the labels that are on.
  void push_back(Ids on) {
    detail::require(std::ranges::adjacent_find(on, std::greater_equal{}) == on.end() &&
                        (on.empty() || on.back() < cols_),
                    "a row's labels must be ascending and below ", cols_);
    on_.push_back(on);
  }

  [[nodiscard]] Index rows() const { return static_cast<Index>(on_.size()); }
  [[nodiscard]] Index cols() const { return cols_; }

  /// The labels that are on in a row.
  [[nodiscard]] Ids on(Index row) const { return on_[detail::to_size(row)]; }

  /// The given rows, in the given order.
  [[nodiscard]] Labels select(Ids rows) const {
    Labels selected(cols_);
    for (const Id row : rows) {
      selected.push_back(on(row));
    }
    return selected;
  }

  [[nodiscard]] LabelMatrix to_dense() const {
    LabelMatrix Y = LabelMatrix::Zero(rows(), cols());
    for (Index row = 0; row < rows(); ++row) {
      for (const Id label : on(row)) {
        Y(row, label) = 1;
      }
    }
    return Y;
  }

  bool operator==(const Labels&) const = default;

 private:
  Index cols_;
  IdLists on_;
};

/// The distinct label sets of some rows, and which one each row has.
struct NumberedSets {
  LabelSets sets;
  std::vector<Id> set_of_row;
};

/// Numbers the distinct label sets by size, then lexicographically. The numbers do not depend on
/// the order of the rows, and a loop over ascending ids meets runs of equal size, whose inner
/// loops the processor predicts.
inline NumberedSets number_sets(const Labels& Y) {
  std::vector<Id> rows = detail::first_ids(detail::to_size(Y.rows()));
  std::ranges::sort(rows, [&](Id first, Id second) {
    const Ids a = Y.on(first);
    const Ids b = Y.on(second);
    return a.size() != b.size() ? a.size() < b.size() : std::ranges::lexicographical_compare(a, b);
  });
  NumberedSets numbered{.sets = {}, .set_of_row = std::vector<Id>(rows.size())};
  LabelSets& sets = numbered.sets;
  for (const Id row : rows) {
    if (sets.size() == 0 || !std::ranges::equal(sets[sets.size() - 1], Y.on(row))) {
      sets.push_back(Y.on(row));
    }
    numbered.set_of_row[row] = static_cast<Id>(sets.size() - 1);
  }
  return numbered;
}

}  // namespace hashcrbm
