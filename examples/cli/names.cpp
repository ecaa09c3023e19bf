#include "names.hpp"

#include "commands.hpp"

namespace hashcrbm::cli {

std::vector<std::string> split_names(std::string_view list, std::string_view flag) {
  std::vector<std::string> names;
  for (std::size_t start = 0; start <= list.size();) {
    const std::size_t end = std::min(list.find(',', start), list.size());
    const std::string_view name = list.substr(start, end - start);
    const std::size_t first = name.find_first_not_of(" \t");
    if (first == std::string_view::npos) {
      throw UsageError(std::string(flag) + " has an empty name");
    }
    names.emplace_back(name.substr(first, name.find_last_not_of(" \t") + 1 - first));
    start = end + 1;
  }
  return names;
}

}  // namespace hashcrbm::cli
