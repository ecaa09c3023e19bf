#pragma once

#include <utf8proc.h>

#include <algorithm>
#include <hashcrbm/tables/values/words.hpp>
#include <optional>
#include <span>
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

inline std::string encode(std::span<const utf8proc_int32_t> points) {
  std::string text(4 * points.size(), '\0');
  auto* const bytes = reinterpret_cast<utf8proc_uint8_t*>(text.data());
  utf8proc_ssize_t length = 0;
  for (const utf8proc_int32_t point : points) {
    length += utf8proc_encode_char(point, bytes + length);
  }
  text.resize(static_cast<std::size_t>(length));
  return text;
}

inline std::optional<std::string> normalize(std::string_view text, bool fold) {
  thread_local CodePoints points;
  return decode(text, fold, points) ? std::optional(encode(points)) : std::nullopt;
}

}  // namespace hashcrbm::detail
