#pragma once

#include <algorithm>
#include <array>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/data/column_match.hpp>
#include <hashcrbm/data/schema.hpp>
#include <hashcrbm/data/table.hpp>
#include <hashcrbm/data/text.hpp>
#include <optional>
#include <string>
#include <vector>

namespace hashcrbm {
namespace detail {

/// Says whether the cells of one label's column are on.
class LabelEncoder {
 public:
  LabelEncoder(const std::optional<LabelWords>& words, const Column& column) : column_(&column) {
    if (words) {
      words_.emplace(std::array{words->off, words->on});
      allowed_ = excerpt(words->off) + " or " + excerpt(words->on);
    }
  }

  /// Nothing if the cell is neither on nor off.
  [[nodiscard]] std::optional<bool> is_on(double cell) const {
    if (column_->type == ColumnType::numeric) {
      return words_ ? is_second(words_->find(cell)) : as_flag(cell);
    }
    const std::string& name = column_->values[static_cast<Id>(cell)];
    return words_ ? is_second(words_->find(name)) : parse_flag(name);
  }

  /// The values that `is_on` knows, for a message.
  [[nodiscard]] const std::string& allowed() const { return allowed_; }

 private:
  static std::optional<bool> is_second(std::optional<Id> position) {
    return position ? std::optional(*position == 1) : std::nullopt;
  }

  const Column* column_;
  std::optional<ValueIndex> words_;  // Off is at 0 and on at 1.
  std::string allowed_ = "0 or 1";
};

}  // namespace detail

/// The labels of a table's rows. Columns and their values are found by name, in any order.
inline Labels encode_labels(const Table& table, const Schema& schema) {
  detail::ColumnMatch match(table, "label");
  std::vector<detail::LabelEncoder> encoders;
  for (const std::string& name : schema.label_names()) {
    encoders.emplace_back(schema.label_words(encoders.size()), match.want(name));
    if (encoders.back().is_on(0) != false) {
      match.visit_zeros();
    }
  }

  Labels Y(std::ssize(encoders));
  std::vector<Id> on;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    on.clear();
    match.for_each_cell(row, [&](Id label, Cell cell) {
      if (Cell::is_missing(cell.value)) {
        table.fail_at_cell(table.line(row), cell.column,
                           "the label is unknown, and training and evaluation need every label");
      }
      const std::optional<bool> is_on = encoders[label].is_on(cell.value);
      if (!is_on) {
        table.fail_at_cell(table.line(row), cell.column, "a label must be ",
                           encoders[label].allowed(), ", but this is ",
                           detail::cell_text(table.columns()[cell.column], cell.value));
      }
      if (*is_on) {
        on.push_back(label);
      }
    });
    std::ranges::sort(on);
    Y.push_back(on);
  }
  return Y;
}

}  // namespace hashcrbm
