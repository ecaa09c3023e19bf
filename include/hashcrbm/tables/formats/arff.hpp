#pragma once

#include <filesystem>
#include <hashcrbm/tables/formats/arff_scanner.hpp>
#include <hashcrbm/tables/formats/line_reader.hpp>
#include <hashcrbm/tables/table.hpp>
#include <hashcrbm/tables/values/value_index.hpp>
#include <hashcrbm/tables/values/words.hpp>
#include <istream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hashcrbm {
namespace detail {

class ArffReader {
 public:
  ArffReader(std::istream& in, const std::string& source, Batches batches)
      : lines_(in, source), table_(source, std::move(batches)) {}

  Table read() && {
    read_header();
    while (next_line()) {
      cells_.clear();
      if (scan_.accept('{')) {
        read_sparse_row();
      } else {
        read_dense_row();
      }
      expect_end_of_row();
      table_.add_row(cells_, lines_.number());
    }
    return std::move(table_);
  }

 private:
  /// Moves to the next line that is neither empty nor a comment.
  bool next_line() {
    while (lines_.next()) {
      scan_.start(lines_.line());
      if (!scan_.at_end()) {
        return true;
      }
    }
    return false;
  }

  void read_header() {
    while (next_line()) {
      const std::string_view keyword = scan_.token(" \t'\"").text;
      if (is_word(keyword, "@relation")) {
        table_.set_title(header_text(""));
      } else if (is_word(keyword, "@attribute")) {
        read_attribute();
      } else if (!is_word(keyword, "@data")) {
        lines_.fail("an ARFF header needs @relation, @attribute or @data here, not ",
                    excerpt(lines_.line()));
      } else if (table_.columns().empty()) {
        lines_.fail("no @attribute comes before @data");
      } else {
        expect_end_of_line();
        return;
      }
    }
    table_.fail(lines_.number() == 0 ? "it is empty" : "it has no @data line");
  }

  void read_attribute() {
    Column column{.name = header_text(" \t{")};
    if (scan_.accept('{')) {
      column.type = ColumnType::nominal;
      column.values = read_declared_values();
      if (!scan_.rest().starts_with('{')) {  // Weka's weight of an attribute may follow.
        expect_end_of_line();
      }
    } else if (column.type = read_type(column.name); column.type == ColumnType::written) {
      column.values = {""};
      column.date_order = order_in_format(scan_.rest());
    }
    declared_.emplace_back(column.values);
    table_.add_column(std::move(column), lines_.number());
  }

  /// By a date format such as dd/MM/yyyy.
  static DateOrder order_in_format(std::string_view format) {
    if (!has(format, 'd') || !has(format, 'M')) {
      return DateOrder::unknown;
    }
    return format.find('d') < format.find('M') ? DateOrder::day_first : DateOrder::month_first;
  }

  /// A range or a weight may follow the type. Neither changes how a value is read.
  ColumnType read_type(std::string_view name) {
    const std::string_view type = scan_.token(" \t%").text;
    if (is_any_word(type, {"numeric", "real", "integer"})) {
      return ColumnType::numeric;
    }
    if (is_any_word(type, {"string", "date"})) {
      return ColumnType::written;
    }
    lines_.fail("the type of ", excerpt(name), " is ", excerpt(type),
                ", but must be numeric, real, integer, string, date or a list in braces",
                " (a name with blanks needs quotes)");
  }

  std::vector<std::string> read_declared_values() {
    const std::string_view stops = has_comma() ? ",}" : " \t}";
    std::vector<std::string> values;
    while (!scan_.accept('}')) {
      if (scan_.at_end()) {
        lines_.fail("the list of values has no closing brace");
      }
      values.push_back(header_text(stops));
      scan_.accept(',');
    }
    return values;
  }

  std::string header_text(std::string_view stops) {
    const auto token = scan_.token(stops);
    if (!token.closed) {
      lines_.fail("a quote is not closed");
    }
    return std::string(token.text);
  }

  /// Weka also lets blanks separate values, while other writers leave blanks in a value unquoted.
  /// A comma outside quotes and comments tells the two apart.
  [[nodiscard]] bool has_comma() const {
    for (ArffScanner ahead = scan_; !ahead.at_end();) {
      if (ahead.accept(',')) {
        return true;
      }
      if (!ahead.token(", \t").closed) {  // An apostrophe, as in: the '80s
        return scan_.rest().find(',') != std::string_view::npos;
      }
    }
    return false;
  }

