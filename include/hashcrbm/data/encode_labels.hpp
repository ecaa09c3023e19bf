#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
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

/// What it means when a table has no column for a label.
enum class AbsentLabels : std::uint8_t { refused, unknown };

/// The labels of a table's rows. Columns and their values are found by name, in any order. A
/// missing value is an unknown label.
inline Labels encode_labels(const Table& table, const Schema& schema,
                            AbsentLabels absent_labels = AbsentLabels::refused) {
  detail::ColumnMatch match(table, "label");
  std::vector<detail::LabelEncoder> encoders;
  std::vector<Id> present;
  std::vector<Id> absent;
  for (Id label = 0; label < schema.label_names().size(); ++label) {
    const std::string& name = schema.label_names()[label];
    if (absent_labels == AbsentLabels::unknown && !table.find(name)) {
      absent.push_back(label);
      continue;
    }
    present.push_back(label);
    encoders.emplace_back(schema.label_words(label), match.want(name));
    if (encoders.back().is_on(0) != false) {
      match.visit_zeros();
    }
  }

  Labels Y(std::ssize(schema.label_names()));
  std::vector<Id> on;
  std::vector<Id> unknown;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    on.clear();
    unknown = absent;
    match.for_each_cell(row, [&](Id wanted, Cell cell) {
      if (Cell::is_missing(cell.value)) {
        unknown.push_back(present[wanted]);
        return;
      }
      const std::optional<bool> is_on = encoders[wanted].is_on(cell.value);
      if (!is_on) {
        table.fail_at_cell(table.line(row), cell.column, "a label must be ",
                           encoders[wanted].allowed(), ", but this is ",
                           detail::cell_text(table.columns()[cell.column], cell.value));
      }
      if (*is_on) {
        on.push_back(present[wanted]);
      }
    });
    std::ranges::sort(on);
    std::ranges::sort(unknown);
    Y.push_back(on, unknown);
  }
  return Y;
}

}  // namespace hashcrbm
