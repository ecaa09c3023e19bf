#pragma once

#include <cctype>
#include <sstream>
#include <string>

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

/// The programs keep the "C" locale, so only A to Z change.
inline std::string to_lower(std::string text) {
  for (char& c : text) {
    c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  return text;
}

}  // namespace hashcrbm::io
