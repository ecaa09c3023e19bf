#include <hashcrbm/tables/formats/libsvm.hpp>
#include <hashcrbm/tables/join_tables.hpp>
#include <sstream>

#include "support/arff_text.hpp"
#include "support/catch.hpp"
#include "support/tables.hpp"

namespace join_tables_test {

using namespace hashcrbm;
using support::Rows;
using support::rows_of;
using support::Strings;

TEST_CASE("joined tables are the one table that has ? for the columns that each lacks") {
  const Table joined = join_tables(
      std::vector{support::arff("@attribute x real\n@attribute c {red,blue}\n@attribute old "
                                "{0,1}\n@data\n{0 1}\n{1 blue,2 1}"),
                  make_table({"new", "C", "x"}, {{1, "green", "2.5"}, {0, "red", 0}})});
  const Table whole = make_table(
      {"x", "c", "old", "new"},
      {{1, "red", 0, "?"}, {0, "blue", 1, "?"}, {2.5, "green", "?", 1}, {0, "red", "?", 0}});
  const Dataset data = make_dataset(joined, LastColumns{2});
  const Dataset expected = make_dataset(whole, LastColumns{2});
  CHECK(data.schema.label_names() == Strings{"old", "new"});
  CHECK((rows_of(data.X) == rows_of(expected.X) && data.Y == expected.Y));
  CHECK(columns_lacking(make_table({"X", "new"}, {}), joined) == Strings{"c", "old"});
}

TEST_CASE("a fault in joined tables names its own file and line") {
  const Table good = make_table({"x", "y"}, {{1, 0}, {2, 1}, {3, 1}});
  const Table bad = support::arff("@attribute x real\n@attribute y real\n@data\n4,1\n5,0.5");
  CHECK_THROWS_WITH(make_dataset(join_tables(std::vector{good, bad}), LastColumns{1}),
                    StartsWith("t.arff, line 5"));
  CHECK_THROWS_WITH(make_dataset(join_tables(std::vector{bad, good}), LastColumns{1}),
                    StartsWith("t.arff, line 5"));
}

TEST_CASE("a counter that starts again in each joined table is still left out") {
  const Table part =
      support::with_column("n", support::cells_by(30, [](int i) { return std::to_string(i); }));
  CHECK(infer_schema(join_tables(std::vector{part, part}), LastColumns{1}).left_out() ==
        Strings{"n"});
}

TEST_CASE("LIBSVM tables are joined by index, and only to each other") {
  const auto libsvm = [](const std::string& text) {
    std::istringstream in(text);
    return read_libsvm(in, "t.svm");
  };
  const Dataset data = make_dataset(
      join_tables(std::vector{libsvm("4 2:1"), libsvm("4,9 0:2 3:5")}), libsvm_labels());
  CHECK(rows_of(data.X) == Rows{{0, 0, 1, 0}, {2, 0, 0, 5}});
  CHECK(rows_of(data.Y) == Rows{{1, 0}, {1, 1}});
  CHECK_THROWS_WITH(join_tables(std::vector{libsvm("4 2:1"), make_table({"x"}, {})}),
                    contains("only to each other"));
}

}  // namespace join_tables_test
