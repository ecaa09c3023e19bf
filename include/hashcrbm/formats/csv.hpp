#pragma once

#include <algorithm>
#include <hashcrbm/core/lists.hpp>
#include <hashcrbm/data/column_kind.hpp>
#include <hashcrbm/data/label_selection.hpp>
#include <hashcrbm/data/table.hpp>
#include <hashcrbm/formats/csv_rows.hpp>
#include <istream>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hashcrbm {
namespace detail {

inline std::optional<double> parse_with_comma(std::string_view text) {
  std::string copy(text);
  std::ranges::replace(copy, ',', '.');
  return text.find('.') == std::string_view::npos ? parse_number(copy) : std::nullopt;
}

/// Whether the mark in a number could just as well separate thousands: 1,234 but not 0,234 or 1,23.
inline bool could_be_thousands(std::string_view text, char mark) {
  text.remove_prefix(std::min(text.find_first_not_of("+-"), text.size()));
  const std::size_t at = text.find(mark);
  return at >= 1 && at <= 3 && text.size() == at + 4 && text.front() != '0';
}

/// Whether a first row that holds words is data all the same. Data has a 0 or a 1 among its labels.
/// So may a header, but the numbers in a header are whole and rise from left to right.
inline bool looks_like_data(const std::vector<std::string>& fields) {
  bool has_flag = false;
  bool has_fraction = false;
  bool stops_rising = false;
  std::optional<double> last;
  for (const std::string& field : fields) {
    if (const auto number =
            field.find(',') == std::string::npos ? parse_number(field) : parse_with_comma(field)) {
      has_flag |= field == "0" || field == "1";
      has_fraction |= !parse_whole(field);
      stops_rising |= last >= number;
      last = number;
    }
  }
  return has_flag && (has_fraction || stops_rising);
}

/// Keeps rows as text until all of a column has been seen, and so its type is known.
class CsvTable {
 public:
  CsvTable(std::string source, std::optional<LabelSelection> labels)
      : source_(std::move(source)), labels_(std::move(labels)) {}

  void add(const CsvRow& row) {
    if (names_.empty()) {
      semicolons_ = row.delimiter == ';';
      header_line_ = row.line;
      if (read_header(row.fields)) {
        return;
      }
    }
    lines_.push_back(row.line);
    for (const std::string& field : row.fields) {
      fields_.push_back(field);
    }
  }

  [[nodiscard]] std::size_t rows() const { return lines_.size(); }

  /// The rows since the last call.
  Table take() {
    find_list_column();
    find_decimal_comma();
    Table table(source_);
    for (Id column = 0; column < names_.size(); ++column) {
      table.add_column(describe(column), header_line_);
    }
    std::vector<Cell> cells(names_.size());
    for (std::size_t row = 0; row < rows(); ++row) {
      for (Id column = 0; column < names_.size(); ++column) {
        cells[column] = {column, value(table, column, cell(row, column))};
      }
      table.add_row(cells, lines_[row]);
    }
    fields_.clear();
    lines_.clear();
    return table;
  }

 private:
  /// False if the first row is data: it has only numbers, and not pandas' 0, 1, 2, ...
  bool read_header(const std::vector<std::string>& fields) {
    const auto is_value = [](const std::string& field) {
      return parse_flag(field) || is_missing_word(field) || looks_like_number(field);
    };
    const auto first =
        std::ranges::find_if(fields, [](const auto& field) { return !field.empty(); });
    const bool counts_up =
        fields.end() - first >= 3 && first[0] == "0" && first[1] == "1" && first[2] == "2";
    const auto is_number = [](const std::string& field) { return looks_like_number(field); };
    const bool is_header = counts_up || !std::ranges::all_of(fields, is_value) ||
                           std::ranges::none_of(fields, is_number);
    if (is_header && looks_like_data(fields)) {
      throw FileError(message(source_, ", line ", header_line_,
                              ": it looks like data: put a row of column names above it"));
    }
    for (const std::string& field : fields) {
      const std::string number = std::to_string(names_.size() + 1);
      if (is_header) {
        names_.push_back(field.empty() ? "Unnamed: " + number : field);
      } else {
        names_.push_back("column " + number);
      }
    }
    return is_header;
  }

  [[nodiscard]] std::string_view cell(std::size_t row, Id column) const {
    const std::span<const char> text = fields_[row * names_.size() + column];
    return {text.data(), text.size()};
  }

  [[nodiscard]] bool is_sole_label(Id column) const {
    if (!labels_) {
      return false;
    }
    if (const auto* const first = std::get_if<FirstColumns>(&*labels_)) {
      return first->count == 1 && column == 0;
    }
    if (const auto* const last = std::get_if<LastColumns>(&*labels_)) {
      return last->count == 1 && column + 1 == names_.size();
    }
    const std::vector<std::string>& names = std::get<NamedColumns>(*labels_).names;
    if (names.size() != 1 || lower_case(names.front()) != lower_case(names_[column])) {
      return false;
    }
    return names.front() == names_[column] || std::ranges::count(names_, names.front()) == 0;
  }

