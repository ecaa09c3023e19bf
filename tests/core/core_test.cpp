#include <atomic>
#include <complex>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/id_set.hpp>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/core/thread_pool.hpp>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/synthetic.hpp"

namespace core_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;
using support::IdVector;
using support::random_matrix;
using support::to_vector;

struct Record {
  std::uint32_t number = 0;
  std::optional<double> maybe;
  std::vector<std::string> names;
  Matrix<float> weights;

  static void fields(auto& self, Archive auto& archive) {
    archive(self.number, self.maybe, self.names, self.weights);
  }
};

struct OnlySaves {
  static void fields(const OnlySaves&, ArchiveWriter&);
};

static_assert(Real<float> && Real<double> && !Real<int> && !Real<long double>);
static_assert(InputMatrix<Eigen::ArrayXXi> && InputMatrix<Eigen::SparseMatrix<bool>>);
static_assert(!InputMatrix<std::vector<double>> && !InputMatrix<Eigen::MatrixXcd>);
static_assert(!DenseMatrix<Eigen::SparseMatrix<float>> && !SparseMatrix<Eigen::MatrixXf>);
static_assert(Serializable<Record> && !Serializable<OnlySaves> && !Serializable<int>);
static_assert(Archive<ArchiveReader> && !Archive<std::string>);

template <InputMatrix M>
bool reads_as(const M& matrix, const Matrix<double>& expected) {
  const Features<double> X(matrix);
  return X.is_dense() == DenseMatrix<M> && X.rows() == expected.rows() &&
         X.cols() == expected.cols() && X.to_dense() == expected;
}

TEST_CASE("dense matrices, maps and expressions become features") {
  const Matrix<double> X{{1, 0, 3}, {0, 5, -6}};
  CHECK(reads_as(Eigen::MatrixXd(X), X));
  CHECK(reads_as(X.cast<int>().array(), X));
  CHECK(reads_as(X.transpose(), Matrix<double>{{1, 0}, {0, 5}, {3, -6}}));
  CHECK(reads_as(X.row(1), Matrix<double>{{0, 5, -6}}));
  CHECK(reads_as(X.array() > 0, Matrix<double>{{1, 0, 1}, {0, 1, 0}}));
  CHECK(reads_as(X.lazyProduct(X.transpose()), Matrix<double>{{10, -18}, {-18, 61}}));
  const std::vector<float> padded{1, 0, 3, 99, 0, 5, -6, 99};
  CHECK(
      reads_as(Eigen::Map<const Matrix<float>, 0, Eigen::OuterStride<4>>(padded.data(), 2, 3), X));
}

TEST_CASE("sparse matrices of any layout become sparse features") {
  const Matrix<double> X{{1, 0, 3}, {0, 0, 0}, {0, 5, -6}};
  Eigen::SparseMatrix<double> loose(3, 3);
  loose.reserve(Eigen::VectorXi::Constant(3, 3));
  loose.insert(2, 2) = -6;
  loose.insert(0, 2) = 3;
  loose.insert(1, 1) = 0;
  loose.insert(2, 1) = 5;
  loose.insert(0, 0) = 1;
  REQUIRE_FALSE(loose.isCompressed());
  CHECK(reads_as(loose, X));
  CHECK(Features<double>(loose).values().size() == 4);
  CHECK(reads_as(loose.transpose(), X.transpose()));
  CHECK(reads_as(loose.bottomRows(1), X.bottomRows(1)));
  CHECK(reads_as(2 * loose, 2 * X));

  const std::vector starts{0, 2, 2, 4};
  const std::vector unsorted_columns{2, 0, 2, 1};
  const std::vector<double> values{3, 1, -6, 5};
  CHECK(reads_as(Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor>>(
                     3, 3, 4, starts.data(), unsorted_columns.data(), values.data()),
                 X));
}

TEST_CASE("a feature that does not fit is refused with its place") {
  Matrix<double> X = Matrix<double>::Zero(3, 4);
  X(2, 1) = 1e300;
  CHECK_THROWS_WITH(Features<float>(X), contains("row 2, column 1") && contains("overflows"));
  Features<double> built(4);
  built.add(2, 1);
  CHECK_THROWS_WITH(built.add(2, 1), contains("ascending"));
  CHECK_THROWS_WITH(built.add(4, 1), contains("below 4"));
  CHECK_THROWS_AS(Features<double>(-1), InvalidInput);
}

