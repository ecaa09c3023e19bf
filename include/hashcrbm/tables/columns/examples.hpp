#pragma once

#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/core/option_name.hpp>
#include <hashcrbm/tables/columns/column_finder.hpp>
#include <hashcrbm/tables/columns/column_options.hpp>
#include <optional>
#include <string>
#include <vector>

namespace hashcrbm::detail {

/// The rows of a table to train or evaluate on, with their weights and groups. Empty rows and
/// rows of weight 0 are left out.
class Examples {
 public:
  /// `table` must outlive it.
  Examples(const Table& table, const ColumnOptions& options) : whole_(&table) {
    const auto column = [&](const std::optional<std::string>& name, const char* option) {
      return name ? std::optional(
                        find_columns(table, {*name}, option_name(option) + " name").front())
                  : std::nullopt;
    };
    const std::optional<Id> weights = column(options.weights, "weights");
    const std::optional<Id> groups = column(options.groups, "groups");
    for (Id row = 0; row < table.rows(); ++row) {
      const double weight = table.is_empty(row) ? 0 : weights ? weight_at(row, *weights) : 1;
      if (weight == 0) {
        continue;
      }
      rows_.push_back(row);
      if (weights) {
        weights_.push_back(weight);
      }
      if (groups) {
        groups_.push_back(group_at(row, *groups));
      }
    }
    if (weights && rows_.empty() && table.rows() > 0) {
      table.fail("every weight in it is 0");
    }
    if (rows_.size() < table.rows()) {
      selected_ = table.select(rows_);
    }
  }

  [[nodiscard]] const Table& table() const { return selected_ ? *selected_ : *whole_; }

  [[nodiscard]] bool has_group(std::string_view name) const {
    return group_names_.find(key_of(name)).has_value();
  }

  /// Where some rows of `table()` stand in the table that it was made from.
  [[nodiscard]] std::vector<Id> in_whole_table(Ids rows) const {
    std::vector<Id> places(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      places[i] = rows_[rows[i]];
    }
    return places;
  }

  /// Gives the labels of `table()` their weights and groups.
  [[nodiscard]] Labels annotated(Labels Y) const {
    if (!weights_.empty()) {
      Y.set_weights(weights_);
    }
    if (!groups_.empty()) {
      Y.set_groups(groups_);
    }
    return Y;
  }

 private:
  [[nodiscard]] double weight_at(Id row, Id column) const {
    const Cell cell{column, whole_->at(row, column)};
    if (Cell::is_missing(cell.value) && whole_->file_count() > 1) {
      return 1;  // Its file has no weights.
    }
    const Entry entry = whole_->entry(cell);
    const double weight = entry.as_number().value_or(-1);
    if (weight < 0 || weight > max_weight ||
        (could_be_thousands(entry.text, ',') && !whole_->has_semicolons())) {
      whole_->fail_at_cell(whole_->line(row), column, "a weight must be a plain number from 0 to ",
                           max_weight, ", but this is ", entry.shown());
    }
    return weight;
  }

  /// Spellings that would be one category are one group.
  static std::string key_of(std::string_view name) { return folded(without_zero_fraction(name)); }

  Id group_at(Id row, Id column) {
    const std::string name = whole_->text(row, column);
    return is_missing_word(name) ? Labels::no_group : group_names_.insert(key_of(name));
  }

  const Table* whole_;
  std::optional<Table> selected_;
  std::vector<Id> rows_;
  std::vector<double> weights_;
  std::vector<Id> groups_;
  NameIndex group_names_;
};

}  // namespace hashcrbm::detail