  void read_dense_row() {
    const std::string_view stops = has_comma() ? "," : blanks;
    for (Id column = 0; column < table_.columns().size(); ++column) {
      if (scan_.at_end()) {
        fail(column, "the row ends after ", column, " of its ", table_.columns().size(), " values");
      }
      read_cell(column, stops);
      scan_.accept(',');
    }
  }

  /// A column that is left out is 0 in the table too: the number 0, or the first declared value.
  void read_sparse_row() {
    while (!scan_.accept('}')) {
      if (scan_.at_end()) {
        lines_.fail("the sparse row has no closing brace");
      }
      const Id column = read_index();
      read_cell(column, table_.columns()[column].type == ColumnType::numeric ? ", \t}" : ",}");
      scan_.accept(',');
    }
    scan_.accept(',');
  }

  Id read_index() {
    const std::string_view text = scan_.token(" \t,}").text;
    std::uint64_t index = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), index);
    if (error != std::errc{} || end != text.data() + text.size() ||
        index >= table_.columns().size()) {
      lines_.fail("a sparse index must be from 0 to ", table_.columns().size() - 1, ", but is ",
                  excerpt(text));
    }
    return static_cast<Id>(index);
  }

  void read_cell(Id column, std::string_view stops) {
    const auto token = scan_.token(stops);
    if (!token.closed) {
      fail(column, "a quote is not closed");
    }
    const ColumnType type = table_.columns()[column].type;
    if (token.text == "?" && !token.quoted) {
      cells_.push_back({column, Cell::missing});
    } else if (type == ColumnType::written) {
      cells_.push_back(table_.cell_for(column, trim(token.text)));
    } else if (token.text.empty() && !token.quoted) {
      fail(column, "the value is empty: write ? for a missing one");
    } else if (type == ColumnType::numeric) {
      cells_.push_back({column, number(column, token.text)});
    } else {
      cells_.push_back({column, position(column, token.text)});
    }
  }

  [[nodiscard]] double number(Id column, std::string_view text) const {
    if (const auto parsed = parse_number(text)) {
      return *parsed;
    }
    if (is_word(text, "nan")) {  // Weka reads it as missing too.
      return Cell::missing;
    }
    fail(column, excerpt(text), " is not a finite number");
  }

  [[nodiscard]] double position(Id column, std::string_view text) const {
    // Most nominal columns are {0,1}, and two comparisons are faster than a hash.
    const std::vector<std::string>& values = table_.columns()[column].values;
    for (std::size_t i = 0; i < 2 && i < values.size(); ++i) {
      if (values[i].size() == 1 && text.size() == 1 ? text[0] == values[i][0] : text == values[i]) {
        return static_cast<double>(i);
      }
    }
    if (const auto found = declared_[column].find({.text = text})) {
      return static_cast<double>(*found);
    }
    fail(column, excerpt(text), " is not among the values that its @attribute declares");
  }

  void expect_end_of_row() const {
    if (scan_.rest().starts_with('{')) {
      lines_.fail("the row has a weight, and weights are not supported");
    }
    if (!scan_.at_end()) {
      lines_.fail("the row goes on after its ", cells_.size(), " values: ", excerpt(scan_.rest()));
    }
  }

  void expect_end_of_line() const {
    if (!scan_.at_end()) {
      lines_.fail("the line should end before ", excerpt(scan_.rest()));
    }
  }

  template <Printable... Parts>
  [[noreturn]] void fail(Id column, const Parts&... cause) const {
    table_.fail_at_cell(lines_.number(), column, cause...);
  }

  LineReader lines_;
  ArffScanner scan_;
  Table table_;
  std::vector<ValueIndex> declared_;  // By column.
  std::vector<Cell> cells_;           // Of the current row.
};

}  // namespace detail

/// Reads Weka's ARFF, with dense rows, sparse rows or both. Throws `FileError` with the line, the
/// column and the cause of the first fault. `source` is what messages call the stream.
inline Table read_arff(std::istream& in, const std::string& source, Batches batches = {}) {
  return detail::ArffReader(in, source, std::move(batches)).read();
}

inline Table read_arff(const std::filesystem::path& path) {
  std::ifstream in = detail::open_input(path);
  return read_arff(in, path.string());
}

}  // namespace hashcrbm
