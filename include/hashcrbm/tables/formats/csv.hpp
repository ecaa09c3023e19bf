#pragma once

#include <algorithm>
#include <hashcrbm/tables/formats/csv_rows.hpp>
#include <hashcrbm/tables/table.hpp>
#include <hashcrbm/tables/values/decimal.hpp>
#include <istream>
#include <optional>
#include <string>
#include <vector>

namespace hashcrbm {
namespace detail {

/// Whether a first row that holds words is data all the same. Data has a 0 or a 1 among its labels.
/// So may a header, but the numbers in a header are whole and rise from left to right.
inline bool looks_like_data(const std::vector<std::string>& fields) {
  bool has_flag = false;
  bool has_fraction = false;
  bool stops_rising = false;
  std::optional<double> last;
  for (const std::string& field : fields) {
    if (const auto number = parse_decimal(field)) {
      has_flag |= field == "0" || field == "1";
      has_fraction |= !parse_whole(field);
      stops_rising |= last >= number;
      last = number;
    }
  }
  return has_flag && (has_fraction || stops_rising);
}

/// False if the first row is data: it has only numbers, and not pandas' 0, 1, 2, ...
inline bool is_csv_header(const CsvRow& row, const Table& table) {
  const std::vector<std::string>& fields = row.fields;
  const auto first = std::ranges::find_if(fields, [](const auto& field) { return !field.empty(); });
  const bool counts_up =
      fields.end() - first >= 3 && first[0] == "0" && first[1] == "1" && first[2] == "2";
  if (counts_up && std::all_of(first, fields.end(), parse_whole)) {
    return true;
  }
  const auto is_value = [](const std::string& field) {
    return parse_flag(field) || is_missing_word(field) || looks_like_number(field);
  };
  const bool is_header = counts_up || !std::ranges::all_of(fields, is_value) ||
                         std::ranges::none_of(fields, looks_like_number);
  if (is_header && looks_like_data(fields)) {
    table.fail_at(row.line, "it looks like data: put a row of column names above it");
  }
  return is_header;
}

/// False if the row is data, and so the columns have numbers for names.
inline bool add_csv_columns(const CsvRow& row, Table& table) {
  const bool is_header = is_csv_header(row, table);
  for (const std::string& field : row.fields) {
    const std::size_t number = table.columns().size() + 1;
    const bool is_from_numpy = number == 1 && field.starts_with("# ");
    table.add_column({.name = !is_header      ? "column " + std::to_string(number)
                              : field.empty() ? "Unnamed: " + std::to_string(number)
                                              : field.substr(is_from_numpy ? 2 : 0),
                      .type = ColumnType::written,
                      .values = {"0"}},
                     row.line);
  }
  table.set_has_semicolons(row.delimiter == ';');
  return is_header;
}

/// Whether a row is the word "Total", some numbers and some blanks, as a spreadsheet's last may be.
inline bool is_total(const std::vector<std::string>& fields) {
  const auto first = std::ranges::find_if(fields, [](const auto& field) { return !field.empty(); });
  if (first == fields.end() ||
      !is_any_word(*first, {"total", "total:", "totals", "grand total", "sum"})) {
    return false;
  }
  const auto blank = std::ranges::count(fields, "");
  const auto numbers = std::ranges::count_if(fields, looks_like_number);
  return blank > 0 && numbers > 0 && blank + numbers + 1 == std::ssize(fields);
}

inline Table read_csv_table(std::istream& in, const std::string& source,
                            const ExpectedHeader& header, const Batches& batches) {
  Table table(source, batches);
  std::vector<Cell> cells;
  std::size_t total_line = 0;
  read_all_csv_rows(in, source, header, [&](const CsvRow& row) {
    if (table.columns().empty() && add_csv_columns(row, table)) {
      return;
    }
    cells.clear();
    for (Id column = 0; const std::string& field : row.fields) {
      cells.push_back(table.cell_for(column++, field));
    }
    table.add_row(cells, row.line);
    total_line = filled_fields(row) == 0 ? total_line : is_total(row.fields) ? row.line : 0;
  });
  if (total_line > 0) {
    table.fail_at(total_line, "the last row looks like a total: delete it");
  }
  return table;
}

}  // namespace detail

/// Reads CSV or TSV. Every cell is kept as written, for a `Schema` to say what it means. Throws
/// `FileError`. `source` is what messages call the stream.
inline Table read_csv(std::istream& in, const std::string& source, const Batches& batches = {}) {
  return detail::read_csv_table(in, source, {}, batches);
}

}  // namespace hashcrbm
