#pragma once

#include <algorithm>
#include <array>
#include <hashcrbm/core/lists.hpp>
#include <hashcrbm/tables/values/name_index.hpp>
#include <hashcrbm/tables/values/quoted.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace hashcrbm::detail {

/// What marks a label in fastText's files.
inline constexpr std::string_view label_prefix = "__label__";

/// The rarer a separator is within a tag, the earlier it stands. The last six are the
/// wide bar, semicolon, commas and blank of Chinese and Japanese, and the Arabic comma.
inline constexpr std::array<std::string_view, 10> usual_separators{"|",
                                                                   ";",
                                                                   "\n",
                                                                   ",",
                                                                   "\xEF\xBD\x9C",
                                                                   "\xEF\xBC\x9B",
                                                                   "\xEF\xBC\x8C",
                                                                   "\xE3\x80\x81",
                                                                   "\xE3\x80\x80",
                                                                   "\xD8\x8C"};

/// The tags of one cell, by the one grammar of lists:
///
///     list   = "__label__" TAG ...  |  "<" TAG ">" ...  |  [NAME] OPEN items CLOSE  |  items
///     items  = item SEPARATOR item ...
///     item   = QUOTED  |  "np." NAME "(" item ")"  |  TAG
///
/// The first three forms delimit their own tags. Only the last, plain form needs its
/// column's separator. Reuse one: it keeps its memory.
class TagList {
 public:
  /// Without a `separator`, a plain list has the first of the usual ones that it holds.
  void read(std::string_view cell, std::string_view separator) {
    tags_.clear();
    fault_ = {};
    is_plain_ = false;
    cell = trim(cell);
    if (cell.starts_with(label_prefix)) {
      read_prefixed(cell);
    } else if (!read_angles(cell)) {
      tags_.clear();
      marks_ = outside_quotes(cell);
      const std::optional<Range> inside = inside_brackets({0, cell.size()});
      is_plain_ = !inside;
      in_braces_ = cell.starts_with('{');
      read_items(cell, inside.value_or(Range{0, cell.size()}), separator);
    }
  }

  [[nodiscard]] std::size_t size() const { return tags_.size(); }
  [[nodiscard]] std::string_view operator[](std::size_t i) const { return as_text(tags_[i]); }

  /// Counts each tag as if `rows` rows had this cell.
  void add_to(NameCounts& counts, std::size_t rows = 1) const {
    for (std::size_t i = 0; i < size(); ++i) {
      counts.add((*this)[i], rows);
    }
  }

  /// Why the cell cannot be read, or nothing.
  [[nodiscard]] std::string_view fault() const { return fault_; }

  [[nodiscard]] bool is_plain() const { return is_plain_; }

  /// What a plain list was split at, or nothing.
  [[nodiscard]] std::string_view separator() const { return separator_; }

 private:
  struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;

