#include <hashcrbm/tables/make_dataset.hpp>
#include <hashcrbm/tables/make_table.hpp>
#include <string>
#include <vector>

#include "support/arff_text.hpp"
#include "support/catch.hpp"
#include "support/data_dir.hpp"

namespace dataset_test {

using namespace hashcrbm;
using support::arff;
using support::Rows;
using support::rows_of;
using Strings = std::vector<std::string>;

/// Its features are size, colour = red, green and blue, and ripe. Where they are missing, they are
/// 3, 1/4, 1/2, 1/4 and 3/4.
Dataset fruit() {
  return make_dataset(arff(R"(@attribute size real
@attribute note string
@attribute colour {red,green,purple,blue}
@attribute ripe {YES,NO}
@attribute sweet {1,0}
@attribute sour real
@data
1,a,green,YES,1,0
900,b,red,NO,0,1
3,c,blue,YES,0,0
5,d,green,YES,1,1
)"),
                      LastColumns{2}, {.ignore = {"note"}});
}

/// One input x, declared as `type`, with a row for each of `values`, and a label that is off.
Table one_input(const std::string& type, const Strings& values) {
  std::string text = "@attribute x " + type + "\n@attribute y real\n@data\n";
  for (const std::string& value : values) {
    text += value + ",0\n";
  }
  return arff(text);
}

/// One label y, declared as `type`, whose first row is at line 4.
Table one_label(const std::string& type, const std::string& rows) {
  return arff("@attribute x real\n@attribute y " + type + "\n@data\n" + rows);
}

TEST_CASE("a training table becomes features and labels") {
  const Dataset data = fruit();
  CHECK(rows_of(data.X) ==
        Rows{{1, 0, 1, 0, 1}, {900, 1, 0, 0, 0}, {3, 0, 0, 1, 1}, {5, 0, 1, 0, 1}});
  CHECK(rows_of(data.Y) == Rows{{1, 0}, {0, 1}, {0, 0}, {1, 1}});
  CHECK(data.schema.feature_count() == 5);
  CHECK(data.schema.label_names() == Strings{"sweet", "sour"});
  CHECK(data.schema.left_out() == Strings{"note"});
}

TEST_CASE("a later table is matched by the names of its columns and values") {
  const Table later = arff(R"(@attribute sour {false,true}
@attribute ripe real
@attribute extra real
@attribute colour {blue,pink,red,purple}
@attribute sweet {no,yes}
@attribute size real
@data
true,1,8,red,no,5
false,0,8,pink,yes,6
false,?,8,?,no,?
{}
)");
  const Dataset data = make_dataset(later, fruit().schema);
  CHECK(rows_of(data.X) ==
        Rows{{5, 1, 0, 0, 1}, {6, 0, 0, 0, 0}, {3, 0.25, 0.5, 0.25, 0.75}, {0, 0, 0, 1, 0}});
  CHECK(rows_of(data.Y) == Rows{{0, 1}, {1, 0}, {0, 0}, {0, 0}});
}

TEST_CASE("an omitted first value that means yes is on") {
  const Table table = arff("@attribute x {YES,NO}\n@attribute y {1,0}\n@data\n{}\n{0 NO,1 0}");
  const Dataset data = make_dataset(table, LastColumns{1});
  CHECK(rows_of(data.X) == Rows{{1}, {0}});
  CHECK(rows_of(data.Y) == Rows{{1}, {0}});
}

TEST_CASE("a missing number is the training median, zeros included") {
  const auto fill = [](const Strings& values) {
    return infer_schema(one_input("real", values), LastColumns{1}).inputs().front().fill.front();
  };
  CHECK(fill({"0", "5", "0", "?", "?"}) == 0);
  CHECK(fill({"-4", "0", "7", "1e30", "2"}) == 2);
  CHECK(fill({"-4", "0", "-7"}) == -4);
  CHECK(fill({"-4", "0", "7"}) == 0);
  CHECK(fill({"NaN", "nan", "3"}) == 3);
  CHECK_THROWS_WITH(fill({"?"}), contains("no column to learn from"));
}

TEST_CASE("the value that nearly all rows have gets no feature, so sparse data stays sparse") {
  Strings values(24, "none");
  values.insert(values.begin(), {"a", "b", "?"});
  const Dataset data = make_dataset(one_input("{none,a,b}", values), LastColumns{1});
  Rows expected(24, {0, 0, 0});
  expected.insert(expected.begin(), {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}});
  CHECK(rows_of(data.X) == expected);
  CHECK_FALSE(data.X.is_dense());
}

TEST_CASE("a column may be numeric in one file and nominal in another") {
  const Schema nominal = infer_schema(one_input("{7,0,3}", {"7", "0", "3", "3"}), LastColumns{1});
  CHECK(rows_of(encode_features(one_input("real", {"3.0", "0", "1"}), nominal)) ==
        Rows{{0, 0, 1}, {0, 1, 0}, {0, 0, 0}});

  const Schema numeric = infer_schema(one_input("real", {"1"}), LastColumns{1});
  CHECK(rows_of(encode_features(one_input("{7,3,big}", {"3", "7"}), numeric)) == Rows{{3}, {7}});
  CHECK_THROWS_WITH(encode_features(one_input("{big,3}", {"3", "big"}), numeric),
                    R"(t.arff, line 5, column 1 ("x"): the model needs a number, not "big")");
  CHECK(rows_of(encode_features(one_input("string", {"3"}), numeric)) == Rows{{3}});
}

