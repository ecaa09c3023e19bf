#pragma once

#include <csv.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <hashcrbm/tables/values/words.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hashcrbm {

/// One row of a CSV file. Quotes let it run over several lines.
struct CsvRow {
  std::size_t line = 0;  ///< Where it starts.
  char delimiter = ',';
  std::vector<std::string> fields = {};
};

namespace detail {

inline std::size_t filled_fields(const CsvRow& row) {
  return row.fields.size() - static_cast<std::size_t>(std::ranges::count(row.fields, ""));
}

/// libcsv, fed a line at a time.
class CsvParser {
 public:
  explicit CsvParser(char delimiter) : row_{.delimiter = delimiter} {
    csv_init(&parser_, CSV_STRICT);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
    csv_set_blk_size(&parser_, std::size_t{1} << 20U);
  }

  CsvParser(const CsvParser&) = delete;
  CsvParser& operator=(const CsvParser&) = delete;
  ~CsvParser() { csv_free(&parser_); }

  enum class Result : std::uint8_t {
    nothing,  ///< The line is empty.
    open,     ///< It ends inside quotes.
    row,      ///< It completes `row()`.
    stray_quote,
  };

  /// `width` is that of the rows, if it is known.
  Result feed(std::string_view line, std::size_t number, std::size_t width = 0) {
    const bool starts_row = !open_;
    const Result result = parse(line, number);
    // Much TSV is written with no quoting, so a text there may well begin with a quote.
    const bool is_broken =
        result == Result::stray_quote || (result == Result::open && row_.fields.size() + 1 < width);
    if (is_broken && starts_row && row_.delimiter == '\t' &&
        std::cmp_equal(std::ranges::count(line, '\t') + 1, width)) {
      take_unquoted(line);
      return Result::row;
    }
    return result;
  }

  [[nodiscard]] const CsvRow& row() const { return row_; }

 private:
  Result parse(std::string_view line, std::size_t number) {
    if (!open_) {
      row_.line = number;
      row_.fields.clear();
    }
    ended_ = false;
    line = with_plain_blanks(line);
    // Where no value is in quotes, a quote is text, as in 5" disk. Elsewhere a stray one could
    // swallow the rows that follow, and is refused.
    csv_set_opts(&parser_, open_ || has_quoted_value(line) ? CSV_STRICT : 0);
    for (const std::string_view bytes : {line, std::string_view("\n")}) {
      if (csv_parse(&parser_, bytes.data(), bytes.size(), &end_field, &end_row, this) !=
          bytes.size()) {
        return Result::stray_quote;
      }
    }
    open_ = !ended_ && (open_ || line.find('"') != std::string_view::npos);
    if (!ended_) {
      return open_ ? Result::open : Result::nothing;
    }
    if (row_.delimiter == ' ') {  // Blanks come in runs, and NumPy puts # before a header.
      std::erase(row_.fields, "");
      if (line.starts_with("# ") && !row_.fields.empty()) {
        row_.fields.erase(row_.fields.begin());
      }
    }
    return Result::row;
  }

  /// Drops what has been fed of the current row, and takes `line` with its quotes as text.
  void take_unquoted(std::string_view line) {
    csv_set_opts(&parser_, 0);
    csv_fini(&parser_, nullptr, nullptr, nullptr);
    open_ = false;
    row_.fields.clear();
    line = with_plain_blanks(line);
    for (std::size_t start = 0; start <= line.size();) {
      const std::size_t end = std::min(line.find(row_.delimiter, start), line.size());
      row_.fields.emplace_back(trim(line.substr(start, end - start)));
      start = end + 1;
    }
  }

  [[nodiscard]] bool has_quoted_value(std::string_view line) const {
    bool starts_value = true;
    for (const char c : line) {
      if (c == '"' && starts_value) {
        return true;
      }
      starts_value = c == row_.delimiter || (starts_value && (c == ' ' || c == '\t'));
    }
    return false;
  }

  /// Spreadsheets and web pages leave no-break spaces, which look like any other.
  std::string_view with_plain_blanks(std::string_view text) {
    constexpr std::string_view no_break = "\xC2\xA0";
    spaced_.clear();
    for (auto at = text.find(no_break); at != std::string_view::npos; at = text.find(no_break)) {
      spaced_.append(text.substr(0, at)) += ' ';
      text.remove_prefix(at + no_break.size());
    }
    return spaced_.empty() ? text : spaced_.append(text);
  }

  // libcsv is C, and its callbacks have this form.
  static void end_field(void* text, std::size_t size, void* self) {
    auto& fields = static_cast<CsvParser*>(self)->row_.fields;
    fields.emplace_back(trim({static_cast<const char*>(text), size}));
  }

  static void end_row(int /*terminator*/, void* self) {
    static_cast<CsvParser*>(self)->ended_ = true;
  }

  csv_parser parser_{};
  CsvRow row_;
  std::string spaced_;
  bool open_ = false;
  bool ended_ = false;
};

}  // namespace detail
}  // namespace hashcrbm
