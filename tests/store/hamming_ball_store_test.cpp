#include <algorithm>
#include <hashcrbm/store/hamming_ball_store.hpp>
#include <set>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace hamming_ball_store_test {

using namespace hashcrbm;
using support::IdVector;

/// Orders the buckets its own way, as a directory may.
struct DescendingDirectory {
  void build(std::span<Code<10>> codes) { std::ranges::sort(codes, std::greater{}); }

  std::optional<Id> find(const Code<10>& code, std::span<const Code<10>> occupied) const {
    const auto found = std::ranges::find(occupied, code);
    return found == occupied.end() ? std::nullopt
                                   : std::optional(static_cast<Id>(found - occupied.begin()));
  }
};

struct CannotMiss : DescendingDirectory {
  Id find(const Code<10>&, std::span<const Code<10>>) const;
};

static_assert(BucketDirectory<DirectDirectory, 24> && BucketDirectory<HashDirectory, Dynamic>);
static_assert(!BucketDirectory<DirectDirectory, 25> && !BucketDirectory<DirectDirectory, Dynamic>);
static_assert(!BucketDirectory<DescendingDirectory, 11> && !BucketDirectory<CannotMiss, 10>);
static_assert(!BucketDirectory<HashDirectory, 0> && !BucketDirectory<int, 10>);

/// Long codes stay a few flips from 0, or no ball of small radius would hold any.
template <int Bits>
Code<Bits> random_code(int bits, Random& random) {
  Code<Bits> code;
  for (std::size_t flips = random.below(bits > 16 ? 5 : 30); flips > 0; --flips) {
    code.flip(static_cast<int>(random.below(detail::to_size(bits))));
  }
  return code;
}

template <int Bits>
struct Entries {
  int bits;
  std::vector<Code<Bits>> codes;
  IdVector ids;

  Entries(int width, std::size_t count, Random& random) : bits(width) {
    for (std::size_t i = 0; i < count; ++i) {
      codes.push_back(random_code<Bits>(bits, random));
      ids.push_back(static_cast<Id>(3 * random.below(count / 2 + 1)));
    }
  }

  IdVector brute_force(const Code<Bits>& centre, Ball ball) const {
    std::vector<IdVector> shells(detail::to_size(bits) + 1);
    for (std::size_t i = 0; i < codes.size(); ++i) {
      std::size_t flips = 0;
      for (int bit = 0; bit < bits; ++bit) {
        flips += codes[i].test(bit) != centre.test(bit) ? 1U : 0U;
      }
      shells[flips].push_back(ids[i]);
    }
    std::set<Id> found;
    for (int radius = 0; const IdVector& shell : shells) {
      if (radius++ <= ball.radius || std::ssize(found) < ball.min_candidates) {
        found.insert(shell.begin(), shell.end());
      }
    }
    return {found.begin(), found.end()};
  }
};

/// Few entries make the store scan, and many make it look up the inner shells.
template <int Bits, class Directory = DefaultDirectory<Bits>>
void check_against_brute_force(int bits) {
  Random random(detail::to_size(bits));
  for (const std::size_t count : {0U, 1U, 20U, 2500U}) {
    const Entries<Bits> entries(bits, count, random);
    const HammingBallStore<Bits, Directory> store(entries.codes, entries.ids, bits);
    for (const int radius : {0, 1, 2, 3, 128, 256}) {
      for (const int min_candidates : {0, 1, 7, 300, 5000}) {
        CAPTURE(bits, count, radius, min_candidates);
        const auto centre = random_code<Bits>(bits, random);
        const Ball ball{.radius = radius, .min_candidates = min_candidates};
        const IdVector found = store.query(centre, ball);
        const IdVector whole_shells = entries.brute_force(centre, ball);
        CHECK((found == whole_shells || found.size() >= ball.candidate_limit()));
        CHECK(std::ranges::includes(whole_shells, found));
        CHECK(std::ranges::includes(found, entries.brute_force(centre, {.radius = radius})));
      }
    }
  }
}