  /// A sole label column may list tags, as in "3,17". One that has "0,0" holds decimal numbers.
  void find_list_column() {
    list_column_.reset();
    for (Id column = 0; column < names_.size(); ++column) {
      bool may_list = is_sole_label(column);
      for (std::size_t row = 0; may_list && row < rows(); ++row) {
        const std::string_view text = cell(row, column);
        may_list = !text.starts_with("0,") || parse_with_comma(text) != 0.0;
      }
      list_column_ = may_list ? column : list_column_;
    }
  }

  /// A file has decimal commas if one number can mean nothing else. A semicolon is the delimiter
  /// where the comma is the decimal mark, so in such a file any number with a comma shows it.
  void find_decimal_comma() {
    for (Id column = 0; column < names_.size() && !decimal_comma_; ++column) {
      bool shows_it = false;
      std::size_t numbers = 0;
      std::size_t others = 0;
      for (std::size_t row = 0; row < rows() && others <= rows() / 2; ++row) {
        const std::string_view text = cell(row, column);
        const bool is_number = text.find('.') == std::string_view::npos && parse_with_comma(text);
        numbers += is_number ? 1U : 0U;
        others += is_number || is_missing_word(text) ? 0U : 1U;
        shows_it |= is_number && text.find(',') != std::string_view::npos &&
                    (semicolons_ || !could_be_thousands(text, ','));
      }
      decimal_comma_ = shows_it && numbers > others && column != list_column_;
    }
  }

  /// Beside decimal commas, a point is a decimal one only where it can mean nothing else.
  [[nodiscard]] std::optional<double> number(std::string_view text) const {
    if (!decimal_comma_) {
      return parse_number(text);
    }
    if (text.find(',') != std::string_view::npos) {
      return parse_with_comma(text);
    }
    return could_be_thousands(text, '.') ? std::nullopt : parse_number(text);
  }

  [[nodiscard]] Column describe(Id column) const {
    bool has_number = false;
    for (std::size_t row = 0; row < rows(); ++row) {
      const std::string_view text = cell(row, column);
      const bool is_number = number(text).has_value();
      has_number |= is_number;
      if (!is_number && parse_number(text) && column != list_column_) {
        throw FileError(message(source_, ", line ", lines_[row], ", column ", column + 1,
                                ": beside decimal commas, ", excerpt(text),
                                " has no single reading: write it with no thousands separator"));
      }
      if (!is_number && !is_missing_word(text)) {
        has_number = false;
        break;
      }
    }
    if (has_number && column != list_column_) {
      return {.name = names_[column], .declared = false};
    }
    return {.name = names_[column], .type = ColumnType::nominal, .values = {""}, .declared = false};
  }

  [[nodiscard]] double value(Table& table, Id column, std::string_view text) const {
    if (table.columns()[column].type == ColumnType::numeric) {
      return number(text).value_or(Cell::missing);
    }
    // An empty list of tags is no tags, and not unknown ones.
    if (column == list_column_) {
      return text == "?" ? Cell::missing : table.position_of(column, text);
    }
    if (text.empty() || text == "?") {
      return Cell::missing;
    }
    // A number among words gets a point, so that later stages need not know the file's mark.
    std::string word(text);
    if (number(text)) {
      std::ranges::replace(word, ',', '.');
    }
    return table.position_of(column, word);
  }

  std::string source_;
  std::optional<LabelSelection> labels_;
  std::vector<std::string> names_;
  std::size_t header_line_ = 0;
  std::optional<Id> list_column_;
  bool semicolons_ = false;
  bool decimal_comma_ = false;
  Lists<char> fields_;  // Row after row.
  std::vector<std::size_t> lines_;
};

}  // namespace detail

/// Reads CSV or TSV. A column is numeric if all that it holds are numbers, and otherwise nominal.
///
/// If `labels` chooses a single column, that one is kept as written: "3,17" there is two tags, not
/// a number with a decimal comma. Throws `FileError`. `source` is what messages call the stream.
inline Table read_csv(std::istream& in, const std::string& source,
                      const std::optional<LabelSelection>& labels = std::nullopt,
                      const Batches& batches = {}) {
  detail::CsvTable table(source, labels);
  read_csv_rows(in, source, [&](const CsvRow& row) {
    table.add(row);
    if (batches.rows > 0 && table.rows() == batches.rows) {
      batches.take(table.take());
    }
  });
  return table.take();
}

}  // namespace hashcrbm
