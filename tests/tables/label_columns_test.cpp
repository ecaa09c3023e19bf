#include <hashcrbm/evaluation/ranking_measures.hpp>
#include <hashcrbm/evaluation/set_measures.hpp>
#include <string>

#include "support/arff_text.hpp"
#include "support/catch.hpp"
#include "support/tables.hpp"

namespace label_columns_test {

using namespace hashcrbm;
using support::Rows;
using support::rows_of;
using support::Strings;

Dataset tagged(const Strings& cells, const ColumnOptions& options = {}) {
  return make_dataset(support::with_column("tags", cells), FirstColumns{1}, options);
}

Strings names(const Strings& cells, const ColumnOptions& options = {}) {
  return tagged(cells, options).schema.label_names();
}

Labels two_labels(const std::vector<std::vector<Value>>& rows) {
  return make_dataset(make_table({"x", "p", "q"}, rows), LastColumns{2}).Y;
}

TEST_CASE("a blank separates tags only where the words between blanks recur") {
  CHECK(names({"drama", "science fiction"}) == Strings{"drama", "science fiction"});
  CHECK(names({"crime fiction", "science fiction", "romance"}).size() == 3);
  CHECK(names({"haze road", "road water", "haze water road"}) == Strings{"haze", "road", "water"});
  CHECK(names({"3 17", "4"}) == Strings{"3", "4", "17"});
  CHECK(names({"night sky|sea", "night|sky"}) == Strings{"night", "night sky", "sea", "sky"});
}

TEST_CASE("tags that may be split in two ways are refused until the separator is given") {
  const Strings hashes{"a#b", "b#c", "a", "c"};
  CHECK_THROWS_WITH(names(hashes), contains("line 1") && contains("\"#\"") &&
                                       contains("the option tag_separator"));
  CHECK(names(hashes, {.tag_separator = "#"}) == Strings{"a", "b", "c"});
  CHECK(names(hashes, {.tag_separator = "|"}).size() == 4);
  CHECK_THROWS_WITH(names({"a,b", "b,c", "a;c"}), contains("the option tag_separator"));
  CHECK_THROWS_WITH(names({"['a', 'b']", "['a', 'b"}),
                    contains("line 2") && contains("no whole list"));
  CHECK_THROWS_WITH(names({"a", "[{'id': 1}]"}), contains("line 2") && contains("an object"));
  for (const Strings& cells :
       {Strings{"toxic", "not toxic", "spam", "not spam"},
        Strings{"rock / pop", "rock", "pop / jazz", "jazz"}, Strings{"<a>,<b>", "<a>"},
        Strings{"c(1, 3)", "1:3"}, Strings{"['a']", "null"}, Strings{"[1, 0, 1]", "[0, 1]"},
        Strings{"[1, -1, 1]"}, Strings{"[0.9, 0.1]"}}) {
    CAPTURE(cells);
    CHECK_THROWS_WITH(names(cells), contains("the option tag_separator"));
  }
  CHECK(names({"c#|c++", "c", "Food, Drink|c"}) == Strings{"Food, Drink", "c", "c#", "c++"});
}

TEST_CASE("a list of 0 and 1 gives labels by position") {
  for (const Strings& cells :
       {Strings{"[0, 1, 1]", "[1, 0, 0]"}, Strings{"[0. 1. 1.]", "[1. 0. 0.]"},
        Strings{"0 1 1", "1 0 0"}, Strings{"011", "100"},
        Strings{"[False, True, True]", "[True, False, False]"}}) {
    CAPTURE(cells);
    const Dataset data = tagged(cells);
    CHECK(rows_of(data.Y) == Rows{{0, 1, 1}, {1, 0, 0}});
    CHECK_THROWS_WITH(encode_labels(support::with_column("tags", {"[0, 1]"}), data.schema),
                      contains("each of 3 labels"));
  }
  CHECK(tagged({"[0, 1, 1]", "NA"}).Y.unknown_count() == 3);
  CHECK(names({"100", "101"}, {.tag_separator = "|"}) == Strings{"100", "101"});
  CHECK(names({"[0, 1]", "[1]"}) == Strings{"0", "1"});
}

TEST_CASE("a number is the same tag with a zero fraction, and may name a class") {
  CHECK(names({"1|2", "2.0", "2"}) == Strings{"1", "2"});
  CHECK(names({"1", "2", "3"}) == Strings{"1", "2", "3"});
  CHECK(names({"1", "0"}) == Strings{"tags"});
  const Labels later = encode_labels(support::with_column("tags", {"2.0"}), tagged({"1|2"}).schema);
  CHECK(rows_of(later) == Rows{{0, 1}});
}

TEST_CASE("labels may be -1 and +1, but not beside 0") {
  CHECK(rows_of(two_labels({{1, "+1", 1}, {2, "-1.0", 1}})) == Rows{{1, 1}, {0, 1}});
  CHECK_THROWS_WITH(two_labels({{1, 1, 0}, {2, -1, 1}}), contains("must be 0 or 1"));
}

TEST_CASE("in a survey, an option's text is on and a blank is off") {
  const Labels Y = make_dataset(support::arff("@attribute x real\n@attribute 'Pets: Cat' string\n"
                                              "@attribute 'Pets: None' string\n@data\n"
                                              "1,Cat,''\n2,'',None\n3,NA,?\n"),
                                LastColumns{2})
                       .Y;
  CHECK(Y == Labels::partly_known(LabelMatrix{{1, 0}, {0, 1}, {0, 0}},
                                  LabelMatrix{{0, 0}, {0, 0}, {0, 1}}));
  CHECK(rows_of(two_labels({{1, "Yes", "NA"}, {2, "NA", "x"}})) == Rows{{1, 0}, {0, 1}});
  CHECK_THROWS_WITH(two_labels({{1, "Cat", 1}, {2, "Dog", 0}}), contains("must be 0 or 1"));
}

TEST_CASE("a label that training never saw counts as one that is never predicted") {
  const Table test = support::with_column("tags", {"a|y", "b", "y|z|b"});
  const Schema schema = tagged({"a|b", "c"}).schema;
  const Labels truth = encode_labels(test, schema);
  const auto unseen = unseen_labels(test, schema);
  REQUIRE(unseen.size() == 2);
  CHECK((unseen[0].name == "y" && unseen[0].count == 2 && count_unseen_labels(test, schema) == 3));

  const LabelMatrix with_columns{{1, 0, 0, 1, 0}, {0, 1, 0, 0, 0}, {0, 1, 0, 1, 1}};
  const LabelMatrix predicted{{1, 0, 0, 0, 0}, {0, 1, 0, 0, 0}, {0, 1, 1, 0, 0}};
  CHECK(set_measures(truth, predicted.leftCols(3)) == set_measures(with_columns, predicted));

  // Of the true labels of each row, 1 of 2, 1 of 1 and 1 of 3 stand first, and the others nowhere.
  const RankingMeasures ranks =
      ranking_measures(truth, Matrix<double>{{3, 2, 1}, {1, 3, 2}, {1, 3, 2}});
  CHECK(std::abs(ranks.average_precision - (1.0 / 2 + 1 + 1.0 / 3) / 3) < 1e-12);
  CHECK(std::abs(ranks.precision_at(5) - 0.2) < 1e-12);
}

}  // namespace label_columns_test
