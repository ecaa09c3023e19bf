#include "cli/program.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "support/catch.hpp"

namespace program_test {

using support::Outcome;
using support::repeated;

/// The lines of CSV after its header.
std::vector<std::vector<double>> numbers(std::string csv) {
  std::ranges::replace(csv, ',', ' ');
  std::istringstream lines(csv.substr(csv.find('\n') + 1));
  std::vector<std::vector<double>> rows;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    rows.emplace_back(std::istream_iterator<double>(fields), std::istream_iterator<double>());
  }
  return rows;
}

/// A folder with train.arff, whose labels are "x is positive" and "the colour is red", and with
/// new.arff, which has no labels and its columns in another order.
struct Workspace : support::Program {
  Workspace() {
    write("train.arff",
          "@relation t\n@attribute x real\n@attribute note string\n@attribute colour {red,blue}\n"
          "@attribute big {0,1}\n@attribute 'red, \"hot\"' {0,1}\n@data\n" +
              repeated("2,?,red,1,1\n-2,?,red,0,1\n{0 3,2 blue,3 1}\n-3,?,blue,0,0\n", 30));
    write("new.arff", "@attribute colour {blue,red}\n@attribute x real\n@data\nblue,3\nred,-2\n");
  }

  /// The bytes of the model that these options give.
  std::string train(const std::string& options = "--labels last:2") const {
    succeed("train train.arff -o m " + options);
    return read("m");
  }

