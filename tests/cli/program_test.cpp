#include "cli/program.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <string>

#include "support/catch.hpp"

namespace {

using support::Outcome;

std::string repeated(const std::string& text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) {
    result += text;
  }
  return result;
}

/// A folder with train.arff, whose labels are "x is positive" and "the colour is red", and with
/// new.arff, which has no labels and its columns in another order.
struct Workspace : support::Program {
  Workspace() {
    write("train.arff",
          "@relation t\n@attribute x real\n@attribute note string\n@attribute colour {red,blue}\n"
          "@attribute big {0,1}\n@attribute 'red, \"hot\"' {0,1}\n@data\n" +
              repeated("2,a,red,1,1\n-2,b,red,0,1\n{0 3,2 blue,3 1}\n-3,c,blue,0,0\n", 30));
    write("new.arff", "@attribute colour {blue,red}\n@attribute x real\n@data\nblue,3\nred,-2\n");
  }

  /// The bytes of the model that these options give.
  std::string train(const std::string& options = "--labels last:2") const {
    succeed("train train.arff -o m " + options);
    return read("m");
  }

  void check_failure(const std::string& arguments, int status, const std::string& cause) const {
    CAPTURE(arguments);
    const Outcome outcome = run(arguments);
    CHECK(outcome.status == status);
    CHECK(outcome.out.empty());
    CHECK_THAT(outcome.err, contains(cause));
  }
};

constexpr const char* csv_header = "big,\"red, \"\"hot\"\"\"\n";

TEST_CASE_METHOD(Workspace, "train reports on standard error, and draws no bar into a file") {
  const Outcome outcome = succeed("train train.arff --labels last:2 -o m");
  CHECK(outcome.out.empty());
  CHECK_THAT(outcome.err, contains("Left out \"note\"") && contains("120 rows") &&
                              contains("2 labels") && !contains("\r"));
}

TEST_CASE_METHOD(Workspace, "predict writes CSV for a file without labels") {
  train();
  const std::string expected = csv_header + std::string("1,0\n0,1\n");
  for (const std::string option :
       {"", "--decision marginal", "--decision joint", "--decision f1"}) {
    CHECK(succeed("predict m new.arff " + option).out == expected);
  }
  CHECK(succeed("predict m new.arff -o out.csv").out.empty());
  CHECK(read("out.csv") == expected);

  std::istringstream lines(succeed("predict m new.arff --proba").out);
  lines.ignore(100, '\n');
  double big = 0;
  double red = 0;
  char comma = 0;
  REQUIRE(lines >> big >> comma >> red);
  CHECK((big > 0.5 && big <= 1));
  CHECK((red > 0 && red < 0.5));
}

TEST_CASE_METHOD(Workspace, "predict keeps the order of any number of rows") {
  train();
  const std::string header = "@attribute x real\n@attribute colour {red,blue}\n@data\n";
  for (const int times : {0, 3000}) {
    write("rows.arff", header + repeated("2,red\n-3,blue\n3,blue\n", times));
    CHECK(succeed("predict m rows.arff --threads 3").out ==
          csv_header + repeated("1,1\n0,0\n1,0\n", times));
  }
}

TEST_CASE_METHOD(Workspace, "evaluate writes a table or JSON") {
  train();
  CHECK_THAT(succeed("evaluate m train.arff").out,
             contains("Subset accuracy    100.00%   100.00%   100.00%"));
  const auto json = nlohmann::json::parse(succeed("evaluate m train.arff --json").out);
  CHECK(json.at("rows") == 120);
  CHECK(json.at("candidate_recall") == 1);
  CHECK(json.at("mean_candidates") == 4);
  const nlohmann::json perfect{{"hamming_loss", 0},
                               {"subset_accuracy", 1},
                               {"example_f1", 1},
                               {"micro_f1", 1},
                               {"macro_f1", 1}};
  for (const char* decision : {"marginal", "joint", "f1"}) {
    CHECK(json.at(decision) == perfect);
  }
}

TEST_CASE_METHOD(Workspace, "every way to name the labels gives the same model") {
  write("labels.xml", R"(<labels xmlns="http://mulan.sourceforge.net/labels">
    <label name="red, &quot;hot&quot;"><label name="big"/></label></labels>)");
  CHECK((train("--labels labels.xml") == train("--labels last:2")));

  write("train.arff",
        "@attribute a real\n@attribute b real\n@attribute x real\n@data\n1,0,5\n0,1,6\n");
  CHECK((train("--labels 'b, a'") == train("--labels first:2")));
}

