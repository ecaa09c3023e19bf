#include <hashcrbm/tables/formats/arff.hpp>
#include <locale>
#include <string>
#include <vector>

#include "support/arff_text.hpp"
#include "support/catch.hpp"

namespace arff_test {

using namespace hashcrbm;
using support::arff;
using support::Rows;
using Strings = std::vector<std::string>;

Rows cells(const Table& table) {
  Rows rows(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (Id column = 0; column < table.columns().size(); ++column) {
      rows[row].push_back(table.at(row, column));
    }
  }
  return rows;
}

/// Rows that follow it start at line 5.
std::string with_header(const std::string& rows) {
  return "@attribute size numeric\n@attribute colour {red, green}\n@attribute y {0,1}\n@data\n" +
         rows;
}

TEST_CASE("the ARFF header gives names, types and values") {
  const Table table = arff(R"(% A comment
@RELATION 'shop: -C 1'

@Attribute 'unit price' REAL % in euros
@attribute count integer [0,10]
@attribute "it's"{ a , 'b, c', "d\"e", New York, 10%, '}' }
@attribute note string
@attribute day date "yyyy-MM-dd"
@DATA
)");
  CHECK(table.title() == "shop: -C 1");
  CHECK(table.rows() == 0);
  REQUIRE(table.columns().size() == 5);
  CHECK(table.find("unit price") == Id{0});
  CHECK(table.find("it's") == Id{2});
  CHECK(table.columns()[1].type == ColumnType::numeric);
  CHECK(table.columns()[2].values == Strings{"a", "b, c", "d\"e", "New York", "10%", "}"});
  CHECK(table.columns()[3].type == ColumnType::written);
  CHECK(table.columns()[4].type == ColumnType::written);
}

TEST_CASE("every spelling of an ARFF row gives the same cells") {
  const std::string row =
      GENERATE("2.5,green,0", " 2.5 , green ,0 ", "+25e-1,'green',\"0\"", "2.5\tgreen\t0",
               "2.5 green 0", "2.5,green,0.0", "2.5,green,0,", "2.5,green,0 % a comment",
               "{0 2.5,1 green}", "{ 1 'green' , 0 2.5 , 2 0 }", "{0\t2.5,1 green} % a comment");
  CAPTURE(row);
  CHECK(cells(arff(with_header(row))) == Rows{{2.5, 1, 0}});
}

TEST_CASE("a comma in quotes or in a comment does not stop blanks from separating values") {
  const Table table = arff(
      "@attribute x numeric%note\n@attribute c {'p,q' r} % one, two\n@attribute y real\n@data\n"
      "2\t\"p,q\"\t1\n3 r 0 % one, two\n{0 4 2 5}\n1e-400,r,-1e-400\n");
  CHECK(cells(table) == Rows{{2, 0, 1}, {3, 1, 0}, {4, 0, 5}, {0, 1, 0}});
  CHECK(cells(arff("@attribute c {the '80s,pop}\n@attribute y real\n@data\nthe '80s,2")) ==
        Rows{{0, 2}});
  CHECK_THROWS_WITH(arff(with_header("1e400,red,1")), contains("not a finite number"));
}

TEST_CASE("an omitted sparse value is 0 or the first declared value, and takes no memory") {
  const Table table = arff(with_header("{}\n0,red,0\n{2 1}\n"));
  CHECK(cells(table) == Rows{{0, 0, 0}, {0, 0, 0}, {0, 0, 1}});
  CHECK(table.stored_cells() == 1);
}

TEST_CASE("a question mark is missing unless it is quoted") {
  const Table table = arff("@attribute a {x,'?'}\n@attribute b real\n@data\n?,?\n'?',1\n{1 ?}");
  CHECK(Cell::is_missing(table.at(0, 0)));
  CHECK(Cell::is_missing(table.at(0, 1)));
  CHECK(table.at(1, 0) == 1);
  CHECK(Cell::is_missing(table.at(2, 1)));
}

TEST_CASE("commas and quotes in text do not shift the columns") {
  const Table table = arff("@attribute s string\n@attribute x real\n@data\n'a, \\'b\\' %',7\n");
  CHECK(table.text(0, 0) == "a, 'b' %");
  CHECK(table.at(0, 1) == 7);
}

TEST_CASE("any line end is one line, wherever the reader's buffer ends") {
  const std::string end = GENERATE("\n", "\r\n", "\r");
  const std::size_t padding = GENERATE(0U, 65531U, 65532U, 65533U, 200000U);
  const Table table = arff("\xEF\xBB\xBF%" + std::string(padding, 'x') + end + "@attribute a real" +
                           end + "@data" + end + "1" + end + end + "2");
  REQUIRE(cells(table) == Rows{{1}, {2}});
  CHECK(table.line(1) == 6);
}

TEST_CASE("numbers are read the same in a locale with a decimal comma") {
  struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const std::locale before = std::locale::global({std::locale::classic(), new DecimalComma});
  const Rows rows = cells(arff(with_header("1.5,red,1")));
  std::locale::global(before);
  CHECK(rows == Rows{{1.5, 0, 1}});
}

TEST_CASE("a fault in an ARFF row is reported with its place and cause") {
  const auto [row, expected] = GENERATE(table<std::string, std::string>({
      {"big,red,1", R"(, column 1 ("size"): "big" is not a finite number)"},
      {"1.5x,red,1", R"(, column 1 ("size"): "1.5x" is not a finite number)"},
      {"inf,red,1", R"(, column 1 ("size"): "inf" is not a finite number)"},
      {"1e999,red,1", R"(, column 1 ("size"): "1e999" is not a finite number)"},
      {"1,blue,1", R"(, column 2 ("colour"): "blue" is not among the values)"},
      {"1,,1", R"(, column 2 ("colour"): the value is empty)"},
      {"1,'red,1", R"(, column 2 ("colour"): a quote is not closed)"},
      {"1,red", R"(, column 3 ("y"): the row ends after 2 of its 3 values)"},
      {"1,red,1,4", ": the row goes on after its 3 values"},
      {"1,red,1,{2}", ": the row has a weight"},
      {"{0 1},{2}", ": the row has a weight"},
      {"{0 1,0 2}", R"(, column 1 ("size"): the row gives it twice)"},
      {"{0}", R"(, column 1 ("size"): the value is empty)"},
      {"{3 1}", R"(: a sparse index must be from 0 to 2, but is "3")"},
      {"{-1 1}", R"(: a sparse index must be from 0 to 2, but is "-1")"},
      {"{0 1", ": the sparse row has no closing brace"},
  }));
  CHECK_THROWS_AS(arff(with_header(row)), FileError);
  CHECK_THROWS_WITH(arff(with_header(row)), StartsWith("t.arff, line 5" + expected));
}

TEST_CASE("a fault in the ARFF header is reported with its place and cause") {
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {"", ": it is empty"},
      {"\xFF\xFE@", ": it is UTF-16"},
      {"a,b\n1,2", ", line 1: an ARFF header needs"},
      {"@attribute a real", ": it has no @data line"},
      {"@relation r\n@data", ", line 2: no @attribute"},
      {"@attribute a real\n@data 1", ", line 2: the line should end"},
      {"@attribute a real\n@attribute a real", R"(, line 2: there is already a column "a")"},
      {"@attribute a relational", R"(, line 1: the type of "a" is "relational")"},
      {"@attribute a {x,y", ", line 1: the list of values has no closing brace"},
      {"@attribute a {}", R"(, line 1: the column "a" declares no values)"},
      {"@attribute 'a real", ", line 1: a quote is not closed"},
  }));
  CHECK_THROWS_WITH(arff(text), StartsWith("t.arff" + expected));
}

TEST_CASE("a path that is no readable file is named") {
  CHECK_THROWS_WITH(read_arff("absent.arff"), StartsWith("cannot read absent.arff: No such file"));
  CHECK_THROWS_WITH(read_arff("."), StartsWith("cannot read .: "));
}

}  // namespace arff_test
