#pragma once

#include <cctype>
#include <sstream>
#include <string>
#include <string_view>

namespace hashcrbm::io {

template <class T>
concept Streamable = requires(std::ostream& out, const T& value) { out << value; };

/// Text and numbers, end to end.
template <Streamable... Parts>
std::string concatenate(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// Text as it must be written in HTML or SVG to stay text.
inline std::string markup_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_markup = std::string_view("<>&\"'").find(c) != std::string_view::npos;
    escaped += is_markup ? concatenate("&#", int{c}, ';') : std::string(1, c);
  }
  return escaped;
}

/// The programs keep the "C" locale, so only A to Z change.
inline std::string to_lower(std::string text) {
  for (char& c : text) {
    c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  return text;
}

}  // namespace hashcrbm::io
