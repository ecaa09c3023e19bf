#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "cli/program.hpp"
#include "support/catch.hpp"
#include "support/data_dir.hpp"

namespace data_files_test {

using nlohmann::json;
using support::quickly;
using support::repeated;

struct Files : support::Program {
  const std::string columns = "@attribute a {0,1}\n@attribute b {0,1}\n@attribute c {0,1}\n@data\n";
  const std::string rows = repeated("1,0,1\n0,1,1\n0,0,0\n", 3);

  [[nodiscard]] json report(const std::string& arguments) const {
    return json::parse(succeed(arguments + " --json").out);
  }

  [[nodiscard]] json labels(const std::string& arguments) const {
    return report("info " + arguments).at("label_names");
  }

  static std::string sample(const std::string& name) {
    return support::shell_word(support::formats_dir() / name);
  }
};

TEST_CASE_METHOD(Files, "labels come from the option, the XML beside the file, then MEKA's title") {
  write("d-train.arff", "@relation d\n" + columns + rows);
  check_failure("info d-train.arff", 2, "pass --labels with a Mulan XML file, first:N, last:N");
  write("d-train.arff", "@relation 'd: -C 2 -split 5'\n" + columns + rows);
  CHECK(labels("d-train.arff") == json::array({"a", "b"}));
  write("d-train.arff", "@relation 'd -C -1'\n" + columns + rows);
  CHECK(labels("d-train.arff") == json::array({"c"}));
  write("d.xml", "<labels><label name='b'><label name='c'/></label></labels>");
  CHECK(labels("d-train.arff") == json::array({"b", "c"}));
  CHECK(labels("d-train.arff --labels a") == json::array({"a"}));

  write("d.svm", "4,7 1:1\n");
  CHECK(labels("d.svm") == json::array({"4", "7"}));
  check_failure("info d.svm --labels last:1", 2, "leave out --labels");
}

TEST_CASE_METHOD(Files, "the first lines tell the format where the extension does not") {
  for (const std::string& text :
       {"% about\n" + columns + rows, "a,b,c\n" + rows, "# about\na,b,c\n" + rows}) {
    write("data", text);
    CHECK(labels("data --labels last:2") == json::array({"b", "c"}));
  }
  write("data", "# about\n2 3 2\n0,1\n1 2:0.5\n");
  CHECK(labels("data") == json::array({"0", "1"}));
  write("d.xlsx", "PK");
  check_failure("info d.xlsx", 1, "save it as CSV");
  write("d.svm.bz2", "BZh");
  check_failure("info d.svm.bz2", 1, "unpack it first");
}

TEST_CASE_METHOD(Files, "gzip is read as it is, and refused when it is cut short") {
  // "x,y\n1,0\n2,1\n", compressed.
  const std::string packed(
      "\x1F\x8B\x08\x00\x00\x00\x00\x00\x02\x03\xAB\xD0\xA9\xE4\x32\xD4"
      "\x31\xE0\x32\xD2\x31\xE4\x02\x00\xBC\x76\x2A\x08\x0C\x00\x00\x00",
      32);
  write("d.csv", "x,y\n1,0\n2,1\n");
  write("d.csv.gz", packed);
  CHECK(report("info d.csv.gz --labels y") == report("info d.csv --labels y"));
  write("d.csv.gz", packed.substr(0, packed.size() - 4));
  check_failure("info d.csv.gz --labels y", 1, "cannot read d.csv.gz");
}

TEST_CASE_METHOD(Files, "info describes a data file and its model alike") {
  write("d.csv", "id,x,colour,a,b\n1,5,red,1,1\n2,6,blue,0,1\n3,7,green,0,1\n4,8,red,?,0\n");
  succeed("train d.csv --labels a,b -o m" + quickly);
  const json data = report("info d.csv --labels a,b");
  CHECK(data.at("rows") == 4);
  CHECK(data.at("cardinality") == 1.0);
  CHECK(data.at("unknown_labels") == 1);
  for (const json& facts : {data, report("info m")}) {
    CHECK(facts.at("features") == 2);
    CHECK(facts.at("encoded_features") == 4);
    CHECK(facts.at("label_names") == json::array({"a", "b"}));
    CHECK(facts.at("left_out") == json::array({"id"}));
  }
  CHECK_THAT(succeed("info m").out, contains("hidden units         4\n"));
  check_failure("predict m m", 1, "it is a model");
}

TEST_CASE_METHOD(Files, "predicting more rows than a batch is predicting their parts") {
  struct Format {
    std::string file;
    std::string labels;
    std::string header;
    std::string first;  // Rows, which fill the first batch.
    std::string later;
  };
  for (const Format& format : {
           Format{"d.csv", " --labels tags", "x,c,tags\n", "1,7,a|b\n2,8,\n3,7,b\n",
                  "NA,red,c\n4,blue,a\n5,red,\n6,red,b\n"},
           Format{"d.svm", "", "", "0 1:1\n1 2:3\n 1:2\n", "2 9:1\n0,2 1:4\n1\n 2:1\n"},
           Format{"d.arff", " --labels last:2", columns, "1,0,1\n0,?,1\n{}\n",
                  "?,1,?\n{0 1}\n0,0,1\n1,1,1\n"},
       }) {
    CAPTURE(format.file);
    write(format.file, format.header + repeated(format.first + format.later, 3));
    succeed("train " + format.file + " -o m" + format.labels + quickly);
    for (const std::string flags : {" --proba", " --proba --given"}) {
      const auto predict = [&](const std::string& part) {
        write(format.file, format.header + part);
        const std::string out = succeed("predict m " + format.file + flags).out;
        return out.substr(out.find('\n') + 1);
      };
      const std::string first = repeated(format.first, 1400);
      const std::string later = repeated(format.later, 1000);
      const std::string whole = predict(repeated(first + later, 2));
      CHECK(std::ranges::count(whole, '\n') == 16400);
      CHECK((whole == repeated(predict(first) + predict(later), 2)));
    }
  }
}

TEST_CASE_METHOD(Files, "cv takes LIBSVM and tags, with a label that only one fold has") {
  write("d.svm", repeated("0 1:1\n0,1 1:2 2:1\n 2:3\n", 8) + "2 3:1\n");
  write("tags.csv", "u,v,w,tags\n" + repeated("1,0,0,0\n2,1,0,0|1\n0,3,0,\n", 8) + "0,0,1,2\n");
  write("wide.csv",
        "u,v,w,0,1,2\n" + repeated("1,0,0,1,0,0\n2,1,0,1,1,0\n0,3,0,0,0,0\n", 8) + "0,0,1,0,0,1\n");
  const json expected = report("cv wide.csv --labels last:3" + quickly);
  CHECK(expected.at("rows") == 25);
  CHECK(report("cv tags.csv --labels tags --decision marginal" + quickly) == expected);
  CHECK(report("cv d.svm" + quickly) == expected);
}

TEST_CASE_METHOD(Files, "a closed pipe or a full disk is an error") {
  write("d.arff", columns + rows);
  succeed("train d.arff --labels last:2 -o m" + quickly);

  // The reader leaves at once, and the output is more than a pipe holds.
  write("long.arff", columns + repeated(rows, 10000));
  REQUIRE(::mkfifo(path("pipe").c_str(), S_IRWXU) == 0);
  check_failure(
      "predict m long.arff --proba >pipe & : <" + support::shell_word(path("pipe")) + "; wait $!",
      1, "Broken pipe");

  if (std::filesystem::exists("/dev/full")) {
    check_failure("predict m d.arff >/dev/full", 1, "cannot write to standard output");
    check_failure("info m >/dev/full", 1, "cannot write to standard output");
    check_failure("predict m d.arff -o /dev/full", 1, "cannot write /dev/full");
    check_failure("train d.arff --labels last:2 -o /dev/full" + quickly, 1,
                  "cannot write /dev/full");
  }
}

TEST_CASE_METHOD(Files, "public samples of every format have their known sizes") {
  SKIP_WITHOUT(support::formats_dir());
  struct Sample {
    const char* file;
    std::size_t rows;
    std::size_t columns;
    std::size_t labels;
    std::optional<long> ones = std::nullopt;
    const char* flags = "";
  };
  for (const Sample& known : {
           Sample{"mulan/flags-train.arff", 129, 19, 7, 441},
           Sample{"mulan/foodtruck.arff", 407, 21, 12, 932},
           Sample{"mulan/genbase-test.head.arff", 20, 1186, 27, 21},
           Sample{"mulan/hierarchical-train.head.arff", 40, 82, 364, 283},
           Sample{"mulan/sparseDataSet-train.arff", 154, 499, 6, 263},
           Sample{"mulan/breast-cancer.arff", 286, 9, 1, 85},
           Sample{"../data/medical/medical-train.arff", 333, 1449, 45},
           Sample{"meka/Music.head.arff", 59, 71, 6, 109},
           Sample{"meka/Music-test.arff", 101, 71, 6, 196},
           Sample{"meka/Music_missing_classes.arff", 592, 71, 6, 0},
           Sample{"meka/Enron.head.arff", 59, 1001, 53, 91},
           Sample{"meka/Yeast.head.arff", 39, 103, 14, 154},
           Sample{"meka/meka.arff", 14, 4, 3, 18},
           Sample{"libsvm/yeast_test.txt", 917, 103, 14, 3899},
           Sample{"libsvm/bibtex_test.head.txt", 50, 1836, 159, 108},
           Sample{"libsvm/delicious_test.head.txt", 51, 500, 983, 923},
           Sample{"csv/music.csv", 593, 72, 6, 1108, " --labels first:6"},
           Sample{"csv/yeast.head.csv", 60, 104, 14, {}, " --labels last:14"},
       }) {
    CAPTURE(known.file);
    const json facts = report("info " + sample(known.file) + known.flags);
    CHECK(facts.at("rows") == known.rows);
    CHECK(facts.at("features").get<std::size_t>() + facts.at("left_out").size() == known.columns);
    CHECK(facts.at("labels") == known.labels);
    if (known.ones) {
      CHECK(std::lround(facts.at("cardinality").get<double>() * static_cast<double>(known.rows)) ==
            *known.ones);
    }
  }
}

TEST_CASE_METHOD(Files, "public samples with a catch are read, or refused with the cause") {
  SKIP_WITHOUT(support::formats_dir());
  const auto left_out = [&](const std::string& arguments) {
    return report("info " + arguments).at("left_out");
  };
  CHECK(left_out(sample("mulan/genbase-test.head.arff")) == json::array({"protein"}));
  CHECK(left_out(sample("csv/yeast.head.csv") + " --labels last:14") == json::array({"id"}));
  CHECK(left_out(sample("arff/issue69.arff") + " --labels y").empty());

  const std::string medical = sample("../data/medical/medical-train.arff");
  CHECK(labels(medical) == labels(medical + " --labels last:45"));

  check_failure("info " + sample("meka/solar_flare.arff"), 1, "(\"c-class\"): a label must be");
  check_failure("info " + sample("arff/example.arff"), 2, "pass --labels");
  CHECK(report("info " + sample("arff/example.arff") + " --labels last:7").at("features") == 19);

  const std::string unlabelled = sample("meka/Music_missing_classes.arff");
  check_failure("train -o m " + unlabelled, 1, "every label in it is unknown");
  succeed("train -o m " + sample("meka/Music.head.arff") + quickly);
  CHECK(std::ranges::count(succeed("predict m " + unlabelled).out, '\n') == 593);
}

}  // namespace data_files_test
