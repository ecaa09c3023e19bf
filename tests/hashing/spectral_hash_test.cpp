#include <algorithm>
#include <cmath>
#include <fstream>
#include <hashcrbm/hashing/spectral_hash.hpp>
#include <hashcrbm/instances.hpp>
#include <hashcrbm/tables/formats/arff.hpp>
#include <hashcrbm/tables/make_dataset.hpp>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/data_dir.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace spectral_hash_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;
using support::random_matrix;

using Hash = SpectralHash<double, Dynamic>;
using Codes = std::vector<Code<Dynamic>>;

struct ReturnsInteger : Hash {
  std::uint64_t encode(FeatureRow<double>) const;
};

struct WritesWhileEncoding : Hash {
  Code<Dynamic> encode(FeatureRow<double>);
};

static_assert(CodeWidth<1> && CodeWidth<256> && !CodeWidth<0> && !CodeWidth<257>);
static_assert(Hasher<Hash, double, Dynamic> && Hasher<SpectralHash<float, 256>, float, 256>);
static_assert(!Hasher<Hash, float, Dynamic> && !Hasher<Hash, double, 7>);
static_assert(!Hasher<ReturnsInteger, double, Dynamic>);
static_assert(!Hasher<WritesWhileEncoding, double, Dynamic>);

Codes codes_of(const Features<double>& X, int bits, Ranges ranges = Ranges::robust) {
  Hash hash;
  hash.fit(X, {.code_bits = bits, .ranges = ranges});
  return hash.encode(X);
}

std::size_t distinct(const Codes& codes) { return std::set(codes.begin(), codes.end()).size(); }

/// An axis has no sign, so a bit may come out inverted in every row. This undoes that.
Codes relative_to_first(Codes codes) {
  const Code<Dynamic> first = codes.front();
  for (Code<Dynamic>& code : codes) {
    std::ranges::transform(code.words, first.words, code.words.begin(), std::bit_xor{});
  }
  return codes;
}

Code<Dynamic> parse_code(const std::string& digits) {
  Code<Dynamic> code;
  for (int bit = 0; const char digit : digits) {
    if (digit == '1') {
      code.set(bit);
    }
    ++bit;
  }
  return code;
}

TEST_CASE("codes equal those of the method's authors, up to inverted bits") {
  SKIP_WITHOUT(support::reference_dir());
  const auto cases =
      nlohmann::json::parse(std::ifstream(support::reference_dir() / "spectral-hash.json"))
          .at("cases");
  REQUIRE_FALSE(cases.empty());
  for (const auto& reference : cases) {
    const auto name = reference.at("data").get<std::string>();
    const auto bits = reference.at("bits").get<int>();
    CAPTURE(name, bits);
    const auto features = [&](const std::string& ending) {
      const LastColumns labels{name == "yeast" ? 14U : 6U};
      return make_dataset(read_arff(support::data_dir() / name / (name + ending)), labels).X;
    };
    Hash hash;
    hash.fit(features("-train.arff"), {.code_bits = bits, .ranges = Ranges::min_max});
    Codes expected;
    for (const auto& digits : reference.at("codes")) {
      expected.push_back(parse_code(digits.get<std::string>()));
    }
    CHECK(relative_to_first(hash.encode(features("-test.arff"))) == relative_to_first(expected));
  }
}

TEST_CASE("a code's bits, distance and digest cross word boundaries") {
  Code<130> code;
  code.set(63);
  code.set(64);
  CHECK((code.test(63) && code.test(64) && !code.test(0)));
  CHECK((code.fits(65) && !code.fits(64) && !code.fits(3)));
  code.flip(129);
  CHECK(distance(code, Code<130>{}) == 3);
  CHECK(Code<7>{{5}}.digest() == Code<Dynamic>{{5}}.digest());
  CHECK(Code<128>{{5, 1}}.digest() != Code<128>{{5, 0}}.digest());
}

