#pragma once

#include <utf8proc.h>

#include <algorithm>
#include <cstdint>
#include <hashcrbm/values/words.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hashcrbm::detail {

using CodePoints = std::vector<utf8proc_int32_t>;

/// Decodes UTF-8 into the normal form NFKC, without invisible characters and, if `fold` is set,
/// without case. False if the text is not UTF-8.
inline bool decode(std::string_view text, bool fold, CodePoints& points) {
  points.resize(text.size());
  if (std::all_of(text.begin(), text.end(), is_ascii)) {  // Most text is, and this is far faster.
    std::transform(text.begin(), text.end(), points.begin(),
                   [fold](char c) { return fold ? lower_letter(c) : c; });
    return true;
  }
  const auto options =
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT |
                                     UTF8PROC_IGNORE | (fold ? UTF8PROC_CASEFOLD : 0));
  const auto decompose = [&] {
    return utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                              std::ssize(text), points.data(), std::ssize(points), options);
  };
  const utf8proc_ssize_t length = decompose();
  if (length < 0) {
    return false;
  }
  if (length > std::ssize(points)) {
    points.resize(static_cast<std::size_t>(length));
    decompose();
  }
  points.resize(static_cast<std::size_t>(utf8proc_normalize_utf32(points.data(), length, options)));
  return true;
}

inline std::optional<std::string> normalize(std::string_view text, bool fold) {
  thread_local CodePoints points;
  if (!decode(text, fold, points)) {
    return std::nullopt;
  }
  const utf8proc_ssize_t count = std::ssize(points);
  points.push_back(0);  // The bytes are written in place, and end with a zero.
  const utf8proc_ssize_t bytes = utf8proc_reencode(points.data(), count, utf8proc_option_t{});
  return std::string(reinterpret_cast<const char*>(points.data()), static_cast<std::size_t>(bytes));
}

}  // namespace hashcrbm::detail
