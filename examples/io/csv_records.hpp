#pragma once

#include <csv.h>

#include <cstddef>
#include <cstdint>
#include <hashcrbm/data/text.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace hashcrbm::io {

/// One row of a CSV file. Quotes let it run over several lines.
struct Record {
  std::size_t line = 0;  ///< Where it starts.
  std::vector<std::string> fields;
};

/// libcsv, fed a line at a time.
class RecordParser {
 public:
  explicit RecordParser(char delimiter) {
    csv_init(&parser_, CSV_STRICT);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
    csv_set_blk_size(&parser_, std::size_t{1} << 20U);
  }

  RecordParser(const RecordParser&) = delete;
  RecordParser& operator=(const RecordParser&) = delete;
  ~RecordParser() { csv_free(&parser_); }

  enum class Result : std::uint8_t {
    nothing,  ///< The line is empty.
    open,     ///< It ends inside quotes.
    record,   ///< It completes `record()`.
    stray_quote,
  };

  Result feed(std::string_view line, std::size_t number) {
    if (!open_) {
      record_.line = number;
      record_.fields.clear();
    }
    ended_ = false;
    for (const std::string_view bytes : {line, std::string_view("\n")}) {
      if (csv_parse(&parser_, bytes.data(), bytes.size(), &end_field, &end_record, this) !=
          bytes.size()) {
        return Result::stray_quote;
      }
    }
    open_ = !ended_ && (open_ || line.find('"') != std::string_view::npos);
    if (ended_) {
      return Result::record;
    }
    return open_ ? Result::open : Result::nothing;
  }

  [[nodiscard]] const Record& record() const { return record_; }

 private:
  // libcsv is C, and its callbacks have this form.
  static void end_field(void* text, std::size_t size, void* self) {
    auto& fields = static_cast<RecordParser*>(self)->record_.fields;
    fields.emplace_back(detail::trim(std::string_view(static_cast<const char*>(text), size)));
  }

  static void end_record(int /*terminator*/, void* self) {
    static_cast<RecordParser*>(self)->ended_ = true;
  }

  csv_parser parser_{};
  Record record_;
  bool open_ = false;
  bool ended_ = false;
};

}  // namespace hashcrbm::io
