#include <nlohmann/json.hpp>
#include <string>

#include "cli/program.hpp"
#include "support/catch.hpp"
#include "support/data_dir.hpp"

namespace accuracy_test {

/// On the test part of a public data set, after training on its training part.
double hamming_loss(const std::string& name, const std::string& options = "") {
  const auto file = [&](const char* ending) {
    return support::shell_word(std::filesystem::absolute(support::data_dir()) / name /
                               (name + ending));
  };
  const support::Program program;
  program.succeed("train " + file("-train.arff") + " --labels " + file(".xml") + " -o m " +
                  options);
  const std::string json = program.succeed("evaluate m " + file("-test.arff") + " --json").out;
  return nlohmann::json::parse(json).at("marginal").at("hamming_loss").get<double>();
}

TEST_CASE("with no options, Hamming loss on scene is at most the paper's") {
  SKIP_WITHOUT(support::data_dir() / "scene");
  CHECK(hamming_loss("scene") <= 0.0880);
}

TEST_CASE("with no options, Hamming loss on yeast is at most the paper's") {
  SKIP_WITHOUT(support::data_dir() / "yeast");
  CHECK(hamming_loss("yeast") <= 0.2002);
}

TEST_CASE("long codes cost at most 0.3 points of Hamming loss on yeast") {
  SKIP_WITHOUT(support::data_dir() / "yeast");
  const double limit = hamming_loss("yeast") + 0.003;
  CHECK(hamming_loss("yeast", "--bits 16") <= limit);
  CHECK(hamming_loss("yeast", "--bits 64") <= limit);
}

// yeast has only 164 label sets, so by default all are candidates. With 100 the code matters.
TEST_CASE("long codes cost at most 0.3 points on yeast when the hash must choose the candidates") {
  SKIP_WITHOUT(support::data_dir() / "yeast");
  const std::string few = "--min-candidates 100 ";
  const double limit = hamming_loss("yeast", few) + 0.003;
  CHECK(hamming_loss("yeast", few + "--bits 16") <= limit);
  CHECK(hamming_loss("yeast", few + "--bits 64") <= limit);
}

}  // namespace accuracy_test
