#pragma once

#include <algorithm>
#include <hashcrbm/data/table.hpp>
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
  for (const std::string& name : named.names) {
    const auto column = table.find(name);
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
