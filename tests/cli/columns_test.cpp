#include <algorithm>
#include <array>
#include <hashcrbm/files.hpp>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>

#include "cli/program.hpp"
#include "support/catch.hpp"
#include "support/data_dir.hpp"
#include "support/tables.hpp"

namespace columns_test {

using nlohmann::json;
using support::quickly;
using support::repeated;
using support::Strings;

struct Posts : support::Program {
  Posts() {
    const Strings foods{"bread", "cake", "steak", "ribs"};
    const Strings ends{"at home?", "for ten, quickly", "\"the right way\"", "in winter"};
    std::ostringstream lines;
    std::ostringstream csv;
    csv << "id,text,tags\n";
    for (std::size_t row = 0; row < 48; ++row) {
      const std::string& food = foods[row % 4];
      const std::string text =
          "How to make " + food + ' ' + ends[row / 4 % 4] + ' ' + std::to_string(row / 16);
      const char* const tag = row % 4 < 2 ? "baking" : "grill";
      lines << "__label__" << tag << ' ' << text << " __label__" << food << '\n';
      csv << row << ',' << std::quoted(text, '"', '"') << ',' << tag << '|' << food << '\n';
    }
    write("posts.txt", lines.str());
    write("posts.csv", csv.str());
  }

  [[nodiscard]] std::string predict(const std::string& name, const std::string& text,
                                    const std::string& flags) const {
    write(name, text);
    return succeed("predict m " + name + ' ' + flags).out;
  }
};

TEST_CASE_METHOD(Posts, "fastText's format and CSV give the same model, which reads both") {
  CHECK_THAT(succeed("train posts.csv -o c").err, contains("Read as text: \"text\"") &&
                                                      contains("Left out \"id\"") &&
                                                      contains("\"baking\", \"bread\""));
  succeed("train posts.txt -o m");
  const std::string expected = succeed("predict m posts.txt --proba").out;
  CHECK(std::ranges::count(expected, '\n') == 49);
  for (const std::string files : {"m posts.csv", "c posts.csv", "c posts.txt"}) {
    CHECK(succeed("predict --proba " + files).out == expected);
  }
  CHECK(succeed("cv posts.csv" + quickly).out == succeed("cv posts.txt" + quickly).out);
}

TEST_CASE_METHOD(Posts, "a model of text takes plain lines, and gives each an answer") {
  succeed("train posts.csv -o m");
  const std::string lines = "Ribs, \"please\"; soon\n@home: cake, 1:2\n";
  const std::string expected = "row,tags\n1,grill|ribs\n2,baking|cake\n";
  CHECK(predict("new.txt", lines, "--tags") == expected);
  CHECK(succeed("predict m - --tags <new.txt").out == expected);
  CHECK(predict("new.csv", "Text\n" + lines, "--tags") == expected);
  CHECK(predict("new.tsv", "text\tn\n\"Ribs\" soon\t1\n\"cake\t2\n", "--tags") == expected);
  CHECK(std::ranges::count(predict("new.txt", "ribs\n\ncake\n", "--tags"), '\n') == 4);
  CHECK(std::ranges::count(predict("new.csv", "text\nribs\n\ncake\n", "--tags"), '\n') == 4);
  check_failure("evaluate m new.txt", 1, "no line of it has a __label__");
}

TEST_CASE_METHOD(
    Posts, "a row that holds the name of the input is no header, and a table is no list of texts") {
  succeed("train posts.csv -o m");
  CHECK(std::ranges::count(predict("new.txt", "text, or ribs\ntext\n", "--tags"), '\n') == 3);
  CHECK(predict("new.txt", "# export\nid,text\n1,ribs\n", "--tags") == "row,tags\n1,grill|ribs\n");
  for (const auto& [name, text, cause] : std::vector<std::array<std::string, 3>>{
           {"new.csv", "id,body,type\n1,ribs,image\n2,cake,text\n3,ribs,image\n",
            "no column for the input"},
           {"new.txt", "id,body\n1,ribs\n", "no column for the input"},
           {"new.tsv", "id\ttext\n1\tribs\tplease\n", "the row has 3 values"},
           {"new.tsv", "id\ttext\n1\t\"ribs\n2\tcake\n3\tsteak 5\"\n", "a quote is not closed"}}) {
    write(name, text);
    check_failure("predict m " + name, 1, cause);
  }
}

TEST_CASE_METHOD(support::Program, "a model of tags decides by f1 unless it is told otherwise") {
  write("d.csv", "x,tags\n" + repeated("1,a\n1,a\n1,b\n1,c\n1,d\n2,e\n", 10));
  succeed("train d.csv -o m");
  write("new.csv", "x\n1\n");
  CHECK(succeed("predict m new.csv --tags --decision marginal").out == "row,tags\n1,\n");
  CHECK_THAT(succeed("predict m new.csv --tags").out, StartsWith("row,tags\n1,a"));
  CHECK(succeed("predict m new.csv").out == succeed("predict m new.csv --decision f1").out);
}

TEST_CASE_METHOD(support::Program, "a table with fastText's marks in its cells stays a table") {
  write("d.txt", "tags,x\n__label__a,1.5\n__label__b,2.5\n");
  CHECK(json::parse(succeed("info d.txt --json").out).at("label_names") == json::array({"a", "b"}));
  write("d.txt", "__label__a\xE3\x80\x80one\n__label__b, two\n");
  CHECK_THAT(succeed("info d.txt").out, contains("\"a\", \"b"));
}

TEST_CASE_METHOD(support::Program, "semicolons do not make 2,500 a fraction among whole numbers") {
  write("d.csv", "price,y\n" + repeated("265,0\n1928,1\n", 3));
  succeed("train d.csv --labels y -o m" + quickly);
  for (const std::string price : {"2,500", "2.500"}) {
    write("new.csv", "price;note\n" + price + ";a\n");
    check_failure("predict m new.csv", 1, "may separate thousands");
  }
}

TEST_CASE_METHOD(Posts, "kept columns stand in front of every form of output, as text") {
  succeed("train posts.txt -o m");
  const std::string rows = "key,text,n\n007,ribs,-5\n\"=a,b\",cake,\n";
  CHECK(predict("new.csv", rows, "--keep key,N --tags") ==
        "key,N,row,tags\n007,-5,1,grill|ribs\n\"'=a,b\",,2,baking|cake\n");
  for (const std::string flags : {"", "--proba", "--top 2", "--top-labels 2"}) {
    CHECK_THAT(predict("new.csv", rows, "--keep key " + flags),
               StartsWith("key,") && contains("\n007,") && contains("\n\"'=a,b\","));
  }
  check_failure("predict m new.csv --keep id", 1, "--keep name \"id\"");
}

TEST_CASE_METHOD(Posts, "evaluate names the tags that training did not see, and counts them") {
  succeed("train posts.txt -o m");
  write("new.txt",
        "__label__grill __label__ribs __label__smoke ribs\n__label__grill __label__ribs ribs\n");
  const support::Outcome outcome = succeed("evaluate m new.txt --json");
  CHECK_THAT(outcome.err, contains("count as missed: \"smoke\""));
  CHECK(json::parse(outcome.out).at("joint").at("subset_accuracy") == 0.5);
  CHECK(json::parse(outcome.out).at("unseen_labels") ==
        json::parse(R"([{"name": "smoke", "on": 1}])"));
}

TEST_CASE_METHOD(support::Program, "the flags for columns reach train, cv and info") {
  write("d.csv", "a,b,id,d,tags\n" + repeated("x,1,5,1,p/q\ny,2,7,2,q\nx,3,9,1,p\n", 4));
  const std::string flags = " --text a --nominal b --numeric id --ignore d --tag-separator /";
  succeed("train d.csv -o m" + flags + quickly);
  succeed("cv d.csv" + flags + quickly);
  for (const std::string& arguments : {"d.csv" + flags, std::string("m")}) {
    const json facts = json::parse(succeed("info --json " + arguments).out);
    CHECK(facts.at("label_names") == json::array({"p", "q"}));
    CHECK(facts.at("columns") ==
          json::parse(R"([{"name": "a", "kind": "text"}, {"name": "b", "kind": "category"},
        {"name": "id", "kind": "number"}, {"name": "d", "kind": "left out"}])"));
  }
  CHECK_THAT(succeed("info m").out, contains("column category      \"b\"\n"));
}

TEST_CASE_METHOD(support::Program, "weekends are learned from dates") {
  std::string text = "day,weekend\n";
  for (int day = 1; day <= 31; ++day) {  // In 2024, January and July began on a Monday.
    for (const std::string month : {"2024-01-", "2024-07-"}) {
      text += month + std::to_string(day) + ((day - 1) % 7 >= 5 ? ",1\n" : ",0\n");
    }
  }
  write("d.csv", text);
  succeed("train d.csv --labels weekend -o m");
  write("new.csv", "day\n2024-03-15\n16 Mar 2024\n2024-03-17\n2024-03-18\n");
  CHECK(succeed("predict m new.csv").out == "weekend\n0\n1\n1\n0\n");
}

TEST_CASE_METHOD(support::Program, "an empty row gets an answer, but teaches nothing") {
  const std::string rows = repeated("1,red,a\n2,blue,b\n", 4);
  write("d.csv", "x,c,tags\n" + rows);
  write("padded.csv", "x,c,tags\n,,\n" + rows + ",,\n");
  succeed("train d.csv -o m" + quickly);
  succeed("train padded.csv -o padded" + quickly);
  CHECK((read("m") == read("padded")));
  CHECK(succeed("evaluate m padded.csv").out == succeed("evaluate m d.csv").out);
  write("new.csv", "x,c\n1,mauve\n,\n2,blue\n");
  const support::Outcome outcome = succeed("predict m new.csv");
  CHECK(std::ranges::count(outcome.out, '\n') == 4);
  CHECK_THAT(outcome.err, contains("In \"c\"") && contains("\"mauve\""));
}

TEST_CASE("rows are found as NumPy, pandas and R write them") {
  const auto shape = [](const std::string& text) {
    std::istringstream in(text);
    const hashcrbm::Table table = hashcrbm::read_csv(in, "t");
    return std::to_string(table.rows()) + " by " + std::to_string(table.columns().size()) + ": " +
           table.columns().front().name + " is " + table.text(0, 0);
  };
  CHECK(shape("7,,,,,,1\n1,2,3,4,5,6,0\n1,2,3,4,5,6,0\n") == "3 by 7: column 1 is 7");
  CHECK(shape("# p,q\n1,0\n0,1\n") == "2 by 2: p is 1");
  CHECK(shape("5e-01  1 0\n 2.5 0 1\n") == "2 by 3: column 1 is 5e-01");
  CHECK(shape("# p q\n1 0\n0 1\n") == "2 by 2: p is 1");
  CHECK(shape("a\tp\nr1\t2\t1\nr2\t3\t0\n") == "2 by 3: Unnamed: 1 is r1");
  CHECK(shape("\"a\" \"p\"\n\"1\" \"x, y\" 1\n\"2\" \"z\" 0\n") == "2 by 3: Unnamed: 1 is 1");
  CHECK_THROWS_WITH(shape("price,a\n2,500,1\n"), contains("the row has 3 values"));
  CHECK_THROWS_WITH(shape("0,1,2,0,1\n0.5,1,2,0,1\n"), contains("already a column \"0\""));
}

TEST_CASE_METHOD(support::Program, "headers of MEKA, Weka and LIBSVM are read in every form") {
  const auto labels = [&](const std::string& relation) {
    write("d.arff", "@relation '" + relation +
                        "'\n@attribute p {0,1} {2}\n@attribute x real {3}\n@data\n1,2\n0,3\n");
    return succeed("train d.arff -o m" + quickly).err;
  };
  CHECK_THAT(labels("d: -c 1"), contains("Labels: \"p\".") && !contains("Warning"));
  CHECK_THAT(labels("d: -C 1-weka.filters.Reorder"),
             contains("Labels: \"p\".") && contains("a filter has been run"));

  write("d.arff", "@attribute x real\n@attribute caf\xE9 {0,1}\n@data\n1,1\n");
  check_failure("info d.arff --labels café", 1, "save every file as UTF-8");

  write("d.svm", "0 0:1 2:1\n1 1:1\n");
  succeed("train d.svm -o m" + quickly);
  write("new.txt", "2 3\n0:1\n1:1\n");
  CHECK(std::ranges::count(succeed("predict m new.txt").out, '\n') == 3);
}

TEST_CASE_METHOD(support::Program, "with no options, cooking is tagged as the manual says") {
  const std::filesystem::path folder = support::data_dir() / "cooking";
  SKIP_WITHOUT(folder);
  succeed("train -o m " + support::shell_word(folder / "cooking-train.txt.gz"));
  const json result = json::parse(
      succeed("evaluate --json m " + support::shell_word(folder / "cooking-test.txt.gz")).out);
  CHECK(result.at("precision_at").at("1") > 0.722);
  CHECK(result.at("f1").at("example_f1") > 0.563);
}

}  // namespace columns_test
