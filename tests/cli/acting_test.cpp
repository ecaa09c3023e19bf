// The flags and commands with which a user acts on a model.
#include <algorithm>
#include <hashcrbm/core/random.hpp>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>

#include "cli/program.hpp"
#include "support/catch.hpp"

namespace acting_test {

using nlohmann::json;
using support::quickly;

/// The label a is mostly on where x is positive, and b where z is.
std::string rows(int count, std::uint64_t seed, const std::string& weight = "1") {
  hashcrbm::Random random(seed);
  std::ostringstream text;
  for (int row = 0; row < count; ++row) {
    const double x = random.centred();
    const double z = random.centred();
    text << 'p' << row / 3 << ',' << weight << ',' << x << ',' << z << ','
         << (x + random.centred() / 2 > 0) << ',' << (z + random.centred() / 2 > 0) << '\n';
  }
  return text.str();
}

struct Acting : support::Program {
  const std::string header = "who,w,x,z,a,b\n";
  const std::string flags = " --labels a,b --groups who --weights w" + quickly;

  Acting() { write("d.csv", header + rows(150, 1)); }

  [[nodiscard]] json report(const std::string& arguments) const {
    return json::parse(succeed(arguments + " --json").out);
  }
};

TEST_CASE_METHOD(Acting, "groups and weights are no inputs, and a row of weight 0 is no row") {
  CHECK_THAT(succeed("train d.csv -o m" + flags).err,
             contains("it gives the groups") && contains("it gives the weights"));
  write("more.csv", header + "q,0,word,1,7,1\n" + rows(150, 1));
  succeed("train more.csv -o more" + flags);
  CHECK((read("m") == read("more")));
  CHECK(report("cv more.csv" + flags) == report("cv d.csv" + flags));
  write("new.csv", "x,z\n1,-1\n");
  CHECK(succeed("predict m new.csv").out == "a,b\n1,0\n");

  write("test.csv", header + "p,3,2,2,1,1\np,1,2,2,0,0\n");
  CHECK(report("evaluate m test.csv --weights w").at("joint").at("subset_accuracy") == 0.75);
  CHECK(report("evaluate m test.csv").at("joint").at("subset_accuracy") == 0.5);
  for (const std::string weight : {"-1", "", "heavy", "\"1,500\""}) {
    write("bad.csv", header + rows(3, 1) + rows(1, 1, weight));
    check_failure("train bad.csv -o m" + flags, 1, "line 5, column 2 (\"w\"): a weight must be");
  }
}

TEST_CASE_METHOD(Acting,
                 "held-out predictions have a line for each row, and leave the model as it is") {
  write("d.csv", header + rows(150, 1) + "last,0,1,1,1,1\n");
  succeed("train d.csv -o plain" + flags);
  succeed("train d.csv -o m --held-out from_train --keep who" + flags);
  succeed("cv d.csv --held-out from_cv --keep who" + flags);
  const std::string lines = read("from_cv");
  CHECK((read("m") == read("plain") && read("from_train") == lines));
  CHECK_THAT(lines, StartsWith("who,a,b\np0,") && EndsWith("\nlast,,\n"));
  CHECK(std::ranges::count(lines, '\n') == 152);
  succeed("cv d.csv --held-out top --top-labels 1" + flags);
  CHECK_THAT(read("top"), StartsWith("row,rank,label,probability\n1,1,"));
  check_failure("train d.csv -o m --held-out d.csv" + flags, 2, "would replace the input");
  check_failure("train d.csv -o m --held-out ./m" + flags, 2, "two outputs");
}

TEST_CASE_METHOD(Acting, "a validation file is the held-out rows of train and of each fold") {
  write("v.csv", header + rows(70, 2));
  CHECK_THAT(succeed("train d.csv -o m --validation v.csv" + flags).err,
             contains("On 70 held-out rows") && contains("under 100") &&
                 contains("in training and in validation"));
  for (const std::string command : {"train -o m", "cv --folds 2"}) {
    const std::string said = succeed(command + " d.csv --validation v.csv" + flags).err;
    CHECK_THAT(said, contains("under 100") && contains("in training and in validation"));
    CHECK(said.find("under 100") == said.rfind("under 100"));
  }
  check_failure("train d.csv -o m --validation ./d.csv" + flags, 2, "is both");
  write("copy.csv", read("d.csv"));
  CHECK_THAT(succeed("train d.csv -o m --validation copy.csv" + flags).err,
             contains("inputs of 150 validation rows"));
  CHECK(report("cv d.csv --validation v.csv" + flags) != report("cv d.csv" + flags));
  check_failure("train d.csv -o v.csv --validation v.csv" + flags, 2, "would replace the input");
  write("v.csv", "x,z\n1,1\n");
  check_failure("train d.csv -o m --validation v.csv" + flags, 1, "v.csv: it has no known label");
}

TEST_CASE_METHOD(Acting,
                 "a target precision becomes the decision of predict and of the per-label report") {
  CHECK_THAT(succeed("train d.csv -o m --precision 0.9 --models 5" + flags).err,
             contains("For a precision of 90.00%"));
  CHECK(succeed("predict m d.csv").out == succeed("predict m d.csv --decision precision").out);
  CHECK(succeed("predict m d.csv --threshold 0.5").out ==
        succeed("predict m d.csv --decision marginal").out);
  const json own = report("evaluate m d.csv");
  const json low = report("evaluate m d.csv --threshold 0.1");
  CHECK(
      (own.at("decision") == "precision" && own.contains("macro-f1") && low.contains("threshold")));
  CHECK(low.at("per_label")[0].at("predicted") > own.at("per_label")[0].at("predicted"));
  CHECK(own.at("per_label")[0].at("roc_auc") > 0.85);
  check_failure("predict m d.csv --threshold 1.5", 2, "at most 1");
  check_failure("train d.csv -o m --precision 90" + flags, 2, "between 0 and 1");
}

TEST_CASE_METHOD(Acting,
                 "a precision comes with its count and bound, and not at all from few rows") {
  const std::string train = "train d.csv -o m --precision 0.9 --labels a,b --ignore who,w";
  CHECK_THAT(succeed(train).err, contains(" predictions: ") && contains("get at least"));
  const json facts = report("info m");
  CHECK(facts.at("held_out_predictions") > 30);
  CHECK(facts.at("precision_at_least") < facts.at("held_out_precision"));

  write("d.csv", header + rows(36, 1));
  CHECK_THAT(succeed(train).err, contains(" predictions: too few") && !contains("% right"));
  CHECK_FALSE(report("info m").contains("held_out_precision"));
}

TEST_CASE_METHOD(Acting, "a new label joins old rows from a second file") {
  std::ostringstream old;
  std::ostringstream recent;
  for (int row = 0; row < 80; ++row) {
    const double x = row % 9 - 3.5;
    const double z = row % 10 - 4.5;
    old << x << ',' << z << ',' << (x > 0) << '\n';
    recent << (z > 0) << ',' << z << ',' << x << '\n';
  }
  write("old.csv", "x,z,a\n" + old.str());
  write("recent.csv", "b,Z,x\n" + recent.str());
  CHECK_THAT(succeed("train old.csv recent.csv --labels a,b -o m").err,
             contains("In old.csv, these have no column, and are unknown: \"b\""));
  write("new.csv", "x,z\n3,-3\n-3,3\n");
  CHECK(succeed("predict m new.csv").out == "a,b\n1,0\n0,1\n");
}

TEST_CASE_METHOD(Acting, "explain names the inputs of each predicted label, also by index") {
  succeed("train d.csv -o m" + flags);
  write("new.csv", "id,x,z\nk,1.5,-1.5\nl,-1.5,-1.5\n");
  const std::string lines = succeed("explain m new.csv --top 1 --keep id").out;
  CHECK_THAT(lines,
             StartsWith("id,row,label,probability,input,effect\nk,1,a,") && contains(",x,0."));
  CHECK(std::ranges::count(lines, '\n') == 2);

  write("d.svm", support::repeated("0 1:1 7:1\n1 2:1 7:1\n0 1:1 8:1\n1 2:1 8:1\n 7:1\n 8:1\n", 3));
  succeed("train d.svm -o m");
  write("new.svm", " 2:1 7:1\n");
  CHECK_THAT(succeed("explain m new.svm --top 1").out, contains("\n1,1,") && contains(",2,0."));
}

TEST_CASE_METHOD(Acting, "the report is one page that loads nothing, in which names stay text") {
  write("d.csv", "who,w,x,z,<script>alert(1)</script>,b&c\n" + rows(150, 1));
  succeed("train d.csv -o m --labels last:2 --ignore who" + quickly);
  CHECK(succeed("evaluate m d.csv --report r.html").out == succeed("evaluate m d.csv").out);
  const std::string page = read("r.html");
  CHECK_THAT(page, contains("&#60;script&#62;alert(1)") && contains("b&#38;c") &&
                       contains("Reliability") && contains("worst labels"));
  for (const char* const outside : {"<script", "http:", "https:", "src=", "href=", "url("}) {
    CHECK_THAT(page, !contains(outside));
  }
  check_failure("evaluate m d.csv --report m", 2, "would replace the input");
}

}  // namespace acting_test
