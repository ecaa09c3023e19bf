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
      {"emotions", 18.89, 37.6, 69.8},
      {"scene", 6.59, 75.7, 83.2},
      {"yeast", 19.21, 27.8, 67.7},
      {"medical", 1.03, 70.2, 81.9},
      {"enron", 4.43, 17.8, 61.4},
      {"bibtex", 1.17, 24.7, 52.7},
      {"tmc2007-500", 6.34, 27.8, 64.7},
      {"corel5k", 0.91, 5.6, 32.1},
  }));
  CAPTURE(name);
  const nlohmann::json result = measures(name);
  const double points = name == "emotions" || name == "medical" ? 1.5 : 1;
  CHECK(100 * result.at("marginal").at("hamming_loss").get<double>() <=
        hamming * (1 + points / 50));
  CHECK(100 * result.at("joint").at("subset_accuracy").get<double>() >= subset - points);
  CHECK(100 * result.at("f1").at("example_f1").get<double>() >= f1 - points);
}

// yeast has only 164 label sets, so by default all are candidates. From the ball alone, the code
// matters.
TEST_CASE("where the hash must choose the candidates, 16 and 64 bits are as good as the default") {
  SKIP_WITHOUT(support::data_dir() / "yeast");
  const std::string few = "--retriever hash --min-candidates 30 --no-tune --models 5 ";
  const double limit = hamming_loss("yeast", few) + 0.003;
  CHECK(hamming_loss("yeast", few + "--bits 16") <= limit);
  CHECK(hamming_loss("yeast", few + "--bits 64") <= limit);
}

}  // namespace accuracy_test
