#pragma once

#include <algorithm>
#include <hashcrbm/tables/values/parse_number.hpp>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the words in a data file mean. It is the same in every format, and in every locale.
namespace hashcrbm {
namespace detail {

inline constexpr std::string_view blanks = " \t";

inline bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_space(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

/// For short texts, where a loop is quicker than a call to `memchr`.
inline bool has(std::string_view text, char c) {
  for (const char other : text) {
    if (other == c) {
      return true;
    }
  }
  return false;
}

inline bool is_ascii(char c) { return static_cast<unsigned char>(c) < 128; }

inline char lower_letter(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

/// Only A to Z, in either case.
inline bool is_letter(char c) { return lower_letter(c) >= 'a' && lower_letter(c) <= 'z'; }

/// Only A to Z change.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    c = lower_letter(c);
  }
  return lower;
}

/// Whether `text` is the lower-case `word`, in any case.
inline bool is_word(std::string_view text, std::string_view word) {
  bool same = text.size() == word.size();
  for (std::size_t i = 0; same && i < text.size(); ++i) {
    same = lower_letter(text[i]) == word[i];
  }
  return same;
}

inline bool is_any_word(std::string_view text, std::initializer_list<std::string_view> words) {
  for (const std::string_view word : words) {
    if (is_word(text, word)) {
      return true;
    }
  }
  return false;
}

/// What spreadsheets, R, pandas and databases write where they have no number.
inline bool is_missing_word(std::string_view text) {
  return text.empty() ||
         (!is_digit(text.back()) && is_any_word(text, {"?", "na", "n/a", "#n/a", "<na>", "nan",
                                                       "nat", "null", "none", "\\n"}));
}

inline std::optional<bool> as_flag(double number) {
  return number == 0 || number == 1 ? std::optional<bool>(number == 1) : std::nullopt;
}

}  // namespace detail

/// Yes or no, as a label may be spelled: 1, 1.0, true, yes, t or y in any case, and their
/// opposites.
inline std::optional<bool> parse_flag(std::string_view text) {
  if (const auto number = parse_number(text)) {
    return detail::as_flag(*number);
  }
  const bool yes = detail::is_any_word(text, {"true", "yes", "t", "y"});
  if (!yes && !detail::is_any_word(text, {"false", "no", "f", "n"})) {
    return std::nullopt;
  }
  return yes;
}

/// Text from a file as a message shows it: in quotes, short, and without control characters.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t limit = 60;
  std::size_t length = std::min(text.size(), limit);
  while (length > limit - 3 && length < text.size() && (text[length] & '\xC0') == '\x80') {
    --length;  // To the start of a character of UTF-8.
  }
  std::string shown = "\"";
  for (const char c : text.substr(0, length)) {
    shown += static_cast<unsigned char>(c) < ' ' ? '?' : c;
  }
  shown += text.size() > limit ? "...\"" : "\"";
  return shown;
}

/// Excerpts with commas between. A long list ends after its first few.
inline std::string excerpts(const std::vector<std::string>& names) {
  constexpr std::size_t most = 12;
  const std::size_t shown = names.size() <= most ? names.size() : most / 2;
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) {
    text += (i > 0 ? ", " : "") + excerpt(names[i]);
  }
  return shown < names.size() ? text + " and " + std::to_string(names.size() - shown) + " more"
                              : text;
}

}  // namespace hashcrbm
