#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hashcrbm {

// Declared again here, so that the command-line parser compiles without Eigen.
enum class Decision : std::uint8_t;
enum class Descent : std::uint8_t;
enum class Inputs : std::uint8_t;
enum class Ranges : std::uint8_t;
enum class Retrieval : std::uint8_t;

namespace cli {

enum class Method : std::uint8_t { hash, cd, pcd, percloss };

/// What the program calls the values of an enumeration.
template <class Enum>
using Names = std::vector<std::pair<std::string, Enum>>;

template <class Enum>
std::string name_of(Enum value, const Names<Enum>& names) {
  return std::ranges::find(names, value, &Names<Enum>::value_type::second)->first;
}

/// Column names with commas between. Throws `UsageError`, which names `flag`, if one is empty.
std::vector<std::string> split_names(std::string_view list, std::string_view flag);

Names<Decision> decision_names();
Names<Descent> descent_names();
Names<Inputs> inputs_names();
Names<Method> method_names();
Names<Ranges> ranges_names();
Names<Retrieval> retrieval_names();

}  // namespace cli
}  // namespace hashcrbm