TEST_CASE("a nominal column that names the rows is left out") {
  std::string names;
  std::string rows;
  for (int row = 0; row < 30; ++row) {
    names += "r" + std::to_string(row) + ",";
    rows += "r" + std::to_string(row) + ",2,1\n";
  }
  const Table table =
      arff("@attribute id {" + names + "}\n@attribute x real\n@attribute y real\n@data\n" + rows);
  CHECK(infer_schema(table, LastColumns{1}).left_out() == Strings{"id"});
}

TEST_CASE("features need no labels, but every input") {
  const Schema schema = make_dataset(one_label("real", "2,1"), LastColumns{1}).schema;
  const Table unlabelled = arff("@attribute x real\n@data\n4");
  CHECK(rows_of(encode_features(unlabelled, schema)) == Rows{{4}});
  CHECK(rows_of(encode_features(one_label("real", "4,?"), schema)) == Rows{{4}});
  CHECK_THROWS_WITH(encode_labels(unlabelled, schema),
                    R"(t.arff: it has no column for the label "y")");
  CHECK_THROWS_WITH(encode_features(arff("@attribute y real\n@data"), schema),
                    R"(t.arff: it has no column for the input "x")");
}

TEST_CASE("a label of two words keeps its meaning when a later file swaps them") {
  const Dataset data = make_dataset(one_label("{well,ill}", "1,ill\n1,well"), LastColumns{1});
  CHECK(rows_of(data.Y) == Rows{{1}, {0}});
  CHECK(encode_labels(one_label("{ill,well}", "1,ill\n1,well"), data.schema) == data.Y);
  CHECK_THROWS_WITH(encode_labels(one_label("real", "1,1"), data.schema),
                    contains(R"(a label must be "well" or "ill", but this is 1)"));
  CHECK(make_dataset(one_label("{1,-1}", "1,1\n1,-1"), LastColumns{1}).Y == data.Y);
}

TEST_CASE("a label that is not binary is reported with its place") {
  const auto train = [](const std::string& type, const std::string& rows) {
    return make_dataset(one_label(type, rows), LastColumns{1});
  };
  const std::string place = R"(t.arff, line 5, column 2 ("y"): )";
  CHECK_THROWS_WITH(train("real", "1,1\n1,0.5"), place + "a label must be 0 or 1, but this is 0.5");
  CHECK_THROWS_WITH(train("{2,0,1}", "1,1\n1,2"), StartsWith(place + "a label must be 0 or 1"));
}

TEST_CASE("a missing label is unknown, and training needs one that is not") {
  for (const std::string type : {"real", "{0,1}", "{1,0}"}) {
    CHECK(make_dataset(one_label(type, "1,1\n1,?\n1,0"), LastColumns{1}).Y ==
          Labels::partly_known(LabelMatrix{{1}, {0}, {0}}, LabelMatrix{{0}, {1}, {0}}));
    CHECK_THROWS_WITH(make_dataset(one_label(type, "1,?\n2,?"), LastColumns{1}),
                      "t.arff: every label in it is unknown");
  }
}

TEST_CASE("a label without a column can be read as unknown") {
  const Table table = arff("@attribute sour real\n@data\n1\n0\n?");
  CHECK(encode_labels(table, fruit().schema, AbsentLabels::unknown) ==
        Labels::partly_known(LabelMatrix{{0, 1}, {0, 0}, {0, 0}},
                             LabelMatrix{{1, 0}, {1, 0}, {1, 1}}));
}

TEST_CASE("selected rows keep their columns, cells and lines") {
  const Table table = one_label("real", "1,0\n2,1\n3,0");
  const Table selected = table.select(std::vector<Id>{2, 1});
  const Dataset data = make_dataset(selected, NamedColumns{{"y"}});
  CHECK(rows_of(data.X) == Rows{{3}, {2}});
  CHECK(rows_of(data.Y) == Rows{{0}, {1}});
  CHECK(selected.line(0) == 6);
  CHECK_THROWS_WITH(table.select(std::vector<Id>{3}), contains("no row 3"));
}

TEST_CASE("labels are selected by position or name, and keep the file's order") {
  const Table table = arff("@attribute a real\n@attribute b real\n@attribute c real\n@data\n0,1,0");
  CHECK(infer_schema(table, FirstColumns{2}).label_names() == Strings{"a", "b"});
  CHECK(infer_schema(table, LastColumns{2}).label_names() == Strings{"b", "c"});
  CHECK(infer_schema(table, NamedColumns{{"c", "a"}}).label_names() == Strings{"a", "c"});
  CHECK_THROWS_WITH(infer_schema(table, NamedColumns{{"d"}}), contains(R"(the label "d")"));
  CHECK_THROWS_WITH(infer_schema(table, LastColumns{4}), contains("too few for 4 labels"));
  CHECK_THROWS_WITH(infer_schema(table, LastColumns{3}), contains("to learn from"));
  CHECK_THROWS_WITH(infer_schema(table, LastColumns{0}), contains("no column is chosen"));
  CHECK_THROWS_WITH(infer_schema(one_label("real", ""), LastColumns{1}), contains("no rows"));
}

