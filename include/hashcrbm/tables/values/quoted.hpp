#pragma once

#include <charconv>
#include <cstdint>
#include <hashcrbm/tables/values/words.hpp>
#include <optional>
#include <string>
#include <string_view>

// Strings as JSON, Python, R and SQL write them inside a cell.
namespace hashcrbm::detail {

inline bool is_quote(char c) { return c == '\'' || c == '"'; }

/// Where the quote at `open` closes, if it does. An apostrophe within a word opens and closes none.
inline std::optional<std::size_t> closing_quote(std::string_view text, std::size_t open) {
  const auto in_word = [&](std::size_t at) {
    return at < text.size() && (is_letter(text[at]) || is_digit(text[at]));
  };
  const bool has_prefix = open > 0 && has("ub", text[open - 1]) && !in_word(open - 2);  // u'a'
  if (!is_quote(text[open]) ||
      (open > 0 && (text[open - 1] == '\\' || (in_word(open - 1) && !has_prefix)))) {
    return std::nullopt;
  }
  for (std::size_t at = open + 1; at < text.size(); at += text[at] == '\\' ? 2U : 1U) {
    if (text[at] == text[open]) {
      return in_word(at + 1) ? std::nullopt : std::optional(at);
    }
  }
  return std::nullopt;
}

/// `text` with underscores for all that is in quotes, so that a search finds only what is outside.
inline std::string outside_quotes(std::string_view text) {
  std::string outside(text);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (const auto close = is_quote(text[at]) ? closing_quote(text, at) : std::nullopt) {
      outside.replace(at + 1, *close - at - 1, *close - at - 1, '_');
      at = *close;
    }
  }
  return outside;
}

inline void append_utf8(std::uint32_t code, std::string& text) {
  const unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((more > 0 ? 0xFF80U >> more : 0) | (code >> (6 * more)));
  for (unsigned left = more; left-- > 0;) {
    text += static_cast<char>(0x80U | ((code >> (6 * left)) & 0x3FU));
  }
}

/// Takes a code point in one of the forms \xe9, \u00e9 and \U000000e9.
inline std::optional<std::uint32_t> take_code_point(std::string_view& text) {
  const std::size_t length = text.starts_with("\\x")   ? 4
                             : text.starts_with("\\u") ? 6
                             : text.starts_with("\\U") ? 10
                                                       : 0;
  std::uint32_t code = 0;
  if (length == 0 || length > text.size() ||
      std::from_chars(text.data() + 2, text.data() + length, code, 16).ptr !=
          text.data() + length ||
      code > 0x10FFFF) {
    return std::nullopt;
  }
  text.remove_prefix(length);
  return code;
}

/// What stands between two quotes, with its escapes decoded. An unknown one stays as it is.
inline std::string unescaped(std::string_view text) {
  constexpr std::string_view letters = "nrt\\/'\"";
  constexpr std::string_view meanings = "\n\r\t\\/'\"";
  std::string plain;
  while (!text.empty()) {
    if (const auto code = take_code_point(text)) {
      // JSON writes what lies beyond 16 bits as two surrogates.
      const auto low = *code >> 10U == 0x36 ? take_code_point(text) : std::nullopt;
      append_utf8(low ? 0x10000 + ((*code & 0x3FFU) << 10U) + (*low & 0x3FFU) : *code, plain);
    } else {
      const bool is_escape = text.size() > 1 && text.front() == '\\' && has(letters, text[1]);
      plain += is_escape ? meanings[letters.find(text[1])] : text.front();
      text.remove_prefix(is_escape ? 2 : 1);
    }
  }
  return plain;
}

}  // namespace hashcrbm::detail
