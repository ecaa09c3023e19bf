#pragma once

#include <algorithm>
#include <hashcrbm/fitting/shared_options.hpp>
#include <string>
#include <string_view>
#include <vector>

// How the program spells the library's names.
namespace hashcrbm::cli {

inline std::string with_hyphens(std::string_view name) {
  std::string spelled(name);
  std::ranges::replace(spelled, '_', '-');
  return spelled;
}

template <NamedEnum Enum>
std::string name_of(Enum value) {
  return with_hyphens(value_names(value).at(static_cast<std::size_t>(value)));
}

/// The flag that sets an option. `--folds` is taken by cross-validation.
inline std::string flag_of(std::string_view option) {
  return option == "code_bits" ? "--bits"
         : option == "folds"   ? "--models"
                               : "--" + with_hyphens(option);
}

/// Column names with commas between. Throws `UsageError`, which names `flag`, if one is empty.
std::vector<std::string> split_names(std::string_view list, std::string_view flag);

}  // namespace hashcrbm::cli
