#include <algorithm>
#include <hashcrbm/hashtron/hashtron_directory.hpp>
#include <hashcrbm/model/hash_crbm.hpp>
#include <set>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace hashtron_directory_test {

using namespace hashcrbm;

static_assert(BucketDirectory<HashtronDirectory, 1>);
static_assert(BucketDirectory<HashtronDirectory, 256>);
static_assert(BucketDirectory<HashtronDirectory, Dynamic>);
static_assert(!BucketDirectory<HashtronDirectory, 257>);
static_assert(!BucketDirectory<Step, 32>);
static_assert(Serializable<HashtronDirectory>);

/// Only bits `low` to `high` − 1 are ever set.
template <int Bits>
Code<Bits> draw_code(Random& random, int low, int high) {
  Code<Bits> code;
  for (int bit = low; bit < high; ++bit) {
    if (random.below(2) == 1) {
      code.set(bit);
    }
  }
  return code;
}

template <int Bits>
void check_directory(int low, int high) {
  Random random(1);
  for (const int draws : {0, 1, 5, 3000}) {
    CAPTURE(Bits, low, high, draws);
    std::set<Code<Bits>> present;
    for (int i = 0; i < draws; ++i) {
      present.insert(draw_code<Bits>(random, low, high));
    }
    std::vector<Code<Bits>> codes(present.begin(), present.end());
    HashtronDirectory directory;
    directory.build(std::span(codes));
    const std::span<const Code<Bits>> occupied(codes);
    int wrong = 0;
    for (Code<Bits> code : present) {
      const std::optional<Id> bucket = directory.find(code, occupied);
      wrong += bucket && codes.at(*bucket) == code ? 0 : 1;
      code.flip(static_cast<int>(random.below(detail::to_size(high))));
      wrong += directory.find(code, occupied).has_value() == present.contains(code) ? 0 : 1;
    }
    CHECK(wrong == 0);
    CHECK(directory.find(Code<Bits>{}, occupied).has_value() == present.contains({}));
    CHECK(directory.bytes() <= 2 * codes.size() + 16);
  }
}

TEST_CASE("the directory finds each occupied code and no other, in two bytes a bucket") {
  check_directory<1>(0, 1);
  check_directory<32>(0, 9);
  check_directory<32>(0, 32);
  check_directory<65>(54, 65);
  check_directory<Dynamic>(0, 256);
  check_directory<Dynamic>(240, 256);
}

TEST_CASE("the directory refuses codes that are not distinct") {
  std::vector<Code<32>> codes(30);
  CHECK_THROWS_WITH(HashtronDirectory().build(std::span(codes)), contains("must be distinct"));
}

TEST_CASE("a store with the directory agrees with brute force") {
  using Store = HammingBallStore<32, HashtronDirectory>;
  Random random(2);
  std::vector<Code<32>> codes;
  std::vector<Id> ids;
  // So many that a radius of 2 is still looked up, and not scanned.
  for (Id id = 0; id < 4000; ++id) {
    codes.push_back(draw_code<32>(random, 18, 32));
    ids.push_back(id);
  }
  const auto store = support::round_trip<Store>(Store(codes, ids));
  for (int trial = 0; trial < 60; ++trial) {
    const Code<32> centre = draw_code<32>(random, 17, 32);
    const int radius = trial % 4;
    std::vector<Id> expected = ids;
    std::erase_if(expected, [&](Id id) { return distance(centre, codes[id]) > radius; });
    CHECK(store.query(centre, {.radius = radius}) == expected);
  }
}

TEST_CASE("a model predicts bit for bit as with the default directory") {
  using Compact = HashCRBM<float, Dynamic, HashtronDirectory>;
  const Options options{.code_bits = GENERATE(8, 70),
                        .min_candidates = 8,
                        .tune = false,
                        .hidden_units = 8,
                        .max_epochs = 2,
                        .threads = 1};
  const support::Task train = support::sign_task(400, 8, 7, 1);
  const support::Task test = support::sign_task(50, 8, 7, 2);
  HashCRBM<float> plain(options);
  plain.fit(train.X, train.Y);
  Compact compact(options);
  compact.fit(train.X, train.Y);
  const Matrix<float> expected = plain.predict_proba(test.X);
  CHECK((compact.predict_proba(test.X) == expected));
  CHECK((support::round_trip<Compact>(compact).predict_proba(test.X) == expected));
  CHECK_THROWS_WITH(support::round_trip<Compact>(plain), contains("loaded as HashtronDirectory"));
}

}  // namespace hashtron_directory_test
