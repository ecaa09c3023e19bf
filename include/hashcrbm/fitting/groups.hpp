#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <hashcrbm/core/feature_view.hpp>
#include <hashcrbm/core/id_lists.hpp>
#include <hashcrbm/core/labels.hpp>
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

/// Some rows, in groups.
struct Groups {
  std::vector<Id> of_row;  ///< Groups are numbered as they first appear.
  Lists<Id> rows;          ///< Of each group.

  /// Each row alone.
  explicit Groups(std::size_t row_count) : Groups(first_ids(row_count), row_count) {}

  /// The rows that have the same inputs. Each of the last `single_rows` is alone.
  static Groups of_inputs(const FeatureView& X, std::size_t single_rows = 0) {
    std::vector<Id> keys(to_size(X.rows()), Labels::no_group);
    DistinctLists digests;
    FeatureView::Scratch scratch;
    for (std::size_t row = 0; row + single_rows < keys.size(); ++row) {
      keys[row] = digests.insert(
          std::bit_cast<std::array<Id, 2>>(digest_of(X.row(static_cast<Index>(row), scratch))));
    }
    return of_keys(keys);
  }

  /// The rows that have the same key. One of `Labels::no_group` is alone.
  static Groups of_keys(Ids keys) {
    std::vector<Id> of_row(keys.size());
    DistinctLists distinct;
    std::size_t count = 0;
    for (Id row = 0; row < keys.size(); ++row) {
      of_row[row] = distinct.insert(std::array{keys[row], keys[row] == Labels::no_group ? row : 0});
      count += of_row[row] == count ? 1U : 0U;
    }
    return {std::move(of_row), count};
  }

  [[nodiscard]] std::size_t size() const { return rows.size(); }

  /// A row to stand for each group. It is drawn at random, since the rows may be sorted by label.
  [[nodiscard]] std::vector<Id> representatives() const {
    std::vector<Id> chosen(size());
    for (std::size_t group = 0; group < chosen.size(); ++group) {
      chosen[group] = rows[group][Random(group).below(rows[group].size())];
    }
    return chosen;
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
