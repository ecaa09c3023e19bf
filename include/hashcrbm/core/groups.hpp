#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <hashcrbm/core/feature_view.hpp>
#include <hashcrbm/core/id_lists.hpp>
#include <hashcrbm/core/random.hpp>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// 64 bits that stand for an input, whether it is stored densely or sparsely.
inline std::uint64_t digest_of(FeatureRow<double> x) {
  std::uint64_t digest = 0;
  x.for_each_non_zero([&](Id column, double value) {
    digest += mix(std::bit_cast<std::uint64_t>(value) + mix(std::uint64_t{column} + 1));
  });
  return digest;
}

/// Rows that must not be used to judge each other: a model that has learned one has learned all.
struct Groups {
  std::vector<Id> of_row;  ///< Groups are numbered as they first appear.
  Lists<Id> rows;          ///< Of each group.

  /// Each row alone.
  explicit Groups(std::size_t row_count) : Groups(first_ids(row_count), row_count) {}

  /// The rows that have the same inputs.
  static Groups of_inputs(const FeatureView& X) {
    std::vector<Id> of_row(to_size(X.rows()));
    DistinctLists digests;
    std::size_t count = 0;
    FeatureView::Scratch scratch;
    for (Index row = 0; Id & group : of_row) {
      group = digests.insert(std::bit_cast<std::array<Id, 2>>(digest_of(X.row(row++, scratch))));
      count += group == count ? 1 : 0;
    }
    return {std::move(of_row), count};
  }

  [[nodiscard]] std::size_t size() const { return rows.size(); }

  /// With fewer, what held-out groups say is chance, and a model cannot spare them.
  [[nodiscard]] bool are_enough_to_hold_out() const { return size() >= 30; }

  /// For where rows must be held out all the same. So few inputs are all that there are, such as
  /// those of a truth table, and new rows will have them too.
  [[nodiscard]] Groups or_single_rows() const {
    return are_enough_to_hold_out() ? *this : Groups(of_row.size());
  }

  [[nodiscard]] std::vector<Id> first_rows() const {
    std::vector<Id> firsts(size());
    for (std::size_t group = 0; group < firsts.size(); ++group) {
      firsts[group] = rows[group].front();
    }
    return firsts;
  }

 private:
  Groups(std::vector<Id> groups, std::size_t count)
      : of_row(std::move(groups)), rows(Lists<Id>::grouped(count, [this](auto put) {
          for (Id row = 0; row < of_row.size(); ++row) {
            put(of_row[row], row);
          }
        })) {}
};

}  // namespace hashcrbm::detail
