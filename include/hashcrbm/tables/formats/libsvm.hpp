#pragma once

#include <algorithm>
#include <filesystem>
#include <hashcrbm/tables/columns/label_selection.hpp>
#include <hashcrbm/tables/formats/line_reader.hpp>
#include <hashcrbm/tables/table.hpp>
#include <hashcrbm/tables/values/words.hpp>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hashcrbm {

/// The one named column of a LIBSVM table: each row's labels, with commas between.
inline NamedColumns libsvm_labels() { return {{"labels"}}; }

namespace detail {

class LibsvmReader {
 public:
  LibsvmReader(std::istream& in, const std::string& source, Batches batches)
      : lines_(in, source), table_(source, std::move(batches)) {
    table_.add_column(
        {.name = libsvm_labels().names.front(), .type = ColumnType::written, .values = {""}}, 1);
    table_.set_numbered({});
  }

  Table read() && {
    while (lines_.next()) {
      rest_ = trim(lines_.line().substr(0, lines_.line().find('#')));
      // Writers put one blank between the labels and the features, even where there are neither.
      if (rest_.empty() && lines_.line() != " ") {
        continue;
      }
      if (rows_ > 0 || stated_rows_ || !read_header()) {
        read_row();
      }
    }
    if (stated_rows_ && *stated_rows_ != rows_) {
      table_.fail("its header gives ", *stated_rows_, " rows, but it has ", rows_);
    }
    return std::move(table_);
  }

 private:
  /// Which indices, of features or of labels, have occurred.
  struct IndexRange {
    bool zero = false;
    Id end = 0;
    std::optional<Id> count;  ///< What the header gives, if there is one.

    /// They count from 1 unless a 0 has occurred, or the header's count also fits them from 0.
    [[nodiscard]] Numbered range() const {
      const Id first = zero || end <= count.value_or(0) ? 0 : 1;
      return {.first = first, .count = count.value_or(end - first)};
    }
  };

  /// Commas also end a label.
  static bool is_stop(char c, bool in_labels) {
    return c == ' ' || c == '\t' || (in_labels && c == ',');
  }

  [[nodiscard]] std::string_view upcoming_token(bool in_labels) const {
    std::size_t end = 0;
    while (end < rest_.size() && !is_stop(rest_[end], in_labels)) {
      ++end;
    }
    return rest_.substr(0, end);
  }

  std::string_view next_token(bool in_labels = false) {
    const std::string_view token = upcoming_token(in_labels);
    rest_.remove_prefix(token.size());
    while (!rest_.empty() && is_stop(rest_.front(), in_labels)) {
      rest_.remove_prefix(1);
    }
    return token;
  }

  /// A header is the counts of the rows, the features and perhaps the labels, and nothing else.
  bool read_header() {
    const std::string_view line = rest_;
    const auto rows = parse_whole(next_token());
    const auto features = parse_whole(next_token());
    const bool states_labels = !rest_.empty();
    const auto labels = states_labels ? parse_whole(next_token()) : 0;
    if (!rows || !features || !labels || !rest_.empty()) {
      rest_ = line;
      return false;
    }
    if (*features > max_columns || *labels > max_labels) {
      lines_.fail("the header gives ", *features, " features and ", *labels,
                  " labels, but the limits are ", max_columns, " and ", max_labels);
    }
    stated_rows_ = rows;
    features_.count = static_cast<Id>(*features);
    labels_.count = states_labels ? std::optional(static_cast<Id>(*labels)) : std::nullopt;
    return true;
  }

  void read_row() {
    cells_.assign(1, read_labels());
    while (!rest_.empty()) {
      const std::string_view entry = next_token();
      const std::size_t colon = entry.find(':');
      if (colon == std::string_view::npos) {
        fail(entry, "a feature must be index:value, not ", excerpt(entry));
      }
      if (entry.substr(0, colon) != "qid") {
        const Id feature = index(entry.substr(0, colon), "feature", features_, max_columns);
        const auto value = parse_number(entry.substr(colon + 1));
        if (!value) {
          fail(entry, "the value in ", excerpt(entry), " is not a finite number");
        }
        cells_.push_back({.column = feature + 1, .value = *value});
      }
    }
    table_.set_numbered(
        {.features = features_.range(), .labels = labels_.count ? labels_.range() : Numbered{}});
    table_.add_row(cells_, lines_.number());
    ++rows_;
  }

  /// Everything before the first feature.
  Cell read_labels() {
    list_.clear();
    while (!rest_.empty() && !has(upcoming_token(true), ':')) {
      const Id label = index(next_token(true), "label", labels_, UINT32_MAX - 1);
      list_.append(list_.empty() ? 0 : 1, ',').append(std::to_string(label));
    }
    return table_.cell_for(0, list_);
  }

  Id index(std::string_view text, const char* what, IndexRange& seen, std::size_t limit) const {
    const auto number = parse_whole(text);
    if (!number || *number > limit) {
      fail(text, "a ", what, " must be a whole number from 0 to the limit of ", limit, ", not ",
           excerpt(text));
    }
    seen.zero = seen.zero || *number == 0;
    seen.end = std::max(seen.end, static_cast<Id>(*number + 1));
    if (seen.count && seen.end - (seen.zero ? 0 : 1) > *seen.count) {
      fail(text, "the ", what, "s go beyond the ", *seen.count, " that the header gives");
    }
    return static_cast<Id>(*number);
  }

  /// `place` is part of the line. The column is that of its first character.
  template <Printable... Parts>
  [[noreturn]] void fail(std::string_view place, const Parts&... cause) const {
    throw FileError(message(table_.source(), ", line ", lines_.number(), ", column ",
                            place.data() - lines_.line().data() + 1, ": ", cause...));
  }

  LineReader lines_;
  Table table_;
  std::optional<std::uint64_t> stated_rows_;  // By the header, if there is one.
  std::uint64_t rows_ = 0;
  IndexRange features_;
  IndexRange labels_;
  std::string_view rest_;  // Of the current line.
  std::string list_;
  std::vector<Cell> cells_;
};

}  // namespace detail

/// Reads multi-label LIBSVM, `3,17 1:0.5 8:2`, with or without the `rows features labels` header of
/// the Extreme Classification repository: `make_dataset(read_libsvm(path), libsvm_labels())`.
///
/// A feature is known by its index, so a later file may be narrower or wider than the training
/// file. Throws `FileError` with the line, the column and the cause of the first fault.
inline Table read_libsvm(std::istream& in, const std::string& source, Batches batches = {}) {
  return detail::LibsvmReader(in, source, std::move(batches)).read();
}

inline Table read_libsvm(const std::filesystem::path& path) {
  std::ifstream in = detail::open_input(path);
  return read_libsvm(in, path.string());
}

}  // namespace hashcrbm
