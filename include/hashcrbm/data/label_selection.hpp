#pragma once

#include <algorithm>
#include <hashcrbm/data/column_finder.hpp>
#include <hashcrbm/data/table.hpp>
#include <optional>
#include <string>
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
  const std::string_view title = table.title();
  for (auto at = title.find("-C "); at != std::string_view::npos; at = title.find("-C ", at + 1)) {
    std::string_view number = detail::trim(title.substr(at + 3));
    const bool from_end = number.starts_with('-');
    number = number.substr(from_end ? 1 : 0, number.find(' ') - (from_end ? 1 : 0));
    const auto count = detail::parse_whole(number);
    if (count > 0U && (at == 0 || title[at - 1] == ' ' || title[at - 1] == ':')) {
      return from_end ? LabelSelection(LastColumns{*count}) : FirstColumns{*count};
    }
  }
  return std::nullopt;
}

namespace detail {

inline std::vector<bool> mark_range(const Table& table, std::size_t count, bool from_end) {
  std::vector<bool> is_label(table.columns().size());
  if (count > is_label.size()) {
    table.fail("it has ", is_label.size(), " columns, too few for ", count, " labels");
  }
  const auto size = static_cast<std::ptrdiff_t>(count);
  std::fill_n(from_end ? is_label.end() - size : is_label.begin(), size, true);
  return is_label;
}

inline std::vector<bool> mark_labels(const Table& table, FirstColumns first) {
  return mark_range(table, first.count, false);
}

inline std::vector<bool> mark_labels(const Table& table, LastColumns last) {
  return mark_range(table, last.count, true);
}

inline std::vector<bool> mark_labels(const Table& table, const NamedColumns& named) {
  std::vector<bool> is_label(table.columns().size());
  const ColumnFinder finder(table, named.names);
  for (const std::string& name : named.names) {
    const auto column = finder.find(name);
    if (!column) {
      table.fail("it has no column for the label ", excerpt(name));
    }
    is_label[*column] = true;
  }
  return is_label;
}

/// For each column, whether it is a label.
inline std::vector<bool> label_mask(const Table& table, const LabelSelection& selection) {
  return std::visit([&](const auto& chosen) { return mark_labels(table, chosen); }, selection);
}

}  // namespace detail
}  // namespace hashcrbm
