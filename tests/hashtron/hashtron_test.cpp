#include <algorithm>
#include <array>
#include <cstdint>
#include <hashcrbm/hashtron/binary_classifier.hpp>
#include <hashcrbm/hashtron/encoding.hpp>
#include <hashcrbm/hashtron/learn_hashtron.hpp>
#include <hashcrbm/hashtron/perceptron.hpp>
#include <hashcrbm/hashtron/sharded_hashtron.hpp>
#include <set>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace hashtron_test {

using namespace hashcrbm;
using Commands = std::vector<std::uint32_t>;
using Rows = std::vector<TruthTable::Row>;
using Bytes = std::vector<std::uint8_t>;

struct GivesInt {
  static int classify(std::uint32_t) { return 0; }
};
struct ChangesItself {
  bool last = false;
  bool classify(std::uint32_t command) { return last = command > 0; }
};

static_assert(BinaryClassifier<Hashtron, std::uint32_t>);
static_assert(BinaryClassifier<ShardedHashtron, std::uint32_t>);
static_assert(BinaryClassifier<Perceptron, FeatureRow<double>>);
static_assert(!BinaryClassifier<Perceptron, std::uint32_t>);
static_assert(!BinaryClassifier<Hashtron, FeatureRow<double>>);
static_assert(!BinaryClassifier<GivesInt, std::uint32_t>);
static_assert(!BinaryClassifier<ChangesItself, std::uint32_t>);

/// Distinct random commands, with random outputs of one bit.
Rows random_rows(std::uint32_t count, std::uint64_t seed = 1) {
  Random random(seed);
  const std::uint32_t gap = UINT32_MAX / count;
  Rows rows;
  for (std::uint32_t i = 0; i < count; ++i) {
    rows.push_back({i * gap + static_cast<std::uint32_t>(random.below(gap)), random.below(2)});
  }
  return rows;
}

/// Random, consecutive, strided or sparse commands, whose outputs are random, uneven or regular.
Rows mixed_rows(Random& random, int bits) {
  const auto count = static_cast<std::uint32_t>(1 + random.below(1U << random.below(9))) /
                         static_cast<std::uint32_t>(bits) +
                     1;
  const std::size_t layout = random.below(5);
  const std::size_t rule = random.below(5);
  const std::size_t shift = random.below(25);
  std::set<std::uint32_t> commands;
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::array choices{static_cast<std::uint32_t>(random.bits()), i, ~i, i << shift,
                             1U << random.below(32)};
    commands.insert(choices[layout] & (bits == 1 ? ~0U : 0xFFFFU));
  }
  Rows rows;
  for (const std::uint32_t command : commands) {
    const std::array<std::uint64_t, 5> choices{random.bits(), rows.size(), rows.size() * 2 / count,
                                               random.below(16) / 15, ~(random.below(16) / 15)};
    rows.push_back({command, choices[rule] & (UINT64_MAX >> (64 - bits))});
  }
  return rows;
}

bool is_exact(const auto& program, const Rows& rows) {
  return std::ranges::all_of(rows, [&](auto row) { return program(row.command) == row.output; });
}

Hashtron random_program(Random& random, int bits) {
  std::vector<Step> steps(1 + random.below(6));
  for (Step& step : steps) {
    step = {.salt = static_cast<std::uint32_t>(random.bits()),
            .modulo = static_cast<std::uint32_t>(2 + random.below(UINT32_MAX - 1))};
  }
  return Hashtron(steps, bits);
}

TEST_CASE("a program runs, and is encoded, at compile time") {
  STATIC_REQUIRE(Hashtron({{0, 2}}, 64)(42U) == 14106184687260844995U);
  STATIC_REQUIRE(Hashtron({{0, 2}}, 64)(std::array{42U})[0] == 14106184687260844995U);
  STATIC_REQUIRE(from_bytes(to_bytes(Hashtron({{5, 10}, {6, 14}}))).steps()[1] == Step{6, 14});
}

TEST_CASE("a batch gives what its commands give one by one") {
  const int bits = GENERATE(1, 7, 64);
  Random random(1);
  const Hashtron program = random_program(random, bits);
  for (const std::size_t count : {0U, 1U, 15U, 64U, 65U, 200U}) {
    Commands commands;
    std::vector<std::uint64_t> expected;
    while (commands.size() < count) {
      expected.push_back(program(commands.emplace_back(static_cast<std::uint32_t>(random.bits()))));
    }
    CHECK(program(commands) == expected);
  }
}

TEST_CASE("each encoding stores what it documents") {
  const Hashtron program({{5, 10}, {6, 14}, {1000, 2}}, 3);
  CHECK(to_deltas(program, DeltaForm::upstream) ==
        std::vector<Delta>{{5, 10}, {3, -4}, {1006, 12}});
  CHECK(to_deltas(program, DeltaForm::rosetta) == std::vector<Delta>{{5, 10}, {6, -4}, {1000, 12}});
  CHECK(to_bytes(program) == Bytes{3, 3, 5, 20, 3, 7, 0xEE, 0x07, 24});
}

