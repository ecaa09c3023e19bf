#pragma once

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <hashcrbm/core/error.hpp>
#include <istream>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace hashcrbm {

/// The longest line of a data file, in bytes.
inline constexpr std::size_t max_line_length = std::size_t{1} << 28U;

namespace detail {

inline std::ifstream open_input(const std::filesystem::path& path) {
  std::error_code ignored;  // A folder opens like a file, and libc++ then reads it as empty.
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  errno = 0;
  std::ifstream in(path, std::ios::binary);
  if (is_folder || in.fail()) {
    throw FileError(message("cannot read ", path.string(), ": ",
                            std::generic_category().message(is_folder ? EISDIR : errno)));
  }
  return in;
}

/// The lines of a text, whichever of LF, CRLF and CR ends them, without a byte-order mark.
class LineReader {
 public:
  LineReader(std::istream& in, std::string source) : in_(&in), source_(std::move(source)) {
    refill();
    if (unread_.starts_with("\xFF\xFE") || unread_.starts_with("\xFE\xFF")) {
      throw FileError(message(source_, ": it is UTF-16 text: save it as UTF-8"));
    }
    skip("\xEF\xBB\xBF");
  }

  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;

  /// Moves to the next line. False at the end of the text.
  bool next() {
    if (!refill()) {
      return false;
    }
    ++number_;
    line_.clear();
    do {
      // It looks a little way ahead at a time, since a text may have only one of the two ends.
      const std::string_view ahead = unread_.substr(0, 512);
      const std::string_view to_feed = ahead.substr(0, ahead.find('\n'));
      const std::size_t length = std::min(to_feed.find('\r'), to_feed.size());
      if (line_.size() + length > max_line_length) {
        fail("it is longer than the limit of ", max_line_length, " bytes");
      }
      line_ += unread_.substr(0, length);
      unread_.remove_prefix(length);
    } while (refill() && unread_.front() != '\n' && unread_.front() != '\r');
    skip("\r");
    skip("\n");
    return true;
  }

  [[nodiscard]] std::string_view line() const { return line_; }

  /// Counts from 1.
  [[nodiscard]] std::size_t number() const { return number_; }

  /// Throws `FileError` about the current line.
  template <Printable... Parts>
  [[noreturn]] void fail(const Parts&... cause) const {
    throw FileError(message(source_, ", line ", number_, ": ", cause...));
  }

 private:
  /// Whether there is anything left to read.
  bool refill() {
    if (unread_.empty()) {
      in_->read(buffer_.data(), std::ssize(buffer_));
      if (in_->bad()) {
        throw FileError(message(source_, ": it cannot be read past line ", number_));
      }
      unread_ = {buffer_.data(), static_cast<std::size_t>(in_->gcount())};
    }
    return !unread_.empty();
  }

  void skip(std::string_view prefix) {
    if (refill() && unread_.starts_with(prefix)) {
      unread_.remove_prefix(prefix.size());
    }
  }

  std::istream* in_;
  std::string source_;
  std::string buffer_ = std::string(std::size_t{1} << 16U, '\0');
  std::string_view unread_;  // Part of `buffer_`.
  std::string line_;
  std::size_t number_ = 0;
};

}  // namespace detail
}  // namespace hashcrbm