TEST_CASE("principal axes are the leading eigenvectors of the covariance") {
  const Index cols = GENERATE(12, 300);  // Solved exactly, and by iteration.
  Random random(1);
  Matrix<double> X = random_matrix(80, cols, random, 1, 0.1);
  X.leftCols(3) += random_matrix(80, 3, random) * Eigen::Vector3d(40, 20, 10).asDiagonal();
  X.col(5).array() += 1000;
  const Matrix<double> centred = X.rowwise() - X.colwise().mean();
  const Matrix<double> covariance = centred.transpose().lazyProduct(centred);

  const Features<double> dense(X);
  for (const Features<double>& features : {dense, dense.transposed().transposed()}) {
    const Matrix<double> axes = principal_axes(features, 3);
    REQUIRE(axes.cols() == 3);
    for (Index i = 0; i < 3; ++i) {
      const Eigen::VectorXd image = covariance.lazyProduct(axes.col(i));
      CHECK_THAT(axes.col(i).norm(), WithinAbs(1, 1e-9));
      CHECK(image.isApprox(image.norm() * axes.col(i), 1e-6));
      CHECK(std::abs(axes(i, i)) > 0.9);
    }
  }
}

TEST_CASE("modes are taken by frequency, several from a long axis") {
  // Lengths 10 and 4 give the frequencies 1/10, 2/10, 1/4, 3/10.
  const Matrix<double> corners{{0, 0}, {10, 0}, {0, 4}, {10, 4}};
  Hash hash;
  hash.fit(corners, {.code_bits = 4, .ranges = Ranges::min_max});
  Random random(2);
  const Matrix<double> X = random_matrix(100, 2, random, 8);
  Codes expected(100);
  for (Index row = 0; Code<Dynamic> & code : expected) {
    const double x = X(row, 0) / 10;
    const double y = X(row++, 1) / 4;
    for (int bit = 0; const double phase : {x, 2 * x, y, 3 * x}) {
      if (std::cos(std::numbers::pi * phase) > 0) {
        code.set(bit);
      }
      ++bit;
    }
  }
  CHECK(relative_to_first(hash.encode(X)) == relative_to_first(expected));
}

TEST_CASE("constant columns change no code") {
  Random random(3);
  const Matrix<double> X = random_matrix(100, 3, random);
  Matrix<double> padded = Matrix<double>::Constant(100, GENERATE(8, 300), 7);
  padded.middleCols(2, 3) = X;
  CHECK(relative_to_first(codes_of(padded, 16)) == relative_to_first(codes_of(X, 16)));
}

TEST_CASE("data of rank one is coded as its one coordinate is") {
  Random random(4);
  const Matrix<double> t = random_matrix(100, 1, random);
  const Matrix<double> X = t.lazyProduct(random_matrix(1, GENERATE(6, 300), random));
  CHECK(relative_to_first(codes_of(X, 12)) == relative_to_first(codes_of(t, 12)));
}

TEST_CASE("fewer rows than bits are told apart") {
  Random random(5);
  const Index rows = GENERATE(1, 2, 5);
  const Matrix<double> X = random_matrix(rows, GENERATE(10, 300), random);
  CHECK(distinct(codes_of(X, 64)) == detail::to_size(rows));
}

TEST_CASE("more bits than features are all put to use") {
  Random random(6);
  const Codes codes = codes_of(random_matrix(400, 2, random), 256);
  for (int bit = 0; bit < 256; ++bit) {
    const auto on = std::ranges::count_if(codes, [&](const auto& code) { return code.test(bit); });
    CHECK((on > 120 && on < 280));
  }
}

TEST_CASE("identical rows, and rows with no features, all get the code 0") {
  CHECK(codes_of(Matrix<double>(Matrix<double>::Constant(20, 3, 0.1)), 8) == Codes(20));
  CHECK(codes_of(Matrix<double>(Matrix<double>::Zero(20, 300)), 8) == Codes(20));
  CHECK(codes_of(Matrix<double>(20, 0), 8) == Codes(20));
}

TEST_CASE("a lone row that differs from the rest gets its own code") {
  Matrix<double> X = Matrix<double>::Zero(100, 3);
  X(17, 1) = 1;
  CHECK(distinct(codes_of(X, 8)) == 2);
}

