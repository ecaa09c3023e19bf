#include "names.hpp"

#include <hashcrbm/decision/decision.hpp>
#include <hashcrbm/options/options.hpp>

namespace hashcrbm::cli {

Names<Decision> decision_names() {
  return {{"marginal", Decision::marginal}, {"joint", Decision::joint}, {"f1", Decision::f1}};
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