TEST_CASE_METHOD(Workspace, "each option changes the model, and the thread count does not") {
  const std::string base = "--labels last:2 ";
  std::set<std::string> models{train(base + "--threads 1")};
  CHECK(models.contains(train(base + "--threads 3")));
  for (const std::string option :
       {"--bits 9", "--radius 2", "--min-candidates 2", "--ranges min-max", "--no-scale-features",
        "--hidden-units 8", "--descent sgd", "--learning-rate 0.01", "--dropout 0.1",
        "--weight-decay 2", "--batch-size 7", "--max-epochs 3", "--no-early-stopping", "--seed 5",
        "--paper"}) {
    CAPTURE(option);
    CHECK(models.insert(train(base + option)).second);
  }
}

TEST_CASE_METHOD(Workspace, "other flags override the paper's options, in any order") {
  const std::string base = "--labels last:2 --max-epochs 3 ";
  const std::string scaled = train(base + "--scale-features --paper");
  CHECK((scaled == train(base + "--paper --scale-features")));
  CHECK((scaled != train(base + "--paper")));
}

TEST_CASE_METHOD(Workspace, "help goes to standard output") {
  CHECK_THAT(succeed("--help").out, contains("evaluate"));
  CHECK_THAT(succeed("train --help").out, contains("--hidden-units"));
}

TEST_CASE_METHOD(Workspace, "bad usage exits with 2") {
  const std::string train = "train train.arff -o m --labels ";
  check_failure("", 2, "give a command");
  check_failure("learn", 2, "learn");
  check_failure("train train.arff --labels last:2", 2, "--output");
  check_failure("train train.arff -o m", 2, "--labels");
  check_failure(train + "last:two", 2, "last:two");
  check_failure(train + "big,", 2, "empty name");
  check_failure(train + "last:2 --bits 300", 2, "from 0 to 256");
  check_failure(train + "last:2 --seed -1", 2, "--seed");
  check_failure(train + "last:2 --dropout nan", 2, "dropout");
  check_failure("predict m new.arff --decision best", 2, "marginal");
  check_failure("predict m new.arff --decision f1 --proba", 2, "excludes");
  check_failure("evaluate m train.arff --threads -1", 2, "threads");
  CHECK_FALSE(std::filesystem::exists(path("m")));
}

TEST_CASE_METHOD(Workspace, "bad data or a bad model exits with 1, and replaces nothing") {
  const std::string model = train();
  write("unknown.arff", read("train.arff") + "1,a,red,?,1\n");
  write("broken.xml", "<labels>\n<label name=big/></labels>");
  write("other.xml", "<project/>");
  write("short", model.substr(0, model.size() / 2));
  check_failure("train absent.arff --labels last:2 -o m", 1, "cannot read absent.arff");
  check_failure("train train.arff --labels absent.xml -o m", 1, "cannot read absent.xml");
  check_failure("train train.arff --labels broken.xml -o m", 1, "broken.xml, line 2");
  check_failure("train train.arff --labels other.xml -o m", 1, "<label name");
  check_failure("train train.arff --labels small -o m", 1, "\"small\"");
  check_failure("train unknown.arff --labels last:2 -o m", 1, "unknown.arff, line 128, column 4");
  check_failure("evaluate m unknown.arff", 1, "unknown.arff, line 128, column 4");
  check_failure("evaluate m new.arff", 1, "no column for the label \"big\"");
  check_failure("predict short new.arff", 1, "cut short");
  check_failure("predict train.arff m", 1, "not a hashcrbm model");
  CHECK((read("m") == model));
  CHECK(std::ranges::count(succeed("predict m unknown.arff").out, '\n') == 122);
}

TEST_CASE_METHOD(Workspace, "an output that cannot be written fails before the data is read") {
  check_failure("train absent.arff --labels last:2 -o no/m", 1, "cannot write no/m");
  check_failure("train absent.arff --labels last:2 -o .", 1, "cannot write .");
  train();
  check_failure("predict m new.arff >&-", 1, "cannot write to standard output");
}

TEST_CASE_METHOD(Workspace, "an output that is one of the inputs is refused") {
  train();
  write("labels.xml", "<labels><label name='big'/></labels>");
  std::filesystem::create_symlink("new.arff", path("link"));
  check_failure("train train.arff --labels last:2 -o ./train.arff", 2, "would replace");
  check_failure("train train.arff --labels labels.xml -o labels.xml", 2, "would replace");
  check_failure("predict m new.arff -o m", 2, "would replace");
  check_failure("predict m new.arff -o link", 2, "would replace");
}

}  // namespace