  [[nodiscard]] nlohmann::json json(const std::string& arguments) const {
    return nlohmann::json::parse(succeed(arguments + " --json").out);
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

  const auto p = numbers(succeed("predict m new.arff --proba").out).at(0);
  CHECK((p.at(0) > 0.5 && p.at(0) < 1));
  CHECK((p.at(1) > 0 && p.at(1) < 0.5));
}

TEST_CASE_METHOD(Workspace, "predict --top ranks whole label sets, which sum to the marginals") {
  train("--labels last:2 --max-epochs 2 --smoothing 0");
  const std::string csv = succeed("predict m new.arff --top 9").out;
  CHECK_THAT(csv, StartsWith(std::string("row,rank,probability,") + csv_header));
  const auto lines = numbers(csv);
  REQUIRE(lines.size() == 8);
  const auto joint = numbers(succeed("predict m new.arff --decision joint").out);
  const auto p = numbers(succeed("predict m new.arff --proba").out);
  for (std::size_t row = 0; row < 2; ++row) {
    CHECK(std::vector(lines[4 * row].begin() + 3, lines[4 * row].end()) == joint[row]);
    double previous = 1;
    double total = 0;
    double big = 0;
    for (std::size_t rank = 0; rank < 4; ++rank) {
      const std::vector<double>& line = lines[4 * row + rank];
      CHECK(line[0] == static_cast<double>(row + 1));
      CHECK(line[1] == static_cast<double>(rank + 1));
      CHECK(line[2] <= previous);
      previous = line[2];
      total += line[2];
      big += line[2] * line[3];
    }
    CHECK(total == Approx(1).margin(1e-5));
    CHECK(big == Approx(p[row][0]).margin(1e-5));
  }
  CHECK(numbers(succeed("predict m new.arff --top 1").out) == std::vector{lines[0], lines[4]});
}

TEST_CASE_METHOD(Workspace, "predict --proba writes the probabilities that evaluate scores") {
  train("--labels last:2 --smoothing 0.5");
  const auto truth = numbers(succeed("predict m train.arff --given").out);
  const auto p = numbers(succeed("predict m train.arff --proba").out);
  double loss = 0;
  for (std::size_t row = 0; row < 120; ++row) {
    for (const std::size_t label : {0U, 1U}) {
      loss -=
          std::log(truth.at(row).at(label) == 1 ? p.at(row).at(label) : 1 - p.at(row).at(label));
    }
  }
  CHECK(loss / 240 > 0.25);
  CHECK(json("evaluate m train.arff").at("log_loss").get<double>() == Approx(loss / 240));
}

TEST_CASE_METHOD(Workspace, "predict --given keeps the known labels and infers the others") {
  // The input says nothing, and the two labels always agree.
  write("train.arff", "@attribute x real\n@attribute a {0,1}\n@attribute b {0,1}\n@data\n" +
                          repeated("1,1,1\n1,0,0\n1,0,0\n", 20));
  train();
  const std::string header = "@attribute b real\n@attribute x real\n@data\n";
  write("b.arff", header + repeated("1,1\n0,1\n?,1\n", 1500));
  CHECK((succeed("predict m b.arff").out == "a,b\n" + repeated("0,0\n", 4500)));
  CHECK((succeed("predict m b.arff --given").out == "a,b\n" + repeated("1,1\n0,0\n0,0\n", 1500)));
  CHECK_THAT(succeed("predict m b.arff --given --top 1").out,
             contains("\n4498,1,0.99") && contains(",1,1\n4499,1,"));

  const auto p = numbers(succeed("predict m b.arff --given --proba").out);
  CHECK((p[0][0] > 0.5 && p[0][1] == 1));
  CHECK((p[1][0] < 0.5 && p[1][1] == 0));
  // Knowing nothing changes nothing, but for the rounding of a second normalisation.
  CHECK_THAT(p[2], Catch::Matchers::Approx(numbers(succeed("predict m b.arff --proba").out)[2])
                       .epsilon(0)
                       .margin(1e-6));

  write("bad.arff", header + "1,1\n7,1\n");
  check_failure("predict m bad.arff --given", 1, "bad.arff, line 5, column 1");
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
             contains("Subset accuracy     100.00%  100.00%  100.00%") && contains("Log loss") &&
                 !contains("big"));
  CHECK_THAT(succeed("evaluate m train.arff --per-label").out, contains("\nbig           120  60"));
  const auto result = json("evaluate m train.arff");
  CHECK(result.at("rows") == 120);
  CHECK(result.at("candidate_recall") == 1);
  CHECK(result.at("mean_candidates") == 4);
  CHECK(result.at("ranking_loss") == 0);
  CHECK(result.at("average_precision") == 1);
  CHECK(result.at("precision_at").at("1") == 0.75);
  CHECK(result.at("calibration_error") < 0.25);
  CHECK(result.at("per_label").size() == 2);
  CHECK(result.at("per_label").at(1).at("name") == "red, \"hot\"");
  CHECK(result.at("per_label").at(1).at("f1") == 1);
  const nlohmann::json perfect{{"hamming_loss", 0}, {"subset_accuracy", 1}, {"example_f1", 1},
                               {"micro_f1", 1},     {"macro_f1", 1},        {"micro_precision", 1},
                               {"micro_recall", 1}};
  for (const char* decision : {"marginal", "joint", "f1"}) {
    CHECK(result.at(decision) == perfect);
  }
}

TEST_CASE_METHOD(Workspace, "JSON is written even if a label's name is not UTF-8") {
  write("train.arff", "@attribute x real\n@attribute caf\xE9 real\n@data\n1,0\n2,1\n");
  CHECK(json("cv train.arff --labels last:1 --folds 2").at("per_label").at(0).at("name") ==
        "caf\xEF\xBF\xBD");
}

TEST_CASE_METHOD(Workspace, "cv scores every row, with train's options, on any threads alike") {
  const std::string cv = "cv train.arff --labels last:2 --max-epochs 20 ";
  const auto result = json(cv + "--threads 1");
  CHECK(result.at("rows") == 120);
  CHECK(result.at("joint").at("subset_accuracy") == 1);
  CHECK(json(cv + "--threads 3 --folds 5") == result);
  for (const std::string option : {"--folds 3", "--seed 1", "--weight-decay 9"}) {
    CHECK(json(cv + option).at("log_loss") != result.at("log_loss"));
  }
  CHECK_THAT(succeed(cv + "--no-tune --per-label").out,
             contains("Hamming loss") && contains("big"));
  check_failure(cv + "--folds 121", 1, "121 folds need as many rows");
}