TEST_CASE("more rows or columns than 32 bits can number are refused at once") {
  constexpr Index many = Index{1} << 32;
  CHECK_THROWS_WITH(Features<float>(Matrix<float>(many, 0)), contains("4294967296 rows"));
  CHECK_THROWS_WITH(Features<float>(Matrix<float>(0, many)), contains("4294967296 features"));
  CHECK_THROWS_WITH(Labels(Matrix<int>(many, 0)), contains("4294967296 rows"));
  CHECK_THROWS_WITH(Labels(Matrix<int>(0, many)), contains("4294967296 labels"));
}

TEST_CASE("features select, transpose and multiply as their matrix does") {
  Random random(1);
  const Matrix<double> X = random_matrix(5, 9, random, 1, 0.4);
  for (const auto& features :
       {Features<double>(X), Features<double>(X).transposed().transposed()}) {
    CHECK(features.transposed().to_dense() == X.transpose());
    const Matrix<double> selected = features.select(IdVector{4, 1, 4}).to_dense();
    CHECK((selected.row(0) == X.row(4) && selected.row(1) == X.row(1)));
    CHECK(selected.row(2) == X.row(4));
    for (const Index width : {1, 3, 8, 37, 111}) {  // Blocks of every width.
      const Matrix<double> weights = random_matrix(9, width, random);
      Matrix<double> sum = random_matrix(1, width, random);
      const Matrix<double> expected = sum + X.row(3).lazyProduct(weights);
      features.row(3).add_product(weights, detail::row_span(sum, 0));
      CHECK(sum.isApprox(expected, 1e-13));
    }
  }
}

TEST_CASE("labels keep what is on and refuse anything but 0 and 1") {
  const LabelMatrix Y{{1, 0, 1}, {0, 0, 0}};
  Labels labels(Y);
  CHECK(to_vector(labels.on(0)) == IdVector{0, 2});
  CHECK(labels.to_dense() == Y);
  CHECK(Labels(Y.array() == 1) == labels);
  CHECK_THROWS_WITH(Labels(LabelMatrix{{0, 1}, {1, -1}}), contains("row 1, label 1 is -1"));
  CHECK_THROWS_WITH(labels.push_back(IdVector{1, 1}), contains("ascending"));
  CHECK_THROWS_WITH(labels.push_back(IdVector{3}), contains("below 3"));
  CHECK_THROWS_AS(Labels(-1), InvalidInput);
}

TEST_CASE("label sets are numbered by size and then by label") {
  const auto [sets, set_of_row] =
      number_sets(LabelMatrix{{1, 1, 0}, {0, 0, 1}, {0, 0, 0}, {1, 1, 0}, {0, 1, 0}});
  CHECK(set_of_row == IdVector{3, 2, 0, 3, 1});
  REQUIRE(sets.size() == 4);
  CHECK(sets[0].empty());
  CHECK(to_vector(sets[3]) == IdVector{0, 1});
}

TEST_CASE("an id set agrees with std::set for ids in any order") {
  Random random(2);
  IdSet set;
  for (const std::size_t bound : {10U, 300U, 100000U, 70U}) {
    set.clear();
    std::set<Id> expected;
    for (int round = 0; round < 4; ++round) {
      IdVector ids(12, 0);
      std::generate_n(ids.begin(), 11, [&] { return static_cast<Id>(random.below(bound)); });
      set.insert(ids);
      expected.insert(ids.begin(), ids.end());
      CHECK(set.size() == expected.size());
      CHECK(to_vector(set.sorted()) == IdVector(expected.begin(), expected.end()));
    }
  }
}