TEST_CASE("the store agrees with brute force on codes of fixed width") {
  check_against_brute_force<1>(1);
  check_against_brute_force<10>(10);
  check_against_brute_force<64>(64);
}

TEST_CASE("the store agrees with brute force on Dynamic codes") {
  check_against_brute_force<Dynamic>(GENERATE(1, 2, 12, 64, 65, 256));
}

TEST_CASE("the store agrees with brute force through a directory that reorders its buckets") {
  check_against_brute_force<10, DescendingDirectory>(10);
}

TEST_CASE("a widening ball stops within a large shell, and a stated radius does not") {
  std::vector<Code<12>> codes(4096 * 16);
  for (Id id = 0; id < codes.size(); ++id) {
    codes[id] = {{id / 16}};
  }
  const HammingBallStore<12> store(codes, detail::first_ids(codes.size()));
  CHECK(store.query({}, {.radius = 2}).size() == 16 * (1 + 12 + 66));
  // Radius 1 has 208 ids. The next 19 buckets are those that flip two of the last seven bits.
  const IdVector found = store.query({}, {.min_candidates = 256});
  CHECK(found.size() == 512);
  CHECK(std::ranges::includes(found, store.query({})));
  CHECK(std::ranges::all_of(found, [](Id id) {
    return std::popcount(id / 16) <= 1 || (std::popcount(id / 16) == 2 && id / 16 % 32 == 0);
  }));
}

TEST_CASE("the ball widens across the whole of a long code") {
  std::vector<Code<Dynamic>> codes(2);
  std::ranges::fill(codes[0].words, ~std::uint64_t{0});
  codes[1] = codes[0];
  codes[1].flip(200);
  const HammingBallStore<Dynamic> store(codes, IdVector{4, 9}, 256);
  CHECK(store.query({}, {.radius = 254}).empty());
  CHECK(store.query({}, {.min_candidates = 1}) == IdVector{9});
  CHECK(store.query({}, {.radius = 256}) == IdVector{4, 9});
}

TEST_CASE("repeats in buckets change nothing") {
  Random random(1);
  Entries<10> entries(10, 100, random);
  const HammingBallStore<10> once(entries.codes, entries.ids);
  for (int i = 0; i < 500; ++i) {
    const std::size_t repeated = random.below(100);
    entries.codes.push_back(entries.codes[repeated]);
    entries.ids.push_back(entries.ids[repeated]);
  }
  CHECK(support::same_bytes(HammingBallStore<10>(entries.codes, entries.ids), once));
}

TEST_CASE("a saved store answers alike as a fixed and as a Dynamic one") {
  Random random(2);
  const Entries<10> entries(10, 300, random);
  const HammingBallStore<10> store(entries.codes, entries.ids);
  const auto dynamic = support::round_trip<HammingBallStore<Dynamic>>(store);
  const auto fixed = support::round_trip<HammingBallStore<10>>(dynamic);
  for (std::uint64_t word = 0; word < 1024; word += 37) {
    const IdVector expected = entries.brute_force({{word}}, {});
    CHECK(dynamic.query({{word}}) == expected);
    CHECK(fixed.query({{word}}) == expected);
  }
}

TEST_CASE("the store refuses what does not fit it") {
  const std::vector<Code<Dynamic>> codes{{{0b1000}}};
  using Store = HammingBallStore<Dynamic>;
  CHECK_THROWS_WITH(Store(codes, IdVector{1, 2}, 4), contains("1 codes but 2 ids"));
  CHECK_THROWS_WITH(Store(codes, IdVector{1}, 3), contains("wider than 3 bits"));
  CHECK_THROWS_WITH(Store(codes, IdVector{1}), contains("code_bits"));
  const Store store(codes, IdVector{1}, 4);
  CHECK_THROWS_WITH(store.query({{0b10000}}), contains("wider than 4 bits"));
  CHECK_THROWS_WITH(store.query({}, {.radius = -1}), contains("negative"));
  CHECK(Store().query({}, {.min_candidates = 1}).empty());
}

}  // namespace hamming_ball_store_test