TEST_CASE("each encoding gives the program back") {
  Random random(2);
  std::vector programs{Hashtron({{UINT32_MAX, UINT32_MAX}, {0, 1}, {UINT32_MAX, UINT32_MAX}})};
  for (int bits = 1; bits <= max_output_bits; ++bits) {
    programs.push_back(random_program(random, bits));
  }
  for (const Hashtron& program : programs) {
    for (const DeltaForm form : {DeltaForm::upstream, DeltaForm::rosetta}) {
      CHECK(from_deltas(to_deltas(program, form), form, program.bits()) == program);
    }
    CHECK(from_bytes(to_bytes(program)) == program);
  }
}

TEST_CASE("malformed steps and deltas are refused") {
  CHECK_THROWS_WITH(Hashtron(std::vector<Step>{}), contains("at least one step"));
  CHECK_THROWS_WITH(Hashtron({{1, 2}, {1, 0}}), contains("step 2 has modulo 0"));
  CHECK_THROWS_WITH(Hashtron({{1, 2}}, 0), contains("1 to 64 output bits, not 0"));
  CHECK_THROWS_WITH(Hashtron({{1, 2}}, 65), contains("not 65"));
  const DeltaForm form = GENERATE(DeltaForm::upstream, DeltaForm::rosetta);
  for (const Delta bad : std::vector<Delta>{
           {-1, 0}, {1LL << 32, 0}, {0, 5}, {0, 6}, {0, 1 - (1LL << 32)}, {0, INT64_MIN}}) {
    CHECK_THROWS_WITH(from_deltas(std::vector<Delta>{{0, 5}, bad}, form), contains("step 2 has"));
  }
}

TEST_CASE("malformed bytes are refused") {
  const Bytes good = to_bytes(Hashtron({{500, 100000}, {6, 2}}));
  for (std::size_t size = 0; size < good.size(); ++size) {
    CHECK_THROWS_WITH(from_bytes(std::span(good).first(size)), contains("cut short"));
  }
  CHECK_THROWS_WITH(from_bytes(Bytes{1, 1, 0, 4, 0}), contains("follow the end"));
  CHECK_THROWS_WITH(from_bytes(Bytes{65, 1, 0, 4}), contains("output bits, not 65"));
  CHECK_THROWS_WITH(from_bytes(Bytes{1, 0}), contains("at least one step"));
  CHECK_THROWS_WITH(from_bytes(Bytes(20, 255)), contains("longer than five bytes"));
}

TEST_CASE("a table that cannot be learned names the command") {
  CHECK_THROWS_WITH(TruthTable(Commands{1, 77}, Commands{77, 3}), contains("command 77 is both"));
  CHECK_THROWS_WITH(TruthTable(Rows{{9, 2}, {4, 0}, {9, 3}}, 2),
                    contains("command 9 has two outputs, 2 and 3"));
  CHECK_THROWS_WITH(TruthTable(Rows{{9, 4}}, 2), contains("command 9 has output 4"));
  CHECK_THROWS_WITH(TruthTable(Rows{{65536, 1}}, 2), contains("command 65536 is above"));
  CHECK(TruthTable(Rows{{9, 2}, {9, 2}}, 2).key_count() == 2);
  CHECK(TruthTable(Commands{1, 1}, Commands{2, 2}).key_count() == 2);
}

TEST_CASE("the learner refuses bad options and too many keys") {
  const TruthTable table(random_rows(4), 1);
  CHECK_THROWS_WITH(learn_hashtron(table, {.effort = 15}), contains("effort must be from 16"));
  CHECK_THROWS_WITH(learn_hashtron(table, {.threads = -1}), contains("threads must be"));
  CHECK_THROWS_WITH(ShardedHashtron(table, -1), contains("threads must be"));
  CHECK_THROWS_WITH(learn_hashtron({random_rows(max_chain_keys + 1), 1}),
                    contains("ShardedHashtron"));
}

TEST_CASE("1000 tables of mixed size and structure are learned exactly") {
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    Random random(seed);
    const int bits = std::array{1, 1, 1, 1, 1, 2, 5, 64}[random.below(8)];
    const int effort = std::array{16, 100, HashtronOptions{}.effort}[random.below(3)];
    const Rows rows = mixed_rows(random, bits);
    const TruthTable table(rows, bits);
    CAPTURE(seed, bits, effort, rows.size());
    CHECK(is_exact(learn_hashtron(table, {.effort = effort, .threads = 1}), rows));
    CHECK(is_exact(ShardedHashtron(table), rows));
  }
}

TEST_CASE("consecutive keys are learned in empty, uneven and even classes") {
  const int effort = GENERATE(16, 256);
  const std::uint32_t true_count = GENERATE(0U, 1U, 10U, 500U, 999U, 1000U);
  Commands yes;
  Commands no;
  Rows rows;
  for (std::uint32_t command = 0; command < 1000; ++command) {
    (command < true_count ? yes : no).push_back(command);
    rows.push_back({command, command < true_count ? 1U : 0U});
  }
  CAPTURE(effort, true_count);
  CHECK(is_exact(learn_hashtron({yes, no}, {.effort = effort}), rows));
  CHECK(is_exact(ShardedHashtron(TruthTable(yes, no)), rows));
}

