#pragma once

#include <algorithm>
#include <concepts>
#include <hashcrbm/core/option_name.hpp>
#include <hashcrbm/tables/table.hpp>
#include <string>
#include <vector>

namespace hashcrbm::detail {

/// The cells of one column, gathered from the rows of a table, which must outlive it.
class ColumnCells {
 public:
  static std::vector<ColumnCells> of_each_column(const Table& table) {
    std::vector<ColumnCells> columns;
    columns.reserve(table.columns().size());
    for (Id id = 0; id < table.columns().size(); ++id) {
      columns.push_back({table, id});
    }
    for (std::size_t row = 0; row < table.rows(); ++row) {
      table.for_each_stored(row, [&](Cell cell) {
        if (cell.column < columns.size()) {
          columns[cell.column].stored_.push_back(cell.value);
        }
      });
    }
    return columns;
  }

  [[nodiscard]] const Column& column() const { return table_->columns()[id_]; }
  [[nodiscard]] std::size_t rows() const { return table_->rows(); }

  [[nodiscard]] std::size_t stored_cells() const { return stored_.size(); }
  [[nodiscard]] std::size_t file_count() const { return table_->file_count(); }

  /// Calls `visit(entry, rows)` once for all the cells that are 0, then for the others in order.
  /// A run of one declared value is one visit.
  template <std::invocable<const Entry&, std::size_t> Visit>
  void for_each(Visit visit) const {
    if (stored_.size() < rows()) {
      visit(table_->entry({id_, 0}), rows() - stored_.size());
    }
    const bool joins_runs = column().type == ColumnType::nominal;
    for (std::size_t first = 0, end = 1; first < stored_.size(); first = end++) {
      while (joins_runs && end < stored_.size() && stored_[end] == stored_[first]) {
        ++end;
      }
      visit(table_->entry({id_, stored_[first]}), end - first);
    }
  }

  /// The spellings of the cells that are not blank.
  [[nodiscard]] NameCounts spellings() const {
    NameCounts counts;
    std::string digits;
    for_each([&](const Entry& entry, std::size_t rows) {
      if (!entry.is_blank()) {
        counts.add(entry.as_text(digits), rows);
      }
    });
    return counts;
  }

  /// Throws `FileError` at the first cell that is spelled as `text`.
  template <Printable... Parts>
  [[noreturn]] void fail_at(std::string_view text, const Parts&... cause) const {
    std::size_t row = 0;
    while (row + 1 < rows() && table_->text(row, id_) != text) {
      ++row;
    }
    table_->fail_at_cell(table_->line(row), id_, cause...);
  }

 private:
  ColumnCells(const Table& table, Id id) : table_(&table), id_(id) {}

  const Table* table_;
  Id id_;
  std::vector<double> stored_;
};

/// What a column's cells are, taken as numbers.
struct ColumnNumbers {
  std::vector<double> non_zeros;  ///< In the order of the rows.
  std::size_t zeros = 0;
  std::size_t missing = 0;
  std::size_t words = 0;  ///< The cells that are none of those.
  bool are_whole = true;
  bool are_codes = false;  ///< Whether they regularly have leading zeros, as 02135 has.
  bool have_comma = false;
  bool have_sure_comma = false;  ///< One that cannot separate thousands.

  explicit ColumnNumbers(const ColumnCells& cells) {
    non_zeros.reserve(cells.stored_cells());
    std::size_t padded = 0;
    std::size_t shortest = SIZE_MAX;
    std::size_t longest = 0;
    cells.for_each([&](const Entry& entry, std::size_t rows) {
      const std::optional<double> number = entry.as_number();
      if (!number) {
        (entry.is_missing() ? missing : words) += rows;
      } else if (*number == 0) {
        zeros += rows;
      } else {
        for (std::size_t row = 0; row < rows; ++row) {
          non_zeros.push_back(*number);
        }
        are_whole = are_whole && *number == std::floor(*number);
      }
      if (const std::string_view text = entry.text; number) {
        padded += text.size() > 1 && text[0] == '0' && is_digit(text[1]) ? rows : 0;
        shortest = std::min(shortest, text.size());
        longest = std::max(longest, text.size());
        const bool has_comma = has(text, ',');
        have_comma = have_comma || has_comma;
        have_sure_comma = have_sure_comma || (has_comma && !could_be_thousands(text, ','));
      }
    });
    are_codes =
        padded > 0 && (words > 0 || are_whole) && (20 * padded >= size() || shortest == longest);
  }

  [[nodiscard]] std::size_t size() const { return zeros + non_zeros.size(); }
};

}  // namespace hashcrbm::detail
