#include <algorithm>
#include <string>
#include <vector>

#include "cli/program.hpp"
#include "support/catch.hpp"

namespace csv_test {

using support::repeated;

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

/// Two files are read alike if they give the same model, or the same probabilities.
struct Csv : support::Program {
  const std::string header = "size,colour,big,warm\n";
  const std::string rows =
      repeated("1.5,red,1,1\n-2.25,dark green,0,0\n1250.5,blue,1,0\n-0.5,red,0,1\n3,blue,1,0\n", 3);
  const std::string plain = header + rows;

  std::string model(const std::string& text, const std::string& labels = "last:2") const {
    write("d.csv", text);
    succeed("train d.csv -o m --labels " + labels + support::quickly);
    return read("m");
  }

  /// By the model that was trained last.
  [[nodiscard]] std::string predict(const std::string& text, const std::string& flags = "") const {
    write("new.csv", text);
    return succeed("predict m new.csv --proba " + flags).out;
  }

  void check_refused(const std::string& text, const std::string& cause) const {
    CAPTURE(text);
    write("d.csv", text);
    check_failure("train d.csv -o m --labels last:2", 1, "d.csv" + cause);
  }
};

TEST_CASE_METHOD(Csv, "a CSV file gives the model that the same ARFF file does") {
  write("d.arff",
        "@attribute size real\n@attribute colour {red,'dark green',blue}\n"
        "@attribute big {0,1}\n@attribute warm {0,1}\n@data\n" +
            rows);
  succeed("train d.arff -o from_arff --labels last:2" + support::quickly);
  CHECK((model(plain) == read("from_arff")));
}

TEST_CASE_METHOD(Csv, "a CSV file is read alike however it was saved") {
  model(plain);
  const std::string probabilities = predict(plain);
  const std::string semicolons = replaced(plain, ",", ";");
  for (const std::string& text : {
           "\xEF\xBB\xBF" + plain,
           replaced(plain, "\n", "\r\n"),
           replaced(plain, "\n", "\r"),
           plain.substr(0, plain.size() - 1),
           replaced(plain, "\n", "\n\n"),
           replaced(plain, "\n", ",\n"),
           "Survey of 2024\n\n" + plain,
           "Survey,,,\n# by hand, mostly\n" + plain,
           "# source: survey, \"wave 2\" only\n# he said, \"hi\n" + plain,
           "# made by a, b, c, d\n" + plain,
           replaced(plain, "blue", "\xC2\xA0\"blue\"\xC2\xA0"),
           replaced(plain, ",", "\t"),
           replaced(plain, ",", " , "),
           semicolons,
           replaced(semicolons, ".", ","),
           replaced(replaced(plain, "1.5", "\"1,5\""), "-2.25", "\"-2,25\""),
           '"' + replaced(replaced(plain, ",", "\",\""), "\n", "\"\n\"") + '"',
           replaced(replaced(plain, " ", "\xC2\xA0"), "red", "red\xC2\xA0"),
           replaced(replaced(plain, ",1", ",1.0"), ",0", ",0.0"),
           replaced(replaced(plain, ",1", ",TRUE"), ",0", ",false"),
           replaced(replaced(plain, ",1", ",Yes"), ",0", ",nO"),
       }) {
    CAPTURE(text);
    model(text);
    CHECK(predict(plain) == probabilities);
    CHECK(predict(text) == probabilities);
  }
}

TEST_CASE_METHOD(Csv, "a later CSV file is matched by name, in any order and case") {
  model(plain);
  const std::string expected = predict(header + "1.5,red,0,0\n");
  CHECK(predict("colour,size\nred,1.5\n") == expected);
  CHECK(predict("COLOUR,extra,Size\nred,7,1.5\n") == expected);
  CHECK(predict("Size,size,colour\n9,1.5,red\n") == expected);
  CHECK(predict("colour,size\nblue,1.5\n") != expected);
  CHECK((model(plain, "BIG,Warm") == model(plain)));
}

TEST_CASE_METHOD(Csv, "a label is not read from an input whose name differs only in case") {
  model("x,red,Red\n" + repeated("1,0,1\n-1,1,0\n", 5), "Red");
  CHECK(predict("x,red\n1,0\n", "--given") == predict("x,red\n1,0\n"));
  write("new.csv", "x,Red\n1,0\n");
  check_failure("predict m new.csv", 1, "no column for the input \"red\"");
}

TEST_CASE_METHOD(Csv, "a missing CSV value is filled from training, and a new word is harmless") {
  model(header + "1,red,1,0\n2,red,0,1\n900,blue,1,1\n");
  const std::string usual = predict("size,colour\n2,red\n");
  for (const std::string missing : {"", "?", "NA", "n/a", "NaN", "null"}) {
    CHECK(predict("size,colour\n" + missing + ",red\n") == usual);
  }
  CHECK(predict("size,colour\n2,\n") != usual);
  CHECK(predict("size,colour\n2,mauve\n") == predict("size,colour\n2,\n"));
}

TEST_CASE_METHOD(Csv, "a missing yes or no is neither, where training had both") {
  model("ok,a,b\n" + repeated("NA,1,0\n", 4) + "yes,1,1\nYES,1,1\nno,0,0\n");
  CHECK(predict("ok\nNA\n") != predict("ok\nyes\n"));
  CHECK(predict("ok\nNA\n") != predict("ok\nno\n"));
}

TEST_CASE_METHOD(Csv, "letters that only look like two spellings of no stay apart") {
  model("odour,a,b\n" + repeated("f,1,0\nn,0,1\n", 5));
  CHECK(predict("odour\nf\n") != predict("odour\nn\n"));
}

TEST_CASE_METHOD(Csv, "identifiers and empty columns are left out by name, and not needed later") {
  std::string text = ",user_id,none,size,y\n";
  for (int row = 0; row < 24; ++row) {
    const std::string number = std::to_string(row);
    text += replaced("#,10#,NA,#.5,", "#", number);
    text += row % 2 == 0 ? "0\n" : "1\n";
  }
  write("d.csv", text);
  const std::string said = succeed("train d.csv -o m --labels y" + support::quickly).err;
  for (const std::string name : {"Unnamed: 1", "user_id", "none"}) {
    CHECK_THAT(said, contains("Left out \"" + name + '"'));
  }
  CHECK(std::ranges::count(predict("size\n3\n"), '\n') == 2);
}

TEST_CASE_METHOD(Csv, "a quote inside a value is text") {
  CHECK(
      (model(replaced(plain, "red", "5\" red")) == model(replaced(plain, "red", "\"5\"\" red\""))));
}

TEST_CASE_METHOD(Csv, "a first row of numbers is data, unless it counts the columns") {
  const std::string numbers = repeated("1.5,1,0\n-2,0,1\n", 3);
  CHECK((model(numbers) == model("column 1,column 2,column 3\n" + numbers)));
  model("0,1,2\n" + numbers);
  CHECK_THAT(predict("0,1,2\n4,0,0\n"), StartsWith("1,2\n"));
  check_refused(rows, ", line 1: it looks like data");
  check_refused("3,red,0,1\n4,blue,1,0\n", ", line 1: it looks like data");
}

TEST_CASE_METHOD(Csv, "a comment right above the numbers is the header, as NumPy writes it") {
  static_cast<void>(model("# from NumPy\n# " + plain));
  CHECK_THAT(predict("# " + plain), StartsWith("big,warm\n"));
}

TEST_CASE_METHOD(Csv, "a column of tags gives the labels that a column for each does") {
  model("x,deep sea,sun\n" + repeated("1,1,1\n2,0,1\n3,0,0\n", 4));
  const std::string expected = predict("x\n1\n3\n");
  const std::vector<std::vector<std::string>> spellings{
      {"sun|deep sea", "sun", ""},
      {"deep sea; sun", "sun", ""},
      {"\"sun, deep sea\"", "sun", ""},
      {"\"['sun', 'deep sea']\"", "['sun']", "[]"},
      {"['sun' 'deep sea']", "['sun']", "[]"},
      {"\"('sun', 'deep sea')\"", "\"('sun',)\"", "()"},
      {R"("{sun,""deep sea""}")", "{sun}", "{}"},
  };
  for (const auto& lists : spellings) {
    CAPTURE(lists);
    model("x,tags\n" + repeated("1," + lists[0] + "\n2," + lists[1] + "\n3," + lists[2] + "\n", 4),
          "tags");
    CHECK(predict("x\n1\n3\n") == expected);
  }
}

TEST_CASE_METHOD(Csv, "a comma in the only label column separates tags, except in 0,0") {
  model("x;y\n" + repeated("1,5;3,17\n2;3\n", 4), "y");
  CHECK_THAT(predict("x\n1\n"), StartsWith("3,17\n"));
  model("x,y\n" + repeated("1.5,1\n2,0\n", 4), "y");
  const std::string expected = predict("x\n1\n");
  model("x;y\n" + repeated("1,5;1,0\n2;0,0\n", 4), "y");
  CHECK(predict("x\n1\n") == expected);
}

TEST_CASE_METHOD(Csv, "tags that look alike, and tags that training did not see, are reported") {
  write("d.csv", "x,tags\n" + repeated("1,sun|sea\n2,Sun\n", 4));
  CHECK_THAT(succeed("train d.csv -o m --labels tags" + support::quickly).err,
             contains("lists 3 labels") && contains("\"Sun\" and \"sun\" look alike"));
  write("new.csv", "x,Tags\n1,sun|snow\n2,snow\n");
  CHECK_THAT(succeed("evaluate m new.csv").err, contains("did not see occur 2 times"));
}

TEST_CASE_METHOD(Csv, "features may have any magnitude or offset, or a few wild values") {
  struct Scale {
    const char* low;
    const char* high;
    const char* last;
  };
  for (const auto [low, high, last] :
       {Scale{"-1e300", "1e300", "1e300"}, Scale{"-1e-300", "1e-300", "1e-300"},
        Scale{"1000000000000", "1000000000001", "1000000000001"}, Scale{"-1", "1", "1e30"}}) {
    CAPTURE(low, last);
    const std::string four = replaced(
        replaced("L,0.3,0\nH,0.30000000000000004,1\nL,0.30000000000000004,0\nH,0.3,1\n", "L", low),
        "H", high);
    write("d.csv", "x,constant,y\n" + repeated(four, 40) + last + ",0.3,1\n");
    succeed("train d.csv -o m --labels y");
    write("new.csv", "x,constant,y\n" + four);
    CHECK(succeed("predict m new.csv").out == "y\n0\n1\n0\n1\n");
  }
}

TEST_CASE_METHOD(Csv, "a fault in a CSV file is reported with its place and cause") {
  const std::string numbers = ", line 17, column 1 (\"size\"): the column holds numbers, but ";
  check_refused(plain + "1,red,1\n", ", line 17, column 4: the row has 3 values");
  check_refused(plain + "1,red,1,0,7\n", ", line 17, column 5: the row has 5 values");
  check_refused(plain + "ten,red,1,0\n", numbers + "\"ten\" is not a finite number");
  check_refused(plain + "-inf,red,1,0\n", numbers + "\"-inf\" is not a finite number");
  check_refused(plain + "\"1,234\",red,1,0\n",
                R"(, line 17, column 1 ("size"): the mark in "1,234" may separate thousands)");
  check_refused(plain + "$12,red,1,0\n", numbers + "\"$12\" is not a plain number");
  check_refused(plain + "Total,,9,6\n,,,\n", ", line 17: the last row looks like a total");
  check_refused(header + "2-,red,1,0\n3-,red,1,0\n4,red,0,1\n",
                R"(, line 2, column 1 ("size"): the column holds numbers, but "2-")");
  check_refused("x;a;b\n0,5;1;0\n2,5;1;0\n1.234;0;1\n",
                R"(, line 4, column 1 ("x"): the mark in "1.234")");
  check_refused(plain + "1,red,2,0\n", ", line 17, column 3 (\"big\"): a label must be 0 or 1");
  check_refused(plain + "1,\"red,1,0\n2,red,1,0\n", ", line 17, column 2: a quote is not closed");
  check_refused(plain + "1,\"red\"dish,1,0\n", ", line 17, column 2: a quote is out of place");
  check_refused("x,x,a,b\n1,2,0,1\n", ", line 1: there is already a column \"x\"");
  check_refused(header, ": it has no rows");
  check_refused("", ": it is empty");
  check_refused("\xFF\xFEx", ": it is UTF-16 text");

  model(plain);
  write("new.csv", "size,colour\n1,red\nten,red\n");
  check_failure("predict m new.csv", 1, "new.csv, line 3, column 1 (\"size\"): the model needs a");
  write("new.csv", "size,big\n1,0\n");
  check_failure("predict m new.csv", 1, "new.csv: it has no column for the input \"colour\"");
}

TEST_CASE_METHOD(Csv, "a label's name stays text in the output") {
  model(
      "x,=A1,+b,-c,@d,\"e,f\",g;h,\"i\"\"j\"\n" + repeated("1,1,0,1,0,1,0,1\n2,0,1,0,1,0,1,0\n", 3),
      "last:7");
  CHECK_THAT(predict("x\n1\n"), StartsWith("'=A1,'+b,'-c,'@d,\"e,f\",\"g;h\",\"i\"\"j\"\n"));
}

}  // namespace csv_test