TEST_CASE("an empty table gives the smallest program") {
  const TruthTable table(Commands{}, Commands{});
  CHECK(learn_hashtron(table).steps().size() == 1);
  CHECK(ShardedHashtron(table) == ShardedHashtron());
  CHECK(ShardedHashtron()(7) == 0);
}

TEST_CASE("keys that differ in one bit are told apart at the lowest effort") {
  for (const std::uint32_t command : {0U, 1U, 0x9E3779B1U, ~0U}) {
    for (unsigned bit = 0; bit < 32; ++bit) {
      const Rows rows{{command, 0}, {command ^ (1U << bit), 1}};
      CAPTURE(command, bit);
      CHECK(is_exact(learn_hashtron({rows, 1}, {.effort = 16}), rows));
    }
  }
}

TEST_CASE("1024 random keys take at most 183 steps, and more at a lower effort") {
  const Rows rows = random_rows(1024, GENERATE(1U, 2U));
  const Hashtron program = learn_hashtron({rows, 1});
  CHECK(is_exact(program, rows));
  CHECK(program.steps().size() <= 183);
  CHECK(learn_hashtron({rows, 1}, {.effort = 64}).steps().size() > program.steps().size());
}

TEST_CASE("the program is the same on any number of threads") {
  const int threads = GENERATE(0, 3);
  const TruthTable small(random_rows(200), 1);
  CHECK(learn_hashtron(small, {.threads = threads}) == learn_hashtron(small, {.threads = 1}));
  const TruthTable large(random_rows(10'000), 1);
  CHECK(ShardedHashtron(large, threads) == ShardedHashtron(large, 1));
}

TEST_CASE("a million keys take at most 2.1 bits each in shards") {
  const Rows rows = random_rows(1'000'000);
  const ShardedHashtron program(TruthTable(rows, 1));
  CHECK(is_exact(program, rows));
  CHECK(8 * program.bytes() <= 2'100'000);
  CHECK(8 * support::saved_bytes(program).size() <= 2'100'000);
}

TEST_CASE("a sharded program is saved and loaded") {
  Rows rows;
  for (std::uint32_t command = 0; command < 500; ++command) {
    rows.push_back({command, command * command});
  }
  const ShardedHashtron program(TruthTable(rows, 18));
  const auto loaded = support::round_trip<ShardedHashtron>(program);
  CHECK(loaded == program);
  CHECK(is_exact(loaded, rows));
  CHECK_THROWS_AS(support::from_bytes<ShardedHashtron>(support::saved_bytes(program).substr(0, 99)),
                  FileError);
}

TEST_CASE("a ShardedHashtron of format version 1 opens whole") {
  const auto squares = support::released<ShardedHashtron>("version_1/squares");
  for (std::uint32_t command = 0; command < 100; ++command) {
    CHECK(squares(command) == command * command);
  }
}

TEST_CASE("a Perceptron learns either side of a plane, and generalises") {
  const double density = GENERATE(1.0, 0.5);
  const auto draw = [&](std::uint64_t seed) {
    support::Task task = support::sign_task(200, 3, 1, seed, density);
    task.X.col(0) += 0.3 * task.Y.cast<double>();  // A margin, which bounds the corrections.
    return task;
  };
  const support::Task train = draw(1);
  Perceptron perceptron;
  perceptron.fit(Matrix<double>{{-1e6, 0, 0}, {1e6, 0, 0}}, Matrix<int>{{1}, {0}});
  perceptron.fit(train.X, train.Y);  // It starts afresh, or those weights would outlast the fit.
  const auto errors = [&](const support::Task& task) {
    const Features<double> X(task.X);
    int count = 0;
    for (Index row = 0; row < X.rows(); ++row) {
      count += perceptron.classify(X.row(row)) == (task.Y(row, 0) == 1) ? 0 : 1;
    }
    return count;
  };
  CHECK(errors(train) == 0);
  CHECK(errors(draw(2)) < 10);
}

TEST_CASE("a Perceptron gives up on exclusive or, and refuses bad shapes") {
  const Matrix<double> X{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  const Matrix<int> y{{0}, {1}, {1}, {0}};
  Perceptron perceptron({.max_epochs = 50});
  CHECK_THROWS_WITH(perceptron.classify({}), contains("not been fitted"));
  perceptron.fit(X, y);
  CHECK(perceptron.fitted());
  CHECK_THROWS_WITH(perceptron.fit(X, y.topRows(3)), contains("4 by 1, but is 3 by 1"));
  CHECK_THROWS_WITH(Perceptron({.max_epochs = 0}), contains("max_epochs"));
  const Features<double> wide(support::sign_task(1, 3, 1).X);
  CHECK_THROWS_WITH(perceptron.classify(wide.row(0)), contains("wider than the 2 features"));
}

}  // namespace hashtron_test
