#pragma once

#include <algorithm>
#include <hashcrbm/tables/columns/column_cells.hpp>
#include <hashcrbm/tables/values/tag_list.hpp>
#include <string>
#include <string_view>

// What separates the tags in a column's plain lists.
namespace hashcrbm::detail {

/// The result of splitting names at a mark. If the mark separates tags, most pieces recur in
/// other names. If it belongs to the names, as the blank of "science fiction" does, few do.
struct Splitting {
  std::size_t names = 0;  ///< How many hold the mark.
  double recurring = 0;   ///< The share of their pieces that occur more than once.
  bool gives_numbers = true;
  /// Whether one piece, such as "not" or "and", joins the others in each name.
  bool has_link_word = false;
  std::string_view example;

  Splitting(const NameIndex& all, std::string_view mark) {
    NameCounts pieces;
    std::vector<Id> of_split_names;
    NameCounts leading;
    TagList list;
    for (std::size_t i = 0; i < all.size(); ++i) {
      list.read(all[i], mark);
      for (std::size_t piece = 0; piece < list.size(); ++piece) {
        const Id id = pieces.add(list[piece]);
        if (piece + 1 < list.size()) {
          leading.add(list[piece]);
        }
        if (list.size() > 1) {
          of_split_names.push_back(id);
          gives_numbers = gives_numbers && parse_whole(list[piece]);
        }
      }
      example = list.size() > 1 && names++ == 0 ? all[i] : example;
    }
    for (const Id piece : of_split_names) {
      recurring += pieces.counts[piece] > 1 ? 1 : 0;
    }
    for (std::size_t i = 0; i < leading.size(); ++i) {
      has_link_word |= names > 1 && leading.counts[i] >= names && !all.find(leading.names[i]);
    }
    recurring /= static_cast<double>(std::max<std::size_t>(of_split_names.size(), 1));
  }

  [[nodiscard]] bool separates_tags() const { return recurring >= 0.75; }
};

[[noreturn]] inline void fail_at_mark(const ColumnCells& cells, const NameIndex& lists,
                                      std::string_view example, std::string_view mark) {
  std::size_t i = 0;
  while (i + 1 < lists.size() && lists[i].find(example) == std::string_view::npos) {
    ++i;
  }
  cells.fail_at(lists[i], excerpt(example), " may be one tag, or several with ", excerpt(mark),
                " between: ", pass_option("tag_separator"),
                " with the mark between tags, or with one that no cell holds");
}

/// Throws if another mark seems to separate tags as well.
inline void check_other_marks(const ColumnCells& cells, const NameIndex& lists,
                              std::string_view separator) {
  NameCounts tags;
  NameIndex marks;
  TagList list;
  for (std::size_t i = 0; i < lists.size(); ++i) {
    list.read(lists[i], separator);
    list.add_to(tags);
  }
  for (std::size_t i = 0; i < tags.size(); ++i) {
    for (const char& c : tags.names[i]) {
      if (has("|;,\t#/\\+&*~^@$=>!", c)) {
        marks.insert({&c, 1});
      }
    }
  }
  for (std::size_t i = 0; i < marks.size(); ++i) {
    // A usual separator may be a typo in one cell. Another mark is a separator only if it splits a
    // quarter of the tags.
    const Splitting split(tags.names, marks[i]);
    if (split.separates_tags() &&
        (has("|;,", marks[i].front()) || 4 * split.names >= tags.size())) {
      fail_at_mark(cells, lists, split.example, marks[i]);
    }
  }
}

/// Whether a plain cell looks like a truncated list, or one in an unsupported form. The test is
/// stricter if other cells are lists in brackets (`marked`), since a tag would get two spellings.
inline bool is_broken_list(std::string_view cell, bool marked) {
  const std::size_t bracket = cell.find_first_of("[{(");
  const bool is_range =
      has(cell, ':') && cell.find_first_not_of("0123456789:") == std::string_view::npos;
  return (bracket < cell.size() - 1 && has("[{'\"", cell[bracket + 1])) ||
         (marked && (has("[<", cell.front()) || is_missing_word(cell) || is_range));
}

/// Whether a list holds a score or a flag for each label, and so names none.
inline bool holds_scores(const TagList& list) {
  bool has_fraction = false;
  for (std::size_t i = 0; i < list.size(); ++i) {
    const std::optional<double> number = parse_number(list[i]);
    if (!number || std::abs(*number) > 1) {
      return false;
    }
    has_fraction = has_fraction || *number != std::floor(*number);
  }
  return list.size() > (has_fraction ? 1U : 2U);
}

/// The first of the usual separators that a plain list holds, or else a blank if the words between
/// blanks recur. Empty if each cell is one tag. Throws where that is not sure.
inline std::string find_tag_separator(const ColumnCells& cells, const NameCounts& values) {
  NameIndex lists;
  const std::string_view* first = usual_separators.data() + usual_separators.size();
  TagList list;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (list.read(values.names[i], ""); holds_scores(list)) {
      cells.fail_at(
          values.names[i], excerpt(values.names[i]),
          " seems to give labels by position, but then every cell needs a 0 or 1 for each. "
          "If these are tags, ",
          pass_option("tag_separator"));
    }
    if (list.is_plain()) {
      lists.insert(values.names[i]);
      first = std::find(usual_separators.data(), first, list.separator());
    }
  }
  for (std::size_t i = 0; i < lists.size(); ++i) {
    if (is_broken_list(lists[i], lists.size() < values.size())) {
      cells.fail_at(lists[i], excerpt(lists[i]),
                    R"( is no whole list of tags: write it like ["a", "b"] or a|b, or )",
                    pass_option("tag_separator"));
    }
  }
  const std::string_view separator =
      first < usual_separators.data() + usual_separators.size() ? *first : "";
  check_other_marks(cells, lists, separator);
  if (separator.empty()) {
    const Splitting split(lists, " ");
    if ((split.separates_tags() && !split.has_link_word) ||
        (split.names > 0 && split.gives_numbers)) {
      return " ";
    }
    if (split.recurring > 0.5) {
      fail_at_mark(cells, lists, split.example, " ");
    }
  }
  return std::string(separator);
}

}  // namespace hashcrbm::detail
