#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <hashcrbm/core/feature_view.hpp>
#include <hashcrbm/core/id_lists.hpp>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/core/random.hpp>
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

/// Which rows are held out with which. Two rows are related if they share one of the user's groups
/// or have the same inputs, and no model is scored on a row that is related to one it trained on.
///
/// Copies can chain every group to every other, so related rows cannot always be held out together.
/// Groups are held out, and the copies that they have elsewhere are left out of training.
class RowGroups {
 public:
  /// With fewer distinct inputs, held-out scores are noise, and training needs every row.
  static constexpr std::size_t fewest_inputs = 30;

  /// No two rows are related.
  explicit RowGroups(std::size_t rows)
      : inputs_(std::vector(rows, Labels::no_group)), groups_(inputs_), training_rows_(rows) {}

  /// `given` is empty, or has each row's group as in `Labels::set_groups`. The last
  /// `validation_rows` are the user's own held-out rows, and are related to no others.
  RowGroups(const FeatureView& X, Ids given, std::size_t validation_rows = 0)
      : inputs_(input_keys(X, to_size(X.rows()) - validation_rows)),
        groups_(given.empty() ? inputs_ : Partition(group_keys(given, inputs_))),
        has_given_groups_(!given.empty()),
        training_rows_(to_size(X.rows()) - validation_rows) {}

  [[nodiscard]] std::size_t rows() const { return inputs_.of_row.size(); }
  [[nodiscard]] std::size_t training_rows() const { return training_rows_; }
  [[nodiscard]] bool has_validation() const { return training_rows_ < rows(); }
  [[nodiscard]] bool has_given_groups() const { return has_given_groups_; }

  /// The rows of each distinct input, and which of those a row has.
  [[nodiscard]] const Lists<Id>& inputs() const { return inputs_.rows; }
  [[nodiscard]] Id input(Id row) const { return inputs_.of_row[row]; }

  /// The same for groups. The rows that the user put in none are grouped by their inputs.
  [[nodiscard]] const Lists<Id>& groups() const { return groups_.rows; }
  [[nodiscard]] Id group(Id row) const { return groups_.of_row[row]; }

  /// An input that several groups have is held out with only one of them, its home: the group of
  /// its representative.
  [[nodiscard]] Id home(Id row) const {
    return has_given_groups_ ? group(representative(inputs(), input(row))) : group(row);
  }

  /// A row to stand for one of some lists. It is drawn at random, since the rows may be sorted by
  /// label.
  static Id representative(const Lists<Id>& lists, std::size_t list) {
    return lists[list][Random(list).below(lists[list].size())];
  }

  /// A training row for each distinct input.
  [[nodiscard]] std::vector<Id> distinct_rows() const {
    std::vector<Id> rows(inputs().size() - (this->rows() - training_rows_));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows[i] = representative(inputs(), i);
    }
    return rows;
  }

  [[nodiscard]] bool can_hold_out() const {
    return has_validation() || (inputs().size() >= fewest_inputs && groups().size() > 1);
  }

  /// With too few distinct inputs to hold any out, lets only the user's groups relate rows. New
  /// rows will repeat so few inputs anyway, as they do those of a truth table.
  void ignore_inputs_if_few() {
    if (!has_validation() && inputs().size() < fewest_inputs) {
      inputs_ = Partition(std::vector(rows(), Labels::no_group));
      groups_ = has_given_groups_ ? groups_ : inputs_;
    }
  }

  /// Those of `rows` that are related to none of `held_out`, in their order.
  [[nodiscard]] std::vector<Id> unrelated(std::vector<Id> rows, Ids held_out) const {
    std::vector<bool> has_input(inputs().size());
    std::vector<bool> has_group(groups().size());
    for (const Id row : held_out) {
      has_input[input(row)] = true;
      has_group[group(row)] = true;
    }
    std::erase_if(rows, [&](Id row) { return has_input[input(row)] || has_group[group(row)]; });
    return rows;
  }

 private:
  struct Partition {
    std::vector<Id> of_row;  // Parts are numbered as they first appear.
    Lists<Id> rows;

    /// Joins the rows that have the same key. A row whose key is `Labels::no_group` is alone.
    template <class Key>
    explicit Partition(const std::vector<Key>& keys) : of_row(keys.size()) {
      DistinctLists distinct;
      std::vector<Id> part_of_key;
      Id parts = 0;
      for (std::size_t row = 0; row < keys.size(); ++row) {
        if (keys[row] == Labels::no_group) {
          of_row[row] = parts++;
          continue;
        }
        const Id key = distinct.insert(std::bit_cast<std::array<Id, 2>>(std::uint64_t{keys[row]}));
        of_row[row] =
            key < part_of_key.size() ? part_of_key[key] : part_of_key.emplace_back(parts++);
      }
      rows = Lists<Id>::grouped(parts, [this](auto put) {
        for (Id row = 0; row < of_row.size(); ++row) {
          put(of_row[row], row);
        }
      });
    }
  };

  static std::vector<std::uint64_t> input_keys(const FeatureView& X, std::size_t training_rows) {
    std::vector<std::uint64_t> keys(to_size(X.rows()), Labels::no_group);
    FeatureView::Scratch scratch;
    for (std::size_t row = 0; row < training_rows; ++row) {
      keys[row] = digest_of(X.row(static_cast<Index>(row), scratch));
    }
    return keys;
  }

  static std::vector<std::uint64_t> group_keys(Ids given, const Partition& inputs) {
    std::vector<std::uint64_t> keys(given.begin(), given.end());
    for (std::size_t row = 0; row < keys.size(); ++row) {
      keys[row] += given[row] == Labels::no_group ? std::uint64_t{inputs.of_row[row]} + 1 : 0;
    }
    return keys;
  }

  Partition inputs_;
  Partition groups_;
  bool has_given_groups_ = false;
  std::size_t training_rows_;
};

}  // namespace hashcrbm::detail
