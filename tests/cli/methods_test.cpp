#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "cli/program.hpp"
#include "support/catch.hpp"

namespace methods_test {

/// A file beside the models that releases saved.
std::filesystem::path released(const std::string& name) {
  return std::filesystem::path(HASHCRBM_TESTS_DIR) / "model" / name;
}

std::string version_1(const std::string& name) {
  return support::shell_word(released("version_1/" + name));
}

std::vector<double> numbers_below_header(std::string csv) {
  std::ranges::replace(csv, ',', ' ');
  std::istringstream fields(csv.substr(csv.find('\n') + 1));
  return {std::istream_iterator<double>(fields), std::istream_iterator<double>()};
}

TEST_CASE("models that releases saved predict as they did") {
  const auto [version, name] = GENERATE(table<int, std::string>({{1, "hash"},
                                                                 {1, "shortlist"},
                                                                 {1, "full"},
                                                                 {2, "text"},
                                                                 {2, "columns"},
                                                                 {2, "kernel"},
                                                                 {2, "closed"},
                                                                 {2, "sampled"}}));
  CAPTURE(version, name);
  const std::filesystem::path folder = released("version_" + std::to_string(version));
  const std::string model = support::shell_word(folder / (name + ".model"));
  const support::Program program;
  std::filesystem::copy_file(folder / (name + ".csv"), program.path("then"));
  const auto then = numbers_below_header(program.read("then"));
  const auto now = numbers_below_header(
      program.succeed("predict --proba " + model + " " + support::shell_word(folder / "rows.csv"))
          .out);
  CHECK(nlohmann::json::parse(program.succeed("info --json " + model).out)["format_version"] ==
        version);
  REQUIRE(then.size() == (version == 1 ? 120 : 32));
  REQUIRE(now.size() == then.size());
  for (std::size_t i = 0; i < now.size(); ++i) {
    CHECK(std::abs(now[i] - then[i]) < 1e-4);  // Other instruction sets round differently.
  }
}

// Its rows have new words, other cases, missing values, decimal commas, and tags with an escape.
TEST_CASE("a model of format version 1 reads its columns as it did") {
  const support::Program program;
  std::filesystem::copy_file(released("version_1/columns.csv"), program.path("then"));
  const std::string files = version_1("columns.model") + " " + version_1("columns_rows.csv");
  const auto then = numbers_below_header(program.read("then"));
  const auto now = numbers_below_header(program.succeed("predict --proba " + files).out);
  REQUIRE((then.size() == 18 && now.size() == 18));
  const auto decided = numbers_below_header(program.succeed("predict " + files).out);
  for (std::size_t i = 0; i < now.size(); ++i) {
    CHECK(std::abs(now[i] - then[i]) < 1e-4);
    CHECK(decided.at(i) == (then[i] > 0.5 ? 1 : 0));
  }
  CHECK(program.succeed("evaluate " + files).err.empty());  // Every tag is found.
}

TEST_CASE("every method and retriever learns, saves, predicts and is described") {
  const auto [flags, key, value] = GENERATE(table<std::string, std::string, std::string>(
      {{"--retriever shortlist", "retriever", "shortlist"},
       {"--retriever all", "retriever", "all"},
       {"--method cd", "model", "FullCRBM"},
       {"--method pcd", "model", "FullCRBM"},
       {"--method percloss --steps 3", "model", "FullCRBM"}}));
  CAPTURE(flags);
  const support::Program program;
  std::string rows = "x,y,right,up\n";
  for (int i = 0; i < 100; ++i) {
    rows += "1,1,1,1\n1,-1,1,0\n-1,1,0,1\n-1,-1,0,0\n";
  }
  program.write("rows.csv", rows);
  const std::string training = " rows.csv --labels last:2 --hidden-units 8 " + flags;
  program.succeed("train -o m" + training);
  CHECK(nlohmann::json::parse(program.succeed("info m --json").out)[key] == value);
  CHECK(nlohmann::json::parse(program.succeed("info m --json").out)["format_version"] == 2);
  CHECK(program.succeed("predict m rows.csv").out.starts_with("right,up\n1,1\n1,0\n0,1\n0,0\n"));
  for (const std::string& command :
       {std::string("evaluate m rows.csv"), "cv --folds 2" + training}) {
    const auto report = nlohmann::json::parse(program.succeed(command + " --json").out);
    CHECK(report["rows"] == 400);
    CHECK(report["joint"]["subset_accuracy"] == 1.0);
  }
}

TEST_CASE("a flag that the method has no use for is bad usage") {
  const support::Program program;
  const std::string flags =
      GENERATE("--method cd --bits 7", "--steps 2", "--retriever all --radius 2");
  CHECK(program.run("train -o m --labels last:3 " + version_1("rows.csv") + " " + flags).status ==
        2);
  CHECK(program.run("predict --top 2 " + version_1("full.model") + " " + version_1("rows.csv"))
            .status == 2);
}

TEST_CASE("a flag that would have no effect is refused by name, even at its default") {
  const auto [flags, cause] = GENERATE(table<std::string, std::string>(
      {{"--no-open --blend", "--blend needs the open model"},
       {"--paper --no-blend", "--blend needs the open model"},
       {"--retriever shortlist --bits 0", "--bits needs --retriever hash or both"},
       {"--retriever all --paper", "--paper needs --retriever hash or both"},
       {"--retriever shortlist --min-candidates 0", "--min-candidates needs to be at least 1"},
       {"--no-open --inputs kernel", "--inputs needs the open model"},
       {"--no-open --no-early-stopping --models 2", "--models needs early stopping"},
       {"--method cd --models 2", "--models is for --method hash"}}));
  support::Program().check_failure("train -o m absent.csv " + flags, 2, cause);
}

TEST_CASE("a message names the flag, and leaves the user's own text as it is") {
  const support::Program program;
  program.write("rows.csv", "x,up\n1,1\n2,0\n3,0\npass the option nominal,1\n");
  program.check_failure(
      "train rows.csv --labels up -o m", 1,
      R"("pass the option nominal" is not a finite number. If the values are codes, pass --nominal)");
}

TEST_CASE("tags and top labels list what the full outputs have") {
  const support::Program program;
  std::string rows = "x,y,right,=up\n";
  for (int i = 0; i < 100; ++i) {
    rows += "1,1,1,1\n1,-1,1,0\n-1,1,0,1\n-1,-1,0,0\n";
  }
  program.write("rows.csv", rows);
  program.write("new.csv", "x,y\n1,1\n-1,-1\n-1,1\n");
  program.succeed(std::string("train rows.csv --labels last:2 -o m ") +
                  GENERATE("", "--no-open", "--method cd"));
  CHECK(program.succeed("predict m new.csv --tags --decision joint").out ==
        "row,tags\n1,right|=up\n2,\n3,'=up\n");

  const std::string proba = program.succeed("predict m new.csv --proba").out;
  const std::string last = proba.substr(proba.rfind('\n', proba.size() - 2) + 1);
  const std::size_t comma = last.find(',');
  const std::string top = program.succeed("predict m new.csv --top-labels 5").out;
  CHECK_THAT(top, StartsWith("row,rank,label,probability\n1,1,"));
  CHECK_THAT(top, EndsWith("\n3,1,'=up," + last.substr(comma + 1) + "3,2,right," +
                           last.substr(0, comma) + "\n"));
  CHECK(std::ranges::count(top, '\n') == 7);
  program.check_failure("predict m new.csv --tags --top-labels 1", 2, "excludes");
}

TEST_CASE("predict --tags refuses a label whose name has the separator") {
  const support::Program program;
  program.write("rows.csv", "x,a|b,c\n1,1,0\n2,0,1\n");
  program.succeed("train rows.csv --labels last:2 -o m");
  program.check_failure("predict m rows.csv --tags", 1, "a|b");
}

TEST_CASE_METHOD(support::Program, "train says what it tried and how the held-out rows scored") {
  std::string rows = "x,up\n";
  for (int x = 0; x < 120; ++x) {
    rows += std::to_string(x) + (x < 60 ? ",0\n" : ",1\n");
  }
  write("line.csv", rows);
  const auto summary = [&](const std::string& options) {
    return succeed("train line.csv --labels up -o m " + options).err;
  };
  const std::string usual = summary("");
  CHECK_THAT(usual, contains("\ntree ") && contains("\ntables ") && contains("\nkernel ") &&
                        contains("On 120 held-out rows"));
  CHECK(usual.find("og loss") == usual.rfind("og loss"));
  CHECK_THAT(summary("--models 3 --inputs kernel"),
             contains("\nkernel ") && contains("On 72 held-out rows"));
  CHECK_THAT(summary("--no-tune"), !contains("\ntables ") && contains("On 24 held-out rows"));
  CHECK_THAT(summary("--no-open --models 3"), contains("Kept 3 models."));
  CHECK_THAT(summary("--no-open --no-early-stopping --max-epochs 2"),
             contains("No rows were held out"));
}

}  // namespace methods_test