TEST_CASE_METHOD(Workspace, "a question mark is an unknown label, which is not the same as off") {
  const std::string header = "@attribute x real\n@attribute a {0,1}\n@attribute b {0,1}\n@data\n";
  write("train.arff", header + repeated("1,1,0\n1,?,0\n1,?,0\n-1,0,1\n", 20));
  CHECK_THAT(succeed("train train.arff --labels last:2 -o m").err,
             contains("Unknown labels: 40 of 160"));
  write("partial.arff", header + "1,?,0\n");
  CHECK(succeed("predict m partial.arff").out == "a,b\n1,0\n");

  const auto folds = json("cv train.arff --labels last:2 --no-tune");
  CHECK(folds.at("rows") == 80);
  CHECK(folds.at("complete_rows") == 40);
  CHECK(folds.at("per_label").at(0).at("known") == 40);

  const auto partial = json("evaluate m partial.arff");
  CHECK(partial.at("marginal").at("hamming_loss") == 0);
  CHECK(partial.at("marginal").at("subset_accuracy").is_null());
  CHECK_THAT(succeed("evaluate m partial.arff").out,
             contains("Fully known rows") && !contains("nan"));

  write("none.arff", header + repeated("1,?,?\n", 9));
  for (const std::string command :
       {"train -o m --labels last:2", "cv --labels last:2", "evaluate m"}) {
    check_failure(command + " none.arff", 1, "none.arff: every label in it is unknown");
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
  for (const std::string option : {"--bits 9",
                                   "--radius 2",
                                   "--min-candidates 2",
                                   "--ranges min-max",
                                   "--no-scale-features",
                                   "--hidden-units 8",
                                   "--descent sgd",
                                   "--learning-rate 0.01",
                                   "--dropout 0.1",
                                   "--weight-decay 2",
                                   "--batch-size 7",
                                   "--max-epochs 3",
                                   "--no-early-stopping",
                                   "--seed 5",
                                   "--no-tune",
                                   "--models 2",
                                   "--no-blend",
                                   "--inputs features",
                                   "--smoothing 0.1",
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
  CHECK(succeed("--version").out == "hashcrbm 0.2.0\n");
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
  check_failure(train + "last:2 --models 0", 2, "--models");
  check_failure(train + "last:2 --smoothing 0.6", 2, "smoothing");
  check_failure("cv train.arff --labels last:2 --folds 1", 2, "--folds");
  check_failure("predict m new.arff --top 0", 2, "--top");
  check_failure("predict m new.arff --top 2 --proba", 2, "excludes");
  check_failure("evaluate m train.arff --threads -1", 2, "threads");
  CHECK_FALSE(std::filesystem::exists(path("m")));
}

TEST_CASE_METHOD(Workspace, "bad data or a bad model exits with 1, and replaces nothing") {
  const std::string model = train();
  write("bad.arff",
        "@attribute x real\n@attribute colour {red}\n@attribute big real\n@attribute 'red, "
        "\"hot\"' real\n@data\n1,red,7,1\n");
  write("broken.xml", "<labels>\n<label name=big/></labels>");
  write("other.xml", "<project/>");
  write("short", model.substr(0, model.size() / 2));
  check_failure("train absent.arff --labels last:2 -o m", 1, "cannot read absent.arff");
  check_failure("train train.arff --labels absent.xml -o m", 1, "cannot read absent.xml");
  check_failure("train train.arff --labels broken.xml -o m", 1, "broken.xml, line 2");
  check_failure("train train.arff --labels other.xml -o m", 1, "<label name");
  check_failure("train train.arff --labels small -o m", 1, "\"small\"");
  check_failure("train bad.arff --labels last:2 -o m", 1, "bad.arff, line 6, column 3");
  check_failure("evaluate m bad.arff", 1, "bad.arff, line 6, column 3");
  check_failure("evaluate m new.arff", 1, "no column for the label \"big\"");
  check_failure("predict short new.arff", 1, "cut short");
  check_failure("predict train.arff m", 1, "not a hashcrbm model");
  CHECK((read("m") == model));
  CHECK(std::ranges::count(succeed("predict m bad.arff").out, '\n') == 2);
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

}  // namespace program_test