TEST_CASE("random numbers are those of SplitMix64 and streams differ") {
  Random random(0);
  CHECK(random.bits() == 0xE220A8397B1DCDAFU);
  CHECK(random.bits() == 0x6E789E6AA1B965F4U);
  CHECK(Random(1, 2).bits() != Random(2, 1).bits());

  const Matrix<double> draws = random_matrix(100, 100, random);
  CHECK_THAT(draws.mean(), WithinAbs(0, 0.05));
  CHECK_THAT(draws.squaredNorm() / 1e4, WithinAbs(1, 0.05));

  std::set<IdVector> orders;
  for (int i = 0; i < 100; ++i) {
    IdVector order{0, 1, 2};
    random.shuffle(order);
    orders.insert(order);
  }
  CHECK(orders.size() == 6);
}

TEST_CASE("a pool runs every step of nested loops once") {
  ThreadPool pool(GENERATE(1, 2, 5));
  Matrix<int> visits = Matrix<int>::Zero(7, 103);
  pool.for_each(7, [&](std::size_t row) {
    pool.for_ranges(103, 10, [&](Index begin, Index end) {
      for (Index column = begin; column < end; ++column) {
        ++visits(static_cast<Index>(row), column);
      }
    });
  });
  pool.for_ranges(0, 10, [&](Index, Index) { ++visits(0, 0); });
  CHECK(visits.isOnes());
}

TEST_CASE("the first of two steps runs on the thread that called the pool") {
  ThreadPool pool(3);
  int elsewhere = 0;
  for (int round = 0; round < 200; ++round) {
    const std::thread::id caller = std::this_thread::get_id();
    pool.both([&] { elsewhere += std::this_thread::get_id() != caller ? 1 : 0; }, [] {});
  }
  CHECK(elsewhere == 0);
}

TEST_CASE("a pool rethrows what a step throws and stays usable") {
  ThreadPool pool(GENERATE(1, 3));
  const auto failing = [](std::size_t step) { detail::require(step != 13, "step ", step); };
  CHECK_THROWS_WITH(pool.for_each(4, [&](std::size_t) { pool.for_each(20, failing); }), "step 13");
  std::atomic<std::size_t> sum = 0;
  pool.for_each(10, [&](std::size_t step) { sum += step; });
  CHECK(sum == 45);
}

TEST_CASE("an archive is little-endian") {
  ArchiveWriter writer;
  writer(std::uint32_t{0x04030201}, 1.0F, std::string("a"));
  CHECK(writer.bytes() == std::string("\1\2\3\4\0\0\x80\x3F\1\0\0\0\0\0\0\0a", 17));
}

TEST_CASE("an archive reads what it wrote and refuses every shorter piece") {
  const Record record{7, 0.1, {"", "two"}, Matrix<float>{{1, 2, 3}, {4, 5, 6}}};
  ArchiveWriter writer;
  writer(record);
  Record read;
  ArchiveReader{writer.bytes()}(read);
  CHECK(read.number == 7);
  CHECK(read.maybe == record.maybe);
  CHECK(read.names == record.names);
  CHECK(read.weights == record.weights);
  for (std::size_t size = 0; size < writer.bytes().size(); ++size) {
    CHECK_THROWS_AS(ArchiveReader{writer.bytes().substr(0, size)}(read), FileError);
  }
}

/// A type as one release and the next would have it.
template <bool Later, bool AsSections>
struct Growing {
  int old_field = 1;
  int new_field = 2;

  static void fields(auto& self, Archive auto& archive) {
    const auto list = [&](auto entry) {
      if constexpr (Later) {
        entry("new_field", self.new_field);
      }
      entry("old_field", self.old_field);
    };
    AsSections ? archive.sections("Growing", list) : archive.key_values("Growing", list);
  }
};

template <class Read>
std::pair<int, int> reread(const auto& written) {
  ArchiveWriter writer;
  writer(written, std::uint8_t{42});
  Read read;
  std::uint8_t next = 0;
  ArchiveReader{writer.bytes()}(read, next);
  CHECK(next == 42);
  return {read.old_field, read.new_field};
}

