#pragma once

#include <hashcrbm/tables/values/words.hpp>
#include <string>
#include <string_view>

namespace hashcrbm::detail {

/// Takes one line of ARFF apart. Blanks around a token do not count, and a `%` where a token could
/// start begins a comment.
class ArffScanner {
 public:
  struct Token {
    std::string_view text;  ///< Valid until the next token is read.
    bool quoted = false;
    bool closed = true;  ///< False if the line ends inside the quotes.
  };

  void start(std::string_view line) {
    rest_ = line;
    advance(0);
  }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  /// Passes `symbol` if it comes next.
  bool accept(char symbol) {
    const bool found = rest_.starts_with(symbol);
    if (found) {
      advance(1);
    }
    return found;
  }

  /// The quoted text that comes next, or else the text up to one of `stops`.
  Token token(std::string_view stops) {
    if (rest_.starts_with('\'') || rest_.starts_with('"')) {
      return quoted_token();
    }
    std::size_t length = 0;
    while (length < rest_.size() && !has(stops, rest_[length]) && !comment_follows(length)) {
      ++length;
    }
    const Token bare{.text = trim(rest_.substr(0, length))};
    advance(length);
    return bare;
  }

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\t'; }

  [[nodiscard]] bool comment_follows(std::size_t at) const {
    return is_blank(rest_[at]) && rest_.substr(at + 1).starts_with('%');
  }

  void advance(std::size_t length) {
    while (length < rest_.size() && is_blank(rest_[length])) {
      ++length;
    }
    rest_.remove_prefix(length);
    if (rest_.starts_with('%')) {
      rest_ = {};
    }
  }

  Token quoted_token() {
    unescaped_.clear();
    std::size_t at = 1;
    for (; at < rest_.size() && rest_[at] != rest_.front(); ++at) {
      const bool escape = rest_[at] == '\\' && at + 1 < rest_.size();
      unescaped_ += escape ? escaped(rest_[++at]) : rest_[at];
    }
    const bool closed = at < rest_.size();
    advance(closed ? at + 1 : at);
    return {.text = unescaped_, .quoted = true, .closed = closed};
  }

  static char escaped(char c) {
    switch (c) {
      case 'n':
        return '\n';
      case 'r':
        return '\r';
      case 't':
        return '\t';
      default:
        return c;
    }
  }

  std::string_view rest_;
  std::string unescaped_;
};

}  // namespace hashcrbm::detail
