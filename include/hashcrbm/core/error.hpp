#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace hashcrbm {

/// The base of everything that the library throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument or option that the call cannot use.
class InvalidInput : public Error {
 public:
  using Error::Error;
};

/// A data or model file that cannot be read or written, or whose content is wrong.
class FileError : public Error {
 public:
  using Error::Error;
};

/// The progress callback asked `fit` to stop.
class Cancelled : public Error {
 public:
  using Error::Error;
};

namespace detail {

/// Some text or a number. Messages are lists of these, so that the code that formats them is
/// compiled once and not at every check.
class MessagePart {
 public:
  // NOLINTBEGIN(*-explicit-*): a message is written as a list of plain values
  MessagePart(std::string_view text) : text_(text) {}
  MessagePart(const char* text) : text_(text) {}
  MessagePart(const std::string& text) : text_(text) {}
  MessagePart(const char& letter) : text_(&letter, 1) {}

  template <class Number>
    requires std::is_arithmetic_v<Number>
  MessagePart(Number number) {
    if constexpr (std::floating_point<Number>) {
      kind_ = Kind::real;
      real_ = static_cast<double>(number);
    } else {
      kind_ = std::is_signed_v<Number> ? Kind::signed_whole : Kind::unsigned_whole;
      whole_ = static_cast<std::uint64_t>(number);
    }
  }
  // NOLINTEND(*-explicit-*)

  void print(std::ostream& out) const {
    if (kind_ == Kind::text) {
      out << text_;
    } else if (kind_ == Kind::real) {
      out << real_;
    } else if (kind_ == Kind::signed_whole) {
      out << static_cast<std::int64_t>(whole_);
    } else {
      out << whole_;
    }
  }

 private:
  enum class Kind : std::uint8_t { text, real, signed_whole, unsigned_whole };

  Kind kind_ = Kind::text;
  std::string_view text_;
  double real_ = 0;
  std::uint64_t whole_ = 0;
};

template <class T>
concept Printable = std::is_convertible_v<const T&, MessagePart>;

/// Numbers are written the same way in every locale.
inline std::string join(std::initializer_list<MessagePart> parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  for (const MessagePart& part : parts) {
    part.print(text);
  }
  return text.str();
}

template <Printable... Parts>
std::string message(const Parts&... parts) {
  return join({parts...});
}

template <std::derived_from<Error> Kind>
[[noreturn]] void throw_error(std::initializer_list<MessagePart> parts) {
  throw Kind(join(parts));
}

/// A check at the public boundary. The message is built only when it fails.
template <Printable... Parts>
constexpr void require(bool condition, const Parts&... parts) {
  if (!condition) {
    throw_error<InvalidInput>({parts...});
  }
}

constexpr void require_within(const char* name, auto value, auto low, auto high) {
  require(value >= low && value <= high, name, " must be from ", low, " to ", high, ", but is ",
          value);
}

void check_fitted(const auto& model) {
  require(model.fitted(), "the model has not been fitted: call fit or load first");
}

/// For a prediction whose scores may have overflowed.
inline void require_scorable(bool is_in_range) {
  require(is_in_range, "an input is too large for the model to score: scale the features");
}

/// Rows, features and labels are numbered in 32 bits.
inline void require_count(const char* things, std::int64_t count) {
  require(count >= 0 && count <= INT32_MAX, "there are ", count, ' ', things,
          ", and there must be from 0 to ", INT32_MAX);
}

}  // namespace detail
}  // namespace hashcrbm
