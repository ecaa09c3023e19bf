#pragma once

#include <algorithm>
#include <cstdint>
#include <hashcrbm/tables/columns/column_finder.hpp>
#include <hashcrbm/tables/table.hpp>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace hashcrbm {

struct FirstColumns {
  std::size_t count = 0;
};

struct LastColumns {
  std::size_t count = 0;
};

struct NamedColumns {
  std::vector<std::string> names;
};

/// Which columns of a table are its labels.
using LabelSelection = std::variant<FirstColumns, LastColumns, NamedColumns>;

/// The labels that MEKA's `-C n` in a table's title gives: the first n columns, or the last −n.
inline std::optional<LabelSelection> meka_labels(const Table& table) {
  const std::string title = detail::lower_case(table.title());
  for (auto at = title.find("-c "); at != std::string::npos; at = title.find("-c ", at + 1)) {
    std::string_view rest = detail::trim(std::string_view(title).substr(at + 3));
    const bool from_end = detail::take_sign(rest);
    // Weka adds the name of each filter that it runs, after a hyphen.
    const auto count = static_cast<std::size_t>(std::min<std::uint64_t>(
        parse_whole(rest.substr(0, rest.find_first_of(" -"))).value_or(0), SIZE_MAX));
    if (count > 0 && (at == 0 || title[at - 1] == ' ' || title[at - 1] == ':')) {
      return from_end ? std::optional<LabelSelection>(std::in_place, LastColumns{count})
                      : std::optional<LabelSelection>(std::in_place, FirstColumns{count});
    }
  }
  return std::nullopt;
}

namespace detail {

/// For each column, whether it is a label.
inline std::vector<bool> label_mask(const Table& table, const LabelSelection& selection) {
  std::vector<bool> is_label(table.columns().size());
  if (const auto* const named = std::get_if<NamedColumns>(&selection)) {
    for (const Id column : find_columns(table, named->names, "label")) {
      is_label[column] = true;
    }
    return is_label;
  }
  const auto* const last = std::get_if<LastColumns>(&selection);
  const std::size_t count = last != nullptr ? last->count : std::get<FirstColumns>(selection).count;
  if (count > is_label.size()) {
    table.fail("it has ", is_label.size(), " columns, too few for ", count, " labels");
  }
  for (std::size_t i = 0; i < count; ++i) {
    is_label[last != nullptr ? is_label.size() - 1 - i : i] = true;
  }
  return is_label;
}

}  // namespace detail

/// The names of the columns that a selection chooses.
inline NamedColumns named_columns(const Table& table, const LabelSelection& selection) {
  const std::vector<bool> is_label = detail::label_mask(table, selection);
  NamedColumns named;
  for (std::size_t column = 0; column < is_label.size(); ++column) {
    if (is_label[column]) {
      named.names.push_back(table.columns()[column].name);
    }
  }
  return named;
}

}  // namespace hashcrbm