TEST_CASE("an outlier ruins min/max ranges but not robust ones") {
  Random random(7);
  Matrix<double> X = random_matrix(300, 8, random);
  X(0, 0) = GENERATE(90.0, 1e6, 1e200);
  CHECK(distinct(codes_of(X, 6)) >= 50);
  CHECK(distinct(codes_of(X, 6, Ranges::min_max)) <= 4);
}

TEST_CASE("robust ranges give even bits for rows that crowd at one end of each axis") {
  Random random(11);
  const Matrix<double> X = (3 * random_matrix(1000, 4, random)).array().exp();
  const Codes codes = codes_of(X, 7);
  for (int bit = 0; bit < 7; ++bit) {
    const auto on = std::ranges::count_if(codes, [&](const auto& code) { return code.test(bit); });
    CAPTURE(bit, on);
    CHECK(std::abs(on - 500) <= 1);
  }
}

TEST_CASE("no bit changes right at a value that many rows share") {
  Matrix<double> X = Matrix<double>::Zero(100, 1);
  X.topRows(40).setOnes();
  Hash hash;
  hash.fit(X, {.code_bits = 12});
  CHECK(distinct(hash.encode(Matrix<double>{{0.999}, {1}, {1.001}})) == 1);
  CHECK(distinct(hash.encode(Matrix<double>{{-0.001}, {0}, {0.001}, {1}})) == 2);
}

TEST_CASE("codes do not depend on the unit, the offset or the storage") {
  Random random(8);
  const Matrix<double> X = random_matrix(100, 5, random, 1, 0.5);
  const Codes expected = relative_to_first(codes_of(X, 10));
  for (const Matrix<double>& moved :
       std::vector<Matrix<double>>{X * 1e-200, X * 1e200, X.array() + 1e6}) {
    CHECK(relative_to_first(codes_of(moved, 10)) == expected);
  }
  CHECK(codes_of(Features<double>(X).transposed().transposed(), 10) == codes_of(X, 10));
}

TEST_CASE("a sparse matrix too large to densify is hashed") {
  Random random(9);
  Features<double> X(100000);  // Dense, it would take 16 GB.
  for (Id row = 0; row < 20000; ++row) {
    X.add(row % 2, 10);
    X.add(static_cast<Id>(2 + random.below(99998)), 1);
    X.end_row();
  }
  const Codes codes = codes_of(X, 1);
  CHECK(std::ranges::count(codes, codes[0]) == 10000);
  CHECK((codes[0] == codes[2] && codes[0] != codes[1]));
}

TEST_CASE("a float hash of fixed width loads as a Dynamic one with the same codes") {
  Random random(10);
  const Features<float> X(random_matrix(50, 4, random));
  SpectralHash<float, 70> fixed;
  fixed.fit(X);
  const auto dynamic = support::round_trip<SpectralHash<float, Dynamic>>(fixed);
  for (Index row = 0; row < X.rows(); ++row) {
    const Code<70> code = fixed.encode(X.row(row));
    CHECK(dynamic.encode(X.row(row)) == Code<Dynamic>{{code.words[0], code.words[1]}});
  }
  CHECK_THROWS_WITH(fixed.fit(X, {.code_bits = 8}), contains("the type has 70 bits"));
}

TEST_CASE("the hash refuses bad arguments") {
  const Features<double> X(Matrix<double>{{1, 2}, {3, 5}});
  const Features<double> wide(Matrix<double>{{1, 2, 3}});
  Hash hash;
  CHECK_THROWS_WITH(hash.encode(X), contains("call fit first"));
  CHECK_THROWS_WITH(hash.fit(X), contains("from 1 to 256, but is 0"));
  CHECK_THROWS_WITH(hash.fit(X, {.code_bits = 257}), contains("but is 257"));
  CHECK_THROWS_WITH(hash.fit(Features<double>(2), {.code_bits = 4}), contains("no rows"));
  hash.fit(X, {.code_bits = 4});
  CHECK_THROWS_WITH(hash.encode(wide), contains("3 columns"));
  CHECK_THROWS_WITH(hash.encode(wide.row(0)), contains("wider than the 2 features"));
}

}  // namespace spectral_hash_test