    [[nodiscard]] std::string_view of(std::string_view text) const {
      return text.substr(begin, end - begin);
    }
  };

  void add(std::string_view tag) {
    if (tag = trim(tag); !tag.empty()) {
      tags_.push_back(tag);
    }
  }

  void read_prefixed(std::string_view cell) {
    while (!cell.empty()) {
      cell.remove_prefix(label_prefix.size());
      const std::string_view tag = cell.substr(0, cell.find(label_prefix));
      cell.remove_prefix(tag.size());
      add(tag.substr(0, cell.empty() ? tag.size() : tag.find_last_not_of(" \t,;|") + 1));
    }
  }

  bool read_angles(std::string_view cell) {
    while (cell.starts_with('<') && has(cell, '>')) {
      add(cell.substr(1, cell.find('>') - 1));
      cell = trim(cell.substr(cell.find('>') + 1));
    }
    return cell.empty() && size() > 0;
  }

  /// Where the bracket at `open` closes, or the end of the cell.
  [[nodiscard]] std::size_t closing_bracket(std::size_t open) const {
    std::size_t at = open;
    for (std::size_t depth = 0; at < marks_.size(); ++at) {
      depth += has("[{(", marks_[at]) ? 1U : 0U;
      if (has("]})", marks_[at]) && --depth == 0) {
        break;
      }
    }
    return at;
  }

  /// The items of a list, set, tuple or vector as some language prints it. Round brackets around a
  /// single word, and those after an unknown name, are part of a tag.
  [[nodiscard]] std::optional<Range> inside_brackets(Range all) const {
    const std::size_t open = marks_.find_first_of("[{(");
    if (open == std::string::npos || closing_bracket(open) + 1 != all.end) {
      return std::nullopt;
    }
    const std::string_view name = Range{0, open}.of(marks_);
    const Range inside{open + 1, all.end - 1};
    const std::string_view items = inside.of(marks_);
    if (is_any_word(name, {"character", "integer", "numeric"}) && items == "0") {
      return Range{};
    }
    if (name.empty()) {
      const bool is_word_in_round_brackets = marks_[open] == '(' && !items.empty() &&
                                             items.find_first_of(",'\"") == std::string_view::npos;
      return is_word_in_round_brackets ? std::nullopt : std::optional(inside);
    }
    if (!is_any_word(name, {"c", "set", "frozenset", "list", "tuple", "array", "np.array",
                            "wrappedarray"})) {
      return std::nullopt;
    }
    const bool wraps_list = items.starts_with('[') || items.starts_with('{');
    return wraps_list ? Range{open + 2, closing_bracket(open + 1)} : inside;
  }

  /// In brackets it is a comma, or else blanks between quotes or numbers, as NumPy prints them.
  [[nodiscard]] std::string_view choose_separator(std::string_view marks,
                                                  std::string_view given) const {
    const auto holds = [&](std::string_view mark) {
      return !mark.empty() && marks.find(mark) != std::string_view::npos;
    };
    if (!is_plain_ && holds(",")) {
      return ",";
    }
    if (is_plain_ ? !given.empty() : holds(given)) {
      return given;
    }
    for (const std::string_view usual : usual_separators) {
      if (holds(usual) && (is_plain_ || usual != "\n")) {
        return usual;
      }
    }
    return !is_plain_ && are_literals(marks) ? " " : "";
  }

  /// Whether each word is a number, a truth value or in quotes.
  static bool are_literals(std::string_view marks) {
    while (!marks.empty()) {
      const std::string_view word = marks.substr(0, marks.find_first_of(" \n"));
      if (!is_quote(marks[word.size() - 1]) && !parse_number(word) &&
          !is_any_word(word, {"true", "false", "nan", "..."})) {
        return false;
      }
      marks = trim(marks.substr(word.size()));
    }
    return true;
  }

  /// A comma or a blank in round brackets belongs to its tag: Nuts (almond, pecan).
  void hide_round_brackets(Range range) {
    for (std::size_t at = range.begin, open = range.end; at < range.end; ++at) {
      if (marks_[at] == '(') {
        open = at;
      } else if (marks_[at] == ')' && open < at) {
        std::replace_if(&marks_[open], &marks_[at], [](char c) { return has(", ", c); }, '_');
        open = range.end;
      }
    }
  }

  void read_items(std::string_view cell, Range range, std::string_view given) {
    hide_round_brackets(range);
    separator_ = choose_separator(trim(range.of(marks_)), given);
    if (separator_ == " ") {
      std::replace_if(marks_.begin(), marks_.end(), is_space, ' ');
    }
    for (std::size_t at = range.begin; at < range.end && fault_.empty();) {
      const std::size_t end =
          separator_.empty() ? range.end : std::min(marks_.find(separator_, at), range.end);
      read_item(trim(Range{at, end}.of(cell)));
      at = end + separator_.size();
    }
  }

  void read_item(std::string_view item) {
    if (!is_plain_ && item.starts_with("np.") && item.ends_with(')') && has(item, '(')) {
      item = Range{item.find('(') + 1, item.size() - 1}.of(item);
    }
    if (item.empty()) {
      return;
    }
    const std::size_t open = item.size() > 1 && has("ub", item.front()) ? 1 : 0;
    if (closing_quote(item, open) == item.size() - 1) {
      add(unescaped(Range{open + 1, item.size() - 1}.of(item)));
    } else if (is_plain_) {
      add(item);
    } else {
      read_bare_item(item);
    }
  }

  /// An item that stands in brackets without quotes.
  void read_bare_item(std::string_view item) {
    const bool is_pair =
        in_braces_ && (has(item, '=') || item.find(": ") != std::string_view::npos);
    if (item == "...") {
      fault_ = "it was cut short when it was printed";
    } else if (is_pair || has("[{('\"", item.front())) {
      fault_ = "it holds an object, an inner list or a stray quote";
    } else if (!is_any_word(item, {"null", "nan"}) && item != "None") {
      add(item);
    }
  }

  Lists<char> tags_;
  std::string marks_;  // The cell, with underscores over marks that cannot end a tag.
  std::string_view separator_;
  std::string_view fault_;
  bool is_plain_ = false;
  bool in_braces_ = false;
};

}  // namespace hashcrbm::detail
