#pragma once

#include <algorithm>
#include <hashcrbm/data/text.hpp>
#include <hashcrbm/formats/csv_parser.hpp>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// What the first lines of a CSV file say: its delimiter, and where its rows begin.
namespace hashcrbm::detail {

/// The rarer come first and win a tie, since decimal commas make rows regular under a comma too.
inline constexpr std::string_view csv_delimiters = "\t;,|";

struct CsvShape {
  char delimiter = ',';
  std::size_t width = 1;
  std::size_t rows = 0;  ///< How many have this width.
};

/// The commonest width above 1 under a delimiter.
inline CsvShape shape_under(char delimiter, std::span<const std::string> lines) {
  std::map<std::size_t, std::size_t> rows_of_width;
  CsvParser parser(delimiter);
  for (const std::string& line : lines) {
    const CsvParser::Result result = parser.feed(line, 0);
    if (result == CsvParser::Result::stray_quote) {
      break;
    }
    if (result == CsvParser::Result::row && filled_fields(parser.row()) > 1) {
      ++rows_of_width[parser.row().fields.size()];
    }
  }
  CsvShape shape{.delimiter = delimiter};
  for (const auto& [width, rows] : rows_of_width) {
    shape = rows >= shape.rows ? CsvShape{delimiter, width, rows} : shape;
  }
  return shape;
}

inline CsvShape most_regular_shape(std::span<const std::string> lines) {
  CsvShape best;
  for (const char delimiter : csv_delimiters) {
    const CsvShape shape = shape_under(delimiter, lines);
    best = shape.rows > best.rows ? shape : best;
  }
  return best;
}

inline bool has_number_field(std::string_view line) {
  for (std::size_t start = 0; start < line.size();) {
    const std::size_t end = std::min(line.find_first_of(csv_delimiters, start), line.size());
    if (parse_number(trim(line.substr(start, end - start)))) {
      return true;
    }
    start = end + 1;
  }
  return false;
}

/// Whether the first of `lines` is a comment, and not a header that starts with #.
///
/// The lines that open a file are judged before `shape` is known. Those that start with "# " are
/// prose, whose quotes mean nothing, except a header as NumPy writes it: the last of them, with no
/// quote, above a row that has a number. After those, a comment is not as wide as the rows.
inline bool is_csv_comment(std::span<const std::string> lines, std::optional<CsvShape> shape) {
  const std::string& line = lines.front();
  if (!shape) {
    return line.starts_with("# ") && (line.find('"') != std::string::npos || lines.size() == 1 ||
                                      lines[1].starts_with("# ") || !has_number_field(lines[1]));
  }
  CsvParser parser(shape->delimiter);
  return parser.feed(line, 0) == CsvParser::Result::row &&
         parser.row().fields.front().starts_with('#') && parser.row().fields.size() != shape->width;
}

/// A title fills one cell, or less than half of a row.
inline bool is_csv_title(const CsvRow& row, CsvShape shape) {
  const std::size_t most = shape.width > 1 ? std::max<std::size_t>(1, (shape.width - 1) / 2) : 0;
  return filled_fields(row) <= most;
}

struct CsvLayout {
  char delimiter = ',';
  std::size_t skipped_lines = 0;  ///< The comments, titles and empty lines above the first row.
};

inline CsvLayout find_csv_layout(std::span<const std::string> lines) {
  std::size_t skipped = 0;
  while (skipped < lines.size() &&
         (lines[skipped].empty() || is_csv_comment(lines.subspan(skipped), std::nullopt))) {
    ++skipped;
  }
  const CsvShape shape = most_regular_shape(lines.subspan(skipped));
  CsvParser parser(shape.delimiter);
  for (std::size_t i = skipped; i < lines.size(); ++i) {
    const bool is_comment = i == skipped && is_csv_comment(lines.subspan(i), shape);
    const auto result = is_comment ? CsvParser::Result::nothing : parser.feed(lines[i], 0);
    if (result == CsvParser::Result::stray_quote ||
        (result == CsvParser::Result::row && !is_csv_title(parser.row(), shape))) {
      break;
    }
    skipped = result == CsvParser::Result::open ? skipped : i + 1;
  }
  return {.delimiter = shape.delimiter, .skipped_lines = skipped};
}

}  // namespace hashcrbm::detail