TEST_CASE("named entries let a type grow: an unknown key is passed over, a section refused") {
  CHECK(reread<Growing<true, true>>(Growing<true, true>{7, 8}) == std::pair(7, 8));
  CHECK(reread<Growing<true, true>>(Growing<false, true>{7, 8}) == std::pair(7, 2));
  CHECK(reread<Growing<false, false>>(Growing<true, false>{7, 8}) == std::pair(7, 2));
  CHECK_THROWS_WITH((reread<Growing<false, true>>(Growing<true, true>{})),
                    contains("section \"new_field\"") && contains("later release"));

  ArchiveWriter named;
  ArchiveWriter by_hand;
  named(Growing<false, true>{7});
  by_hand(std::uint64_t{1}, std::string("old_field"), std::uint64_t{4}, std::int32_t{7});
  CHECK(named.bytes() == by_hand.bytes());
}

#ifdef __linux__
TEST_CASE("the default thread count follows the CPU affinity") {
  int cores = 0;
  std::thread([&] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
    cores = sched_setaffinity(0, sizeof one, &one) == 0 ? usable_cores() : -1;
  }).join();
  CHECK(cores == 1);
}
#endif

TEST_CASE("an archive refuses impossible sizes, numbers and lists") {
  const auto load_as = [](auto value, const auto&... fields) {
    ArchiveWriter writer;
    writer(fields...);
    ArchiveReader{writer.bytes()}(value);
  };
  using Starts = std::vector<std::uint64_t>;
  const std::uint64_t huge = std::uint64_t{1} << 32U;
  const std::uint64_t one = 1;
  CHECK_THROWS_WITH(load_as(IdVector{}, huge), contains("longer than the file"));
  CHECK_THROWS_WITH(load_as(Matrix<float>{}, huge, huge), contains("impossible size"));
  CHECK_THROWS_WITH(load_as(Matrix<float>{}, one, one, std::numeric_limits<float>::infinity()),
                    contains("not finite"));
  CHECK_THROWS_WITH(load_as(false, std::uint8_t{2}), contains("neither 0 nor 1"));
  CHECK_THROWS_WITH(load_as(IdLists{}, Starts{0, 3, 2}, IdVector{1, 2}), contains("overlap"));
  CHECK_THROWS_WITH(load_as(IdLists{}, Starts{0, 2}, IdVector{2, 1}), contains("out of order"));
}

TEST_CASE("masking labels adds to those that are already unknown") {
  const Labels some = Labels::partly_known(LabelMatrix{{1, 1, 0, 0}}, LabelMatrix{{0, 0, 1, 0}});
  const Labels more = Labels::partly_known(some, LabelMatrix{{1, 0, 0, 0}});
  CHECK(std::ranges::equal(more.on(0), std::vector<Id>{1}));
  CHECK(std::ranges::equal(more.unknown(0), std::vector<Id>{0, 2}));
  CHECK(more.frequencies(std::vector<Id>{0}) == std::vector{0.5, 0.75, 0.5, 0.25});
  CHECK(std::ranges::equal(Labels::at_least(some).unknown(0), std::vector<Id>{2, 3}));
  CHECK_THROWS_WITH(Labels::partly_known(some, LabelMatrix{{1, 0}}), contains("mask is 1 by 2"));
}

TEST_CASE("ones and blanks with a stray zero are nothing to learn from") {
  LabelMatrix Y = LabelMatrix::Zero(100, 3);
  Y.col(0).setOnes();
  LabelMatrix blank = 1 - Y.array();
  blank(0, 1) = 0;
  CHECK_THROWS_WITH(detail::labelled_rows(Labels::partly_known(Y, blank)),
                    contains("almost no label is known to be off"));
  blank.topRows(10).setZero();
  CHECK(detail::labelled_rows(Labels::partly_known(Y, blank)).size() == 100);
}

TEST_CASE("a matrix may be huge only if it is empty, and holds only finite numbers") {
  const auto read = [](std::uint64_t rows, std::uint64_t cols, auto... entries) {
    hashcrbm::ArchiveWriter writer;
    writer(rows, cols, entries...);
    hashcrbm::Matrix<float> matrix;
    hashcrbm::ArchiveReader{writer.bytes()}(matrix);
    return matrix.rows();
  };
  CHECK(read(INT32_MAX, 0) == INT32_MAX);
  CHECK_THROWS_WITH(read(INT32_MAX, 1, 1.0F), contains("impossible size"));
  CHECK_THROWS_WITH(read(1, 2, 1.0F, HUGE_VALF), contains("not finite"));
}

}  // namespace core_test
