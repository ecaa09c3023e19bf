#include "names.hpp"

#include <hashcrbm/model/options.hpp>
#include <hashcrbm/posterior/decisions/decision.hpp>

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

Names<Decision> decision_names() {
  return {{"marginal", Decision::marginal},
          {"joint", Decision::joint},
          {"f1", Decision::f1},
          {"macro-f1", Decision::macro_f1},
          {"precision", Decision::precision}};
}

Names<Descent> descent_names() { return {{"adaptive", Descent::adaptive}, {"sgd", Descent::sgd}}; }

Names<Inputs> inputs_names() {
  return {{"features", Inputs::features}, {"kernel", Inputs::kernel}};
}

Names<Method> method_names() {
  return {{"hash", Method::hash},
          {"cd", Method::cd},
          {"pcd", Method::pcd},
          {"percloss", Method::percloss}};
}

Names<Retrieval> retrieval_names() {
  return {{"hash", Retrieval::hash},
          {"shortlist", Retrieval::shortlist},
          {"all", Retrieval::all},
          {"both", Retrieval::both}};
}

Names<Ranges> ranges_names() { return {{"robust", Ranges::robust}, {"min-max", Ranges::min_max}}; }

}  // namespace hashcrbm::cli
