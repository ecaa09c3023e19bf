#include <hashcrbm/tables/formats/libsvm.hpp>
#include <hashcrbm/tables/make_dataset.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "support/arff_text.hpp"
#include "support/catch.hpp"
#include "support/data_dir.hpp"

namespace libsvm_test {

using namespace hashcrbm;
using support::Rows;
using support::rows_of;
using Strings = std::vector<std::string>;

Table libsvm(const std::string& text, Batches batches = {}) {
  std::istringstream in(text);
  return read_libsvm(in, "t.svm", std::move(batches));
}

Dataset training(const std::string& text) { return make_dataset(libsvm(text), libsvm_labels()); }

TEST_CASE("every spelling of LIBSVM rows gives the same matrices") {
  for (const char* const text : {
           "2,10 1:0.5 3:-2\n 2:7\n10\n",
           "2,10 1:0.5 3:-2\n2:7\n10 ",
           "10, 2 3:-2e0 1:+.5\n 2:7 3:0\n10\n",
           "# about\n2,10 qid:4 1:0.5 3:-2 # 9:9\n\nqid:4 2:7\n10 qid:5\n\n",
           "\357\273\2772.0,10.0\t1:0.5\t3:-2\r\n\t2:7\r10\r\n",
       }) {
    CAPTURE(text);
    const Dataset data = training(text);
    CHECK(data.schema.label_names() == Strings{"2", "10"});
    CHECK(rows_of(data.X) == Rows{{0.5, 0, -2}, {0, 7, 0}, {0, 0, 0}});
    CHECK(rows_of(data.Y) == Rows{{1, 1}, {0, 0}, {0, 1}});
  }
}

TEST_CASE("a LIBSVM line of one blank is a row with neither labels nor features") {
  const Dataset data = training("0 1:4\n \n\n0 1:5\n");
  CHECK(rows_of(data.X) == Rows{{4}, {0}, {5}});
  CHECK(rows_of(data.Y) == Rows{{1}, {0}, {1}});
}

TEST_CASE("a LIBSVM header declares features and labels that no row has") {
  const Dataset from_zero = training("2 4 3\n0 0:5\n1 1:6\n");
  CHECK(from_zero.schema.label_names() == Strings{"0", "1", "2"});
  CHECK(rows_of(from_zero.X) == Rows{{5, 0, 0, 0}, {0, 6, 0, 0}});

  const Dataset from_one = training("2 3 2\n1 1:5\n2 3:6\n");
  CHECK(from_one.schema.label_names() == Strings{"1", "2"});
  CHECK(rows_of(from_one.X) == Rows{{5, 0, 0}, {0, 0, 6}});
}

TEST_CASE("an index is the same feature in a narrower or a wider LIBSVM file") {
  const Schema from_zero = training("0 0:1 2:1\n").schema;
  CHECK(rows_of(encode_features(libsvm("1:7\n"), from_zero)) == Rows{{0, 7, 0}});
  CHECK(rows_of(encode_features(libsvm("2:7 3:8 900:9\n"), from_zero)) == Rows{{0, 0, 7}});
  CHECK(rows_of(encode_features(libsvm("1 3 1\n0 1:7 3:8\n"), from_zero)) == Rows{{0, 7, 0}});

  const Schema from_one = training("0 1:1 3:1\n").schema;
  CHECK(rows_of(encode_features(libsvm("0:6 1:7\n"), from_one)) == Rows{{7, 0, 0}});
}

TEST_CASE("a LIBSVM label that training did not see is counted and left out") {
  const Schema schema = training("1,3 1:1\n").schema;
  const Table later = libsvm("0,3 1:1\n7 1:1\n");
  CHECK(rows_of(encode_labels(later, schema)) == Rows{{0, 1}, {0, 0}});
  CHECK(count_unseen_labels(later, schema) == 2);
}

TEST_CASE("batches of a LIBSVM file hold the same rows as the whole") {
  const std::string text = "0 1:1\n1,2 2:2\n2 3:3\n 1:4\n1,2 2:5\n";
  const Dataset whole = training(text);
  Rows X;
  Rows Y;
  const auto take = [&](const Table& batch) {
    const Dataset part = make_dataset(batch, whole.schema);
    std::ranges::copy(rows_of(part.X), std::back_inserter(X));
    std::ranges::copy(rows_of(part.Y), std::back_inserter(Y));
  };
  const Table rest = libsvm(text, {.rows = 2, .take = take});
  CHECK(rest.rows() == 1);
  take(rest);
  CHECK(X == rows_of(whole.X));
  CHECK(Y == rows_of(whole.Y));
}

TEST_CASE("a fault in a LIBSVM file is reported with its place and cause") {
  const auto check = [](const std::string& text, const std::string& expected) {
    CAPTURE(text);
    CHECK_THROWS_WITH(training(text), contains("t.svm" + expected));
  };
  check("0 1:1\n0 1:abc\n", ", line 2, column 3: the value in \"1:abc\" is not a finite number");
  check("0 1:inf\n", ", line 1, column 3: the value in \"1:inf\" is not a finite number");
  check("0 1:1 7\n", ", line 1, column 7: a feature must be index:value");
  check("0 4:1 2:1 4:0\n", ", line 1: feature 4: the row gives it twice");
  check("0 -1:1\n", ", line 1, column 3: a feature must be a whole number");
  check("0,0.5 1:1\n", ", line 1, column 3: a label must be a whole number");
  check("1 2 2\n0 0:1 2:1\n", ", line 2, column 7: the features go beyond the 2");
  check("3 2 2\n0 0:1\n", ": its header gives 3 rows, but it has 1");
  check("1:1\n", ": its rows have 0 different labels");
  check("", ": it has no rows");
}

TEST_CASE("a LIBSVM file is refused past the limits") {
  CHECK_THROWS_WITH(libsvm("0 4000000000:1\n"), contains("limit of 16777216"));
  CHECK_THROWS_WITH(libsvm("1 4000000000 2\n"), contains("limits are 16777216 and 1048576"));
  CHECK_THROWS_WITH(libsvm("1 2 4000000000\n"), contains("limits are 16777216 and 1048576"));
}

TEST_CASE("a line that never ends is refused at the limit") {
  struct Endless : std::streambuf {
    std::string digits = std::string(1U << 16U, '1');

    int_type underflow() override {
      setg(digits.data(), digits.data(), digits.data() + digits.size());
      return '1';
    }
  } endless;
  std::istream in(&endless);
  CHECK_THROWS_WITH(read_libsvm(in, "t.svm"),
                    contains("line 1: it is longer than the limit of 268435456 bytes"));
}

TEST_CASE("features known by index and by name do not stand in for each other") {
  const Table named = support::arff("@attribute x real\n@attribute y real\n@data\n2,1\n");
  CHECK_THROWS_WITH(encode_features(named, training("0 1:1\n").schema), contains("only by index"));
  CHECK_THROWS_WITH(encode_features(libsvm("0 1:1\n"), infer_schema(named, LastColumns{1})),
                    contains("a LIBSVM file needs a model that was trained on one"));
}

TEST_CASE("yeast's test part gives the same matrices from ARFF and from LIBSVM") {
  SKIP_WITHOUT(support::formats_dir());
  SKIP_WITHOUT(support::data_dir() / "yeast");
  const Dataset named =
      make_dataset(read_arff(support::data_dir() / "yeast/yeast-test.arff"), LastColumns{14});
  const Dataset numbered =
      make_dataset(read_libsvm(support::formats_dir() / "libsvm/yeast_test.txt"), libsvm_labels());
  CHECK(numbered.X.rows() == 917);
  CHECK((rows_of(numbered.X) == rows_of(named.X)));
  CHECK((rows_of(numbered.Y) == rows_of(named.Y)));
}

}  // namespace libsvm_test
