#include <algorithm>
#include <cmath>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/core/select.hpp>
#include <vector>

#include "support/catch.hpp"

namespace select_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;

TEST_CASE("keep_lowest keeps what a full sort puts first") {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<Ranked> keys(random.below(400));
    for (Id i = 0; i < keys.size(); ++i) {
      keys[i] = by_score(static_cast<float>(random.below(50)) - 25, i);
    }
    std::vector<Ranked> expected = keys;
    std::ranges::sort(expected);
    if (round % 3 == 0) {
      keys = expected;
    }
    const std::size_t count = random.below(keys.size() + 5);
    expected.resize(std::min(count, expected.size()));
    const bool sorts = round % 2 == 0;
    keep_lowest(keys, count, sorts);
    if (!sorts) {
      std::ranges::sort(keys);
    }
    REQUIRE(keys == expected);
  }
}

TEST_CASE("by_score puts higher scores first, and then lower ids") {
  const std::vector<Ranked> keys{by_score(HUGE_VALF, 9), by_score(2, 9),  by_score(1e-40F, 9),
                                 by_score(-0.0F, 1),     by_score(0, 2),  by_score(-0.0F, 3),
                                 by_score(-1e-40F, 0),   by_score(-2, 0), by_score(-HUGE_VALF, 0)};
  CHECK(std::ranges::adjacent_find(keys, std::greater_equal{}) == keys.end());
}

}  // namespace select_test
