// Files that release 0.1.0 saved.
#include <string>

#include "model/version_1/recorded.hpp"
#include "support/catch.hpp"
#include "support/round_trip.hpp"

namespace version_1_test {

using namespace hashcrbm;

template <class Model>
Model check_recorded(const std::string& name) {
  CAPTURE(name);
  const auto [options, model, X, p, p_given] =
      support::from_version_1<version_1::Recorded<Model>>("recorded_" + name);
  const auto gap = [](const auto& now, const Matrix<double>& then) {
    return (now.template cast<double>() - then).cwiseAbs().maxCoeff();
  };
  CHECK(gap(model.predict_proba(X), p) < 1e-5);
  CHECK(gap(model.predict_proba(X, version_1::first_label_on(6, 4)), p_given) < 1e-5);
  CHECK((options.seed == 7 && model.options().seed == 7 && model.options().max_epochs == 5));
  return model;
}

TEST_CASE("version 1 models predict as they did, inside a user's own saved type too") {
  check_recorded<HashCRBM<float, 32, HashtronDirectory>>("hashtron");
  check_recorded<HashCRBM<float, Dynamic, version_1::FirstSets>>("own_retriever");
  check_recorded<HashCRBM<float, Dynamic, ExhaustiveRetriever>>("all");
  CHECK(check_recorded<HashCRBM<double, 5>>("paper_double").report().trials.size() == 4);
  CHECK(check_recorded<HashCRBM<float>>("kernel_vote").report().vote_share > 0);
}

TEST_CASE("the plain type opens a version 1 model with any of the library's retrievers") {
  CHECK(check_recorded<HashCRBM<float>>("hashtron").retriever().code_bits() == 32);
  CHECK(check_recorded<HashCRBM<float>>("all").options().retriever == Retrieval::all);
  const auto shortlist = support::from_version_1<HashCRBM<float>>("shortlist");
  CHECK(shortlist.options().retriever == Retrieval::shortlist);
  CHECK_THROWS_WITH(shortlist.retriever(), contains("do not come from a HashRetriever"));
}

TEST_CASE("a version 1 model from the program keeps its columns, and its file says its version") {
  const auto model = support::from_version_1<HashCRBM<float, 7>>("hash");
  CHECK(model.schema().value_or(Schema{}).label_names() ==
        std::vector<std::string>{"right", "up", "red"});
  std::istringstream old(support::version_1_bytes("hash"));
  std::istringstream again(support::saved_bytes(model));
  const ModelFile file(old);
  CHECK((file.format_version() == 1 && file.kind() == "HashCRBM"));
  CHECK(ModelFile(again).format_version() == 2);
}

}  // namespace version_1_test
