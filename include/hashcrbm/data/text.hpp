#pragma once

#include <algorithm>
#include <hashcrbm/data/parse_number.hpp>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

// What the words in a data file mean. It is the same in every format, and in every locale.
namespace hashcrbm {
namespace detail {

inline constexpr std::string_view blanks = " \t";

inline std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

inline char lower_letter(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

/// Only A to Z change.
inline std::string lower_case(std::string text) {
  for (char& c : text) {
    c = lower_letter(c);
  }
  return text;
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
  return is_any_word(text, {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n"});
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
  std::string shown = "\"";
  for (const char c : text.substr(0, limit)) {
    shown += static_cast<unsigned char>(c) < ' ' ? '?' : c;
  }
  shown += text.size() > limit ? "...\"" : "\"";
  return shown;
}

}  // namespace hashcrbm