TEST_CASE("a saved schema reads a table as the original does") {
  ArchiveWriter writer;
  writer(fruit().schema);
  Schema loaded;
  ArchiveReader{writer.bytes()}(loaded);
  const Table later = arff(
      "@attribute ripe real\n@attribute colour {blue}\n@attribute size "
      "real\n@data\n?,?,?\n0,blue,2");
  CHECK(rows_of(encode_features(later, loaded)) ==
        Rows{{3, 0.25, 0.5, 0.25, 0.75}, {2, 0, 0, 1, 0}});
  CHECK(loaded.label_names() == Strings{"sweet", "sour"});
}

TEST_CASE("a schema that is built by hand reads tags as a trained one does") {
  Schema schema;
  schema.add_label("sea");
  schema.add_label("sun");
  schema.set_tag_column({.name = "tags", .separator = "|"});
  CHECK(schema.lists_tags());
  CHECK(encode_labels(make_table({"tags"}, {{"<SUN><sea>"}}), schema).on(0).size() == 2);
}

TEST_CASE("public ARFF samples with escapes, strings and dates are read") {
  SKIP_WITHOUT(support::formats_dir());
  CHECK(read_arff(support::formats_dir() / "arff/issue69.arff").rows() == 4);
  CHECK(read_arff(support::formats_dir() / "arff/FilterTest.arff").rows() == 21);
  CHECK(read_arff(support::formats_dir() / "arff/example.arff").rows() > 0);
}

TEST_CASE("rows in memory are read by name, as a later file is") {
  const Table table = make_table({"ripe", "Colour", "extra", "size"}, {{true, "blue", 7, 2.5},
                                                                       {"no", " red ", "x", "4"},
                                                                       {std::nullopt, "?", 7, NAN},
                                                                       {0, "pink", 7, -1}});
  const Matrix<double> expected{
      {2.5, 0, 0, 1, 1}, {4, 1, 0, 0, 0}, {3, 0.25, 0.5, 0.25, 0.75}, {-1, 0, 0, 0, 0}};
  CHECK(encode_features(table, fruit().schema).to_dense() == expected);
}

TEST_CASE("every way to leave a value in memory out gives the same row") {
  const auto encoded = [](const Value& size, const Value& colour) {
    return rows_of(encode_features(make_table({"size", "colour", "ripe"}, {{size, colour, 'y'}}),
                                   fruit().schema));
  };
  for (const Value& absent : std::vector<Value>{nullptr, "", " ? ", std::optional<double>(),
                                                std::optional<std::string>()}) {
    CHECK(encoded(absent, absent) == Rows{{3, 0.25, 0.5, 0.25, 1}});
  }
  CHECK(encoded(std::optional(5), std::optional<std::string>("red")) == Rows{{5, 1, 0, 0, 1}});
}

TEST_CASE("a word in another case is the same word, unless training told the two apart") {
  const auto words = [](const std::vector<const char*>& column) {
    std::vector<std::vector<Value>> rows;
    rows.reserve(column.size());
    for (const char* const word : column) {
      rows.push_back({word, 1});
    }
    return make_table({"key", "y"}, rows);
  };
  const Schema keys = infer_schema(words({"minor", "minor", "major"}), LastColumns{1});
  CHECK(rows_of(encode_features(words({"Major", "MINOR"}), keys)) == Rows{{0, 1}, {1, 0}});
  const Schema chords = infer_schema(words({"A", "A", "a"}), LastColumns{1});
  CHECK(rows_of(encode_features(words({"A", "a"}), chords)) == Rows{{1, 0}, {0, 1}});
}

TEST_CASE("rows in memory can be trained on, with a column of tags") {
  const Dataset data =
      make_dataset(make_table({"size", "tags"}, {{1, "b|a"}, {2, "[]"}, {3, "b"}}), LastColumns{1});
  CHECK(data.schema.label_names() == Strings{"a", "b"});
  CHECK(data.Y.to_dense() == LabelMatrix{{1, 1}, {0, 0}, {0, 1}});
}

TEST_CASE("faults in rows in memory are named") {
  CHECK_THROWS_WITH(make_table({"a", "b"}, {{1, 2}, {3}}), contains("row 2 has 1 values"));
  CHECK_THROWS_WITH(make_table({"a"}, {{HUGE_VAL}}), contains("infinite"));
  CHECK_THROWS_WITH(make_table({"a", "a"}, {}), contains("already a column"));
  CHECK_THROWS_WITH(encode_features(make_table({"size"}, {{1}}), fruit().schema),
                    contains("no column for the input \"colour\""));
}

}  // namespace dataset_test
