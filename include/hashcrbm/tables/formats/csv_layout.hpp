#pragma once

#include <algorithm>
#include <hashcrbm/tables/columns/column_finder.hpp>
#include <hashcrbm/tables/formats/csv_parser.hpp>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// What the first lines of a CSV file say: its delimiter, and where its rows begin.
namespace hashcrbm::detail {

/// Ties go to the earlier delimiter, since decimal commas also split rows evenly at the comma.
inline constexpr std::string_view csv_delimiters = "\t;,|";

struct CsvShape {
  char delimiter = ',';
  std::size_t width = 1;
  std::size_t rows = 0;  ///< How many have this width.
};

/// The commonest width above 1 under a delimiter.
inline CsvShape shape_under(char delimiter, std::span<const std::string> lines) {
  std::map<std::size_t, std::size_t> rows_of_width;
  std::size_t last_width = 0;
  CsvParser parser(delimiter);
  for (const std::string& line : lines) {
    const CsvParser::Result result = parser.feed(line, 0, last_width);
    if (result == CsvParser::Result::stray_quote) {
      break;
    }
    if (result == CsvParser::Result::row && filled_fields(parser.row()) > 1) {
      last_width = parser.row().fields.size();
      ++rows_of_width[last_width];
    }
  }
  CsvShape shape{.delimiter = delimiter};
  for (const auto& [width, rows] : rows_of_width) {
    shape = rows >= shape.rows ? CsvShape{delimiter, width, rows} : shape;
  }
  return shape;
}

inline bool has_number_field(std::string_view line, std::string_view delimiters) {
  for (std::size_t start = 0; start < line.size();) {
    const std::size_t end = std::min(line.find_first_of(delimiters, start), line.size());
    if (parse_number(trim(line.substr(start, end - start)))) {
      return true;
    }
    start = end + 1;
  }
  return false;
}

/// The blank is the delimiter only if no other fits and the rows have numbers, as NumPy and R
/// write.
inline CsvShape most_regular_shape(std::span<const std::string> lines) {
  CsvShape best;
  for (const char delimiter : csv_delimiters) {
    const CsvShape shape = shape_under(delimiter, lines);
    best = shape.rows > best.rows ? shape : best;
  }
  const auto has_number = [](const std::string& line) { return has_number_field(line, " "); };
  if (best.rows == 0 && std::ranges::any_of(lines, has_number)) {
    const CsvShape shape = shape_under(' ', lines);
    best = 2 * shape.rows >= lines.size() ? shape : best;
  }
  return best;
}

/// Whether the first of `lines`, at the top of a file, is a comment. One that starts with "# " is,
/// and its quotes mean nothing, unless it is a header as NumPy writes it: the last such line, with
/// no quote, above a row that has a number.
inline bool is_opening_comment(std::span<const std::string> lines) {
  const std::string_view next = lines.size() > 1 ? std::string_view(lines[1]) : "";
  const bool has_delimiter = next.find_first_of(csv_delimiters) != std::string_view::npos;
  return lines[0].starts_with("# ") &&
         (has(lines[0], '"') || next.starts_with("# ") ||
          !has_number_field(next, has_delimiter ? csv_delimiters : " "));
}

/// A later line that starts with # is a comment unless it is as wide as the rows.
inline bool is_csv_comment(std::string_view line, CsvShape shape) {
  CsvParser parser(shape.delimiter);
  return parser.feed(line, 0) == CsvParser::Result::row &&
         parser.row().fields.front().starts_with('#') && parser.row().fields.size() != shape.width;
}

/// A title fills one cell, or less than half of a row. A full row of numbers and blanks is data.
inline bool is_csv_title(const CsvRow& row, CsvShape shape) {
  const auto is_number_or_blank = [](const std::string& field) {
    return field.empty() || parse_decimal(field);
  };
  if (row.fields.size() == shape.width && filled_fields(row) > 0 &&
      std::ranges::all_of(row.fields, is_number_or_blank)) {
    return false;
  }
  const std::size_t most = shape.width > 1 ? std::max<std::size_t>(1, (shape.width - 1) / 2) : 0;
  return filled_fields(row) <= most;
}

struct CsvLayout {
  char delimiter = ',';
  std::size_t skipped_lines = 0;  ///< The comments, titles and empty lines above the first row.
};

inline CsvLayout layout_by_shape(std::span<const std::string> lines) {
  std::size_t skipped = 0;
  while (skipped < lines.size() &&
         (lines[skipped].empty() || is_opening_comment(lines.subspan(skipped)))) {
    ++skipped;
  }
  const CsvShape shape = most_regular_shape(lines.subspan(skipped));
  CsvParser parser(shape.delimiter);
  for (std::size_t i = skipped; i < lines.size(); ++i) {
    const bool is_comment = i == skipped && is_csv_comment(lines[i], shape);
    const auto result = is_comment ? CsvParser::Result::nothing : parser.feed(lines[i], 0);
    if (result == CsvParser::Result::stray_quote ||
        (result == CsvParser::Result::row && !is_csv_title(parser.row(), shape))) {
      break;
    }
    skipped = result == CsvParser::Result::open ? skipped : i + 1;
  }
  return {.delimiter = shape.delimiter, .skipped_lines = skipped};
}

/// The first of `lines` that has all of `names`, and the delimiter under which it does. The rows
/// are not consulted, so a comma in a file of one column is part of its value.
inline std::optional<CsvLayout> layout_by_names(std::span<const std::string> lines,
                                                std::span<const std::string> names) {
  constexpr char no_delimiter = '\0';
  const std::string delimiters = no_delimiter + std::string(csv_delimiters);
  for (std::size_t i = 0; i < lines.size() && !names.empty(); ++i) {
    for (const char delimiter : delimiters) {
      CsvParser parser(delimiter);
      NameIndex keys;
      const auto is_there = [&](const std::string& name) {
        return keys.find(name_key(name)).has_value();
      };
      if (parser.feed(lines[i], 0) == CsvParser::Result::row &&
          parser.row().fields.size() >= names.size()) {
        for (const std::string& field : parser.row().fields) {
          keys.insert(name_key(field));
        }
        if (std::ranges::all_of(names, is_there)) {
          return CsvLayout{.delimiter = delimiter, .skipped_lines = i};
        }
      }
    }
  }
  return std::nullopt;
}

/// Whether every row starts with a name that the header has no place for, as R writes them. Between
/// commas or semicolons those must be in quotes, or the extra value could be half of another.
inline bool has_row_names(std::span<const std::string> lines, char delimiter) {
  CsvParser parser(delimiter);
  std::size_t width = 0;
  bool fills_last = false;
  for (const std::string& line : lines) {
    const CsvParser::Result result = parser.feed(line, 0);
    if (result == CsvParser::Result::stray_quote) {
      return false;
    }
    if (result == CsvParser::Result::row && filled_fields(parser.row()) > 0) {
      const std::vector<std::string>& fields = parser.row().fields;
      const bool fits =
          width == 0 ? std::ranges::none_of(fields, looks_like_number) : fields.size() == width + 1;
      if (!fits || (!has(blanks, delimiter) && !line.starts_with('"'))) {
        return false;
      }
      fills_last = fills_last || (width > 0 && !fields.back().empty());
      width = width == 0 ? fields.size() : width;
    }
  }
  return fills_last;
}

}  // namespace hashcrbm::detail
