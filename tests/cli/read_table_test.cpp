// The opt-in header. It is tested here because the program's build has its libraries.
#include <zlib.h>

#include <hashcrbm/files.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "cli/program.hpp"
#include "support/catch.hpp"

namespace read_table_test {

using namespace hashcrbm;
using Strings = std::vector<std::string>;

TEST_CASE("read_table reads gzipped CSV, and names a file that is cut short") {
  const support::Program files;
  gzFile packed = gzopen(files.path("d.csv.gz").c_str(), "wb");
  gzputs(packed, "size;colour\n1,5;red\n-2;blue\n");
  gzclose(packed);
  const Table table = read_table(files.path("d.csv.gz"));
  REQUIRE(table.rows() == 2);
  CHECK(table.text(0, 0) == "1,5");
  CHECK(table.text(1, 1) == "blue");

  files.write("cut.gz", files.read("d.csv.gz").substr(0, 25));
  CHECK_THROWS_WITH(read_table(files.path("cut.gz")), EndsWith("cut.gz: unexpected end of file"));
}

TEST_CASE("the first row of CSV is found below comments and titles") {
  const auto first_row = [](const std::string& text) {
    std::istringstream in(text);
    std::vector<CsvRow> rows;
    read_csv_rows(in, "t", [&](const CsvRow& row) { rows.push_back(row); });
    return std::pair(rows.at(0).line, rows.at(0).fields);
  };
  const auto at = [](std::size_t line, const char* name) {
    return std::pair(line, Strings{name, "b", "c"});
  };
  const std::string rows = "a,b,c\n1,2,3\n4,5,6\n";
  CHECK(first_row("# a 5\" disk, \"quoted\n\n" + rows) == at(3, "a"));
  CHECK(first_row("#one,two\nTitle,,\n# x, y\n" + rows) == at(4, "a"));
  CHECK(first_row("\"A title\non two lines\"\n" + rows) == at(3, "a"));
  CHECK(first_row(support::repeated("# one, two, three\n", 100) + rows) == at(101, "a"));
  CHECK(first_row("# saved by NumPy\n# " + rows) == at(2, "# a"));
  CHECK(first_row("#id,b,c\nx,y,z\n") == at(1, "#id"));
}

}  // namespace read_table_test
