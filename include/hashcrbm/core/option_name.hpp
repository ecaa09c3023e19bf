#pragma once

#include <string>
#include <string_view>

// How a message names an option. The name is chosen as the message is built, so no finished message
// is ever rewritten, with the user's own text in it.
namespace hashcrbm::detail {

/// A program whose options have flags sets this before it calls the library.
inline std::string (*flag_of_option)(std::string_view name) = nullptr;

inline std::string option_name(std::string_view name) {
  return flag_of_option != nullptr ? flag_of_option(name) : std::string(name);
}

inline std::string pass_option(std::string_view name) {
  return (flag_of_option != nullptr ? "pass " : "pass the option ") + option_name(name);
}

}  // namespace hashcrbm::detail
