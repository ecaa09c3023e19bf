#include "csv_rows.hpp"

#include <algorithm>
#include <hashcrbm/data/table.hpp>
#include <hashcrbm/formats/line_reader.hpp>
#include <map>
#include <utility>

namespace hashcrbm::io {
namespace {

std::size_t filled(const Record& record) {
  return record.fields.size() - detail::to_size(std::ranges::count(record.fields, ""));
}

struct Shape {
  char delimiter = ',';
  std::size_t width = 1;
  std::size_t rows = 0;  // That have this width.
};

/// The commonest width above 1 under a delimiter.
Shape shape_under(char delimiter, const std::vector<std::string>& lines) {
  std::map<std::size_t, std::size_t> rows_of_width;
  RecordParser parser(delimiter);
  for (const std::string& line : lines) {
    const RecordParser::Result result = parser.feed(line, 0);
    if (result == RecordParser::Result::stray_quote) {
      break;
    }
    if (result == RecordParser::Result::record && filled(parser.record()) > 1) {
      ++rows_of_width[parser.record().fields.size()];
    }
  }
  Shape shape{.delimiter = delimiter};
  for (const auto& [width, rows] : rows_of_width) {
    shape = rows >= shape.rows ? Shape{delimiter, width, rows} : shape;
  }
  return shape;
}

/// Decimal commas make rows regular under a comma too, so on a tie the rarer delimiter wins.
Shape find_shape(const std::vector<std::string>& lines) {
  Shape best;
  for (const char delimiter : {'\t', ';', ',', '|'}) {
    const Shape shape = shape_under(delimiter, lines);
    best = shape.rows > best.rows ? shape : best;
  }
  return best;
}

bool has_number(std::string_view line) {
  constexpr std::string_view delimiters = ",;\t|";
  for (std::size_t start = 0; start < line.size();) {
    const std::size_t end = std::min(line.find_first_of(delimiters, start), line.size());
    if (detail::parse_number(detail::trim(line.substr(start, end - start)))) {
      return true;
    }
    start = end + 1;
  }
  return false;
}

/// The comments that open a file are prose, whose quotes mean nothing. But NumPy writes its header
/// as the last of them, so that one stays if it has no quote and a row with a number follows.
void blank_out_comments(std::vector<std::string>& lines) {
  for (std::size_t i = 0; i < lines.size() && (lines[i].empty() || lines[i].starts_with("# "));
       ++i) {
    const bool may_be_header =
        lines[i].find('"') == std::string::npos && i + 1 < lines.size() && has_number(lines[i + 1]);
    if (!may_be_header) {
      lines[i].clear();
    }
  }
}

class RowReader {
 public:
  RowReader(std::string source, Shape shape, const std::function<void(const Record&, char)>& visit)
      : source_(std::move(source)), shape_(shape), parser_(shape.delimiter), visit_(&visit) {}

  void feed(std::string_view line, std::size_t number) {
    const RecordParser::Result result = parser_.feed(line, number);
    open_bytes_ = result == RecordParser::Result::open ? open_bytes_ + line.size() + 1 : 0;
    if (result == RecordParser::Result::stray_quote) {
      fail(parser_.record().fields.size(),
           "a quote is out of place: put the value in quotes, and double those inside it");
    }
    if (open_bytes_ > max_line_length) {
      fail(parser_.record().fields.size(), "a quote is not closed within the limit of ",
           max_line_length, " bytes");
    }
    if (result == RecordParser::Result::record && filled(parser_.record()) > 0) {
      take(parser_.record());
    }
  }

  void finish() const {
    if (open_bytes_ > 0) {
      fail(parser_.record().fields.size(), "a quote is not closed");
    }
    if (width_ == 0) {
      throw FileError(source_ + ": it is empty");
    }
  }

 private:
  [[nodiscard]] bool is_title(const Record& record) const {
    const bool is_comment =
        record.fields.front().starts_with('#') && record.fields.size() != shape_.width;
    return is_comment ||
           (shape_.width > 1 && filled(record) <= std::max<std::size_t>(1, (shape_.width - 1) / 2));
  }

  void take(const Record& record) {
    // Some writers end every line with the delimiter, and spreadsheets pad rows to the widest.
    std::size_t used = record.fields.size();
    while (used > 0 && record.fields[used - 1].empty()) {
      --used;
    }
    if (width_ == 0 && is_title(record)) {
      return;
    }
    width_ = width_ == 0 ? used : width_;
    if (used > width_ || record.fields.size() < width_) {
      fail(std::min(record.fields.size(), width_), "the row has ", record.fields.size(),
           " values, but the header has ", width_);
    }
    if (record.fields.size() == width_) {
      (*visit_)(record, shape_.delimiter);
    } else {
      Record cut = record;
      cut.fields.resize(width_);
      (*visit_)(cut, shape_.delimiter);
    }
  }

  template <class... Parts>
  [[noreturn]] void fail(std::size_t column, const Parts&... cause) const {
    throw FileError(detail::message(source_, ", line ", parser_.record().line, ", column ",
                                    column + 1, ": ", cause...));
  }

  std::string source_;
  Shape shape_;
  RecordParser parser_;
  const std::function<void(const Record&, char)>* visit_;
  std::size_t width_ = 0;  // 0 until the first row.
  std::size_t open_bytes_ = 0;
};

}  // namespace

void read_csv_rows(std::istream& in, const std::string& source,
                   const std::function<void(const Record&, char)>& visit) {
  detail::LineReader lines(in, source);
  std::vector<std::string> first_lines;
  const auto next_line = [&] {
    const bool found = lines.next();
    if (found && detail::to_size(std::ranges::count_if(lines.line(), [](char c) {
                   return c == ',' || c == ';' || c == '\t' || c == '|';
                 })) > max_columns) {
      lines.fail("it has more values than the limit of ", max_columns);
    }
    return found;
  };
  for (std::size_t bytes = 0; first_lines.size() < 64 && bytes < (1U << 24U) && next_line();) {
    bytes += first_lines.emplace_back(lines.line()).size();
  }
  blank_out_comments(first_lines);
  RowReader rows(source, find_shape(first_lines), visit);
  for (std::size_t number = 1; const std::string& line : first_lines) {
    rows.feed(line, number++);
  }
  while (next_line()) {
    rows.feed(lines.line(), lines.number());
  }
  rows.finish();
}

}  // namespace hashcrbm::io
