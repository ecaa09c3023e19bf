#pragma once

#include <algorithm>
#include <hashcrbm/tables/columns/encode_tags.hpp>
#include <string_view>
#include <vector>

// How a model of format version 1 splits a list of tags. It is frozen: the labels of such a model
// are the pieces that it made.
namespace hashcrbm::detail {

/// A list, set or tuple as JSON, Python or SQL writes it. Round brackets may also be part of a tag.
inline bool is_in_brackets(std::string_view list) {
  const bool opens_tuple = list == "()" || list.starts_with("('") || list.starts_with("(\"");
  return (list.starts_with('[') && list.ends_with(']')) ||
         (list.starts_with('{') && list.ends_with('}')) || (opens_tuple && list.ends_with(')'));
}

/// The tags of one cell. A tag in quotes may hold a separator.
inline std::vector<std::string_view> split_version_1_tags(std::string_view list,
                                                          std::string_view separators) {
  list = trim(list);
  if (is_in_brackets(list)) {
    list = list.substr(1, list.size() - 2);
  }
  std::vector<std::string_view> tags;
  for (list = trim(list); !list.empty(); list = trim(list)) {
    const bool opens_quote = list.front() == '\'' || list.front() == '"';
    const std::size_t close = opens_quote ? list.find(list.front(), 1) : std::string_view::npos;
    const std::size_t from = close == std::string_view::npos ? 0 : close;
    const std::size_t end = std::min(list.find_first_of(separators, from), list.size());
    std::string_view tag = trim(list.substr(0, end));
    if (tag.size() - 1 == close && opens_quote) {
      tag = tag.substr(1, close - 1);
    }
    if (!tag.empty()) {
      tags.push_back(tag);
    }
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return tags;
}

inline const bool splits_older_tags = (split_older_tags = split_version_1_tags) != nullptr;

}  // namespace hashcrbm::detail
