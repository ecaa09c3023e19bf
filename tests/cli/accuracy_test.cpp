#include <nlohmann/json.hpp>
#include <string>

#include "cli/program.hpp"
#include "support/catch.hpp"
#include "support/data_dir.hpp"

namespace accuracy_test {

/// On the test part of a public data set, after training on its training part.
nlohmann::json measures(const std::string& name, const std::string& options = "") {
  const auto file = [&](const char* ending) {
    return support::shell_word(std::filesystem::absolute(support::data_dir()) / name /
                               (name + ending));
  };
  const support::Program program;
  program.succeed("train " + file("-train.arff") + " --labels " + file(".xml") + " -o m " +
                  options);
  return nlohmann::json::parse(program.succeed("evaluate m " + file("-test.arff") + " --json").out);
}

double hamming_loss(const std::string& name, const std::string& options) {
  return measures(name, options).at("marginal").at("hamming_loss").get<double>();
}

// The figures are those of docs/accuracy.md, in per cent. Another compiler trains a slightly
// different model, which moves the two small sets most.
TEST_CASE("with no options, accuracy on the Mulan sets stays within a margin of the manual's") {
  SKIP_WITHOUT(support::data_dir() / "yeast");
  const auto [name, hamming, subset, f1] = GENERATE(table<std::string, double, double, double>({
      {"emotions", 18.81, 38.6, 69.5},
      {"scene", 7.68, 73.6, 80.2},
      {"yeast", 18.52, 28.2, 67.9},
      {"medical", 1.12, 68.2, 79.1},
      {"enron", 4.49, 18.7, 62.7},
      {"bibtex", 1.23, 23.2, 49.3},
      {"tmc2007-500", 6.28, 28.2, 64.9},
      {"corel5k", 0.90, 5.2, 31.6},
  }));
  CAPTURE(name);
  const nlohmann::json result = measures(name);
  const double points = name == "emotions" || name == "medical" ? 1.5 : 1;
  CHECK(100 * result.at("marginal").at("hamming_loss").get<double>() <=
        hamming * (1 + points / 50));
  CHECK(100 * result.at("joint").at("subset_accuracy").get<double>() >= subset - points);
  CHECK(100 * result.at("f1").at("example_f1").get<double>() >= f1 - points);
}

// yeast has only 164 label sets, so by default all are candidates. With 100 the code matters.
TEST_CASE("where the hash must choose the candidates, 16 and 64 bits are as good as the default") {
  SKIP_WITHOUT(support::data_dir() / "yeast");
  const std::string few = "--min-candidates 100 ";
  const double limit = hamming_loss("yeast", few) + 0.003;
  CHECK(hamming_loss("yeast", few + "--bits 16") <= limit);
  CHECK(hamming_loss("yeast", few + "--bits 64") <= limit);
}

}  // namespace accuracy_test
