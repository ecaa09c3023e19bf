// Files that earlier releases saved: format version 1 by 0.1.0, and version 2 by 0.2.0.
#include <string>

#include "model/version_1/recorded.hpp"
#include "model/version_2/recorded.hpp"
#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace older_files_test {

using namespace hashcrbm;

double largest_gap(const auto& now, const Matrix<double>& then) {
  return (now.template cast<double>() - then).cwiseAbs().maxCoeff();
}

template <class Model>
Model check_recorded(const std::string& name, const std::string& version = "1") {
  CAPTURE(name);
  const auto [options, model, X, p, p_given] =
      support::released<version_1::Recorded<Model>>("version_" + version + "/recorded_" + name);
  CHECK(largest_gap(model.predict_proba(X), p) < 1e-5);
  CHECK(largest_gap(model.predict_proba(X, version_1::first_label_on(6, p.cols())), p_given) <
        1e-5);
  CHECK((options.seed == 7 && model.options().seed == 7 && model.options().max_epochs == 5));
  return model;
}

template <class Model>
void check_sampled(const std::string& name, auto result_of) {
  CAPTURE(name);
  const auto [model, X, result] =
      support::released<version_2::Sampled<Model>>("version_2/recorded_" + name);
  CHECK(largest_gap(result_of(model, X), result) < 1e-4);
}

TEST_CASE("version 1 models predict as they did, inside a user's own saved type too") {
  check_recorded<HashCRBM<float, 32, HashtronDirectory>>("hashtron");
  check_recorded<HashCRBM<float, Dynamic, version_1::FirstSets>>("own_retriever");
  check_recorded<HashCRBM<float, Dynamic, ExhaustiveRetriever>>("all");
  CHECK(check_recorded<HashCRBM<double, 5>>("paper_double").report().trials.size() == 4);
  check_recorded<HashCRBM<float>>("kernel_vote");
}

TEST_CASE("the plain type opens a version 1 model with any of the library's retrievers") {
  CHECK(check_recorded<HashCRBM<float>>("hashtron").retriever().code_bits() == 32);
  CHECK(check_recorded<HashCRBM<float>>("all").options().retriever == Retrieval::all);
  const auto shortlist = support::released<HashCRBM<float>>("version_1/shortlist");
  CHECK(shortlist.options().retriever == Retrieval::shortlist);
  CHECK_THROWS_WITH(shortlist.retriever(), contains("do not come from a HashRetriever"));
}

TEST_CASE("a version 1 model from the program keeps its columns, and its file says its version") {
  const auto model = support::released<HashCRBM<float, 7>>("version_1/hash");
  CHECK(model.schema().value_or(Schema{}).label_names() ==
        std::vector<std::string>{"right", "up", "red"});
  std::istringstream old(support::released_bytes("version_1/hash"));
  std::istringstream again(support::saved_bytes(model));
  const ModelFile file(old);
  CHECK((file.format_version() == 1 && file.kind() == "HashCRBM"));
  CHECK(ModelFile(again).format_version() == 2);
}

TEST_CASE("version 2 models predict as they did") {
  for (const char* name : {"tree_and_kernel", "deep_tree", "hashtron", "closed_shortlist", "paper",
                           "closed_idle_options"}) {
    check_recorded<HashCRBM<float>>(name, "2");
  }
  CHECK(check_recorded<HashCRBM<double, 5>>("repeats_double", "2").decision() ==
        Decision::precision);
}

TEST_CASE("version 2 models with parts of a user's predict as they did") {
  check_recorded<HashCRBM<float, Dynamic, version_2::HalvedTree>>("own_label_model", "2");
  check_recorded<HashCRBM<float, Dynamic, LabelTree<float>>>("tree_and_kernel", "2");
  check_recorded<HashCRBM<float, Dynamic, version_1::FirstSets>>("own_retriever", "2");
  check_recorded<HashCRBM<float, 32, HashtronDirectory>>("hashtron", "2");
  check_recorded<HashCRBM<float, Dynamic, ShortlistRetriever<float>>>("closed_shortlist", "2");
}

TEST_CASE("a model from an older file can be fitted again, with the options that it had") {
  auto model = check_recorded<HashCRBM<float>>(
      GENERATE("tree_and_kernel", "closed_shortlist", "closed_idle_options"), "2");
  const auto [X, Y] = support::sign_task(200, 3, 2);
  model.fit(X, Y);
  CHECK(support::error_rate(model.predict(X), Y) < 0.2);
}

TEST_CASE("version 2 models that sample give what they did") {
  const auto hidden = [](const auto& model, const auto& V) { return model.hidden(V); };
  check_sampled<RBM<>>("rbm", hidden);
  check_sampled<DeepBeliefNetwork<>>("network", hidden);
  check_sampled<DeepBoltzmannMachine<>>("machine", hidden);
  check_sampled<TimeSeriesCRBM<>>(
      "series", [](const auto& model, const auto& X) { return model.forecast(X, 3); });
  check_sampled<FactoredCRBM<>>("factored", [](const auto& model, const auto& X) {
    return model.forecast(X, 3, one_style(1, 2));
  });
}

TEST_CASE("in version 1, neighbours vote for their own label sets by a power of their similarity") {
  const support::IdVector candidates{2, 5, 7};
  const auto mixed = [&](double share, const std::vector<double>& similarities) {
    const detail::NeighbourVote vote{
        .share = share, .sharpness = 2, .set_of_landmark = {5, 3, 2, 5, 9}};
    std::vector<double> p{0.5, 0.25, 0.25};
    vote.mix_into<double>(p, candidates, similarities);
    return p;
  };
  // Sets 3 and 9 are no candidates. Set 2 gets 0.2², and set 5 gets 0.4² + 0.2².
  const std::vector<double> p = mixed(0.4, {0.4, 0.9, 0.2, 0.2, 0.8});
  CHECK_THAT(p[0], WithinRel(0.6 * 0.5 + 0.4 / 6, 1e-12));
  CHECK_THAT(p[1], WithinRel(0.6 * 0.25 + 0.4 * 5 / 6, 1e-12));
  CHECK_THAT(p[2], WithinRel(0.6 * 0.25, 1e-12));

  const std::vector<double> unchanged{0.5, 0.25, 0.25};
  CHECK(mixed(0, {0.4, 0.9, 0.2, 0.2, 0.8}) == unchanged);
  CHECK(mixed(0.4, {0, 0.9, 0, 0, 0.8}) == unchanged);
  CHECK(mixed(0.4, {0, 0, 0, 0, 0}) == unchanged);
}

}  // namespace older_files_test
