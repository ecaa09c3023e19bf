#pragma once

#include <algorithm>
#include <array>
#include <hashcrbm/tables/columns/label_selection.hpp>
#include <hashcrbm/tables/formats/line_reader.hpp>
#include <hashcrbm/tables/table.hpp>
#include <hashcrbm/tables/values/tag_list.hpp>
#include <istream>
#include <string>
#include <string_view>

namespace hashcrbm {

/// The labels of a fastText table, whose two columns are `text` and `tags`.
inline NamedColumns fasttext_labels() { return {{"tags"}}; }

namespace detail {

/// Where the next word that is a label starts, or the end of the line.
inline std::size_t find_label(std::string_view line) {
  std::size_t at = line.find(label_prefix);
  while (at != std::string_view::npos && at > 0 && !is_space(line[at - 1])) {
    at = line.find(label_prefix, at + 1);
  }
  return std::min(at, line.size());
}

/// Where the label at `start` ends: at a blank, which may be a no-break or a wide one.
inline std::size_t end_of_label(std::string_view line, std::size_t start) {
  const std::string_view word = line.substr(start, line.find_first_of(" \t\r\n", start) - start);
  return start + std::min({word.size(), word.find("\xC2\xA0"), word.find("\xE3\x80\x80")});
}

inline Table read_text_lines(std::istream& in, const std::string& source,
                             const std::array<std::string, 2>& names, const Batches& batches) {
  Table table(source, batches);
  table.add_column(
      {.name = names[0], .type = ColumnType::written, .values = {""}, .is_prose = true}, 1);
  table.add_column({.name = names[1], .type = ColumnType::written, .values = {""}}, 1);
  std::string text;
  std::string labels;
  for (LineReader lines(in, source); lines.next();) {
    text.clear();
    labels.clear();
    for (std::string_view rest = lines.line(); !rest.empty();) {
      const std::size_t start = find_label(rest);
      const std::size_t end = end_of_label(rest, start);
      text += rest.substr(0, start);
      labels += rest.substr(start, end - start);
      rest.remove_prefix(end);
    }
    std::array cells{table.cell_for(0, trim(text)), table.cell_for(1, labels)};
    table.add_row(cells, lines.number());
  }
  return table;
}

}  // namespace detail

/// Reads fastText's format, `__label__a __label__b the text`, with a row for each line:
/// `make_dataset(read_fasttext(in, "posts.txt"), fasttext_labels())`. Labels may stand anywhere in
/// a line, or be absent. `source` is what messages call the stream.
inline Table read_fasttext(std::istream& in, const std::string& source,
                           const Batches& batches = {}) {
  return detail::read_text_lines(in, source, {"text", fasttext_labels().names.front()}, batches);
}

}  // namespace hashcrbm
