#include <chrono>
#include <hashcrbm/tables/values/date_features.hpp>
#include <string>

#include "support/catch.hpp"

namespace date_test {

using hashcrbm::DateOrder;
using hashcrbm::detail::Moment;
using hashcrbm::detail::parse_date;

TEST_CASE("dates agree with the standard library's calendar") {
  using namespace std::chrono;
  for (int count = -80'000; count < 80'000; count += 37) {
    const year_month_day date{sys_days(days(count))};
    const auto month = static_cast<int>(static_cast<unsigned>(date.month()));
    const auto day = static_cast<int>(static_cast<unsigned>(date.day()));
    const std::string text = std::to_string(static_cast<int>(date.year())) + '-' +
                             std::to_string(month) + '-' + std::to_string(day);
    CAPTURE(text);
    REQUIRE((parse_date(text, DateOrder::unknown) ==
             Moment{static_cast<double>(count), month - 1, day - 1}));
  }
}

TEST_CASE("a date is the same in every spelling, and an instant under every offset") {
  const auto read = [](const char* text) { return parse_date(text, DateOrder::unknown); };
  for (const char* const text :
       {"2024/02/29", "29.02.2024", "29/2/24", "2/29/2024", "29-Feb-24", "29 February 2024",
        "Thu, Feb 29th, 2024", "2024-02-29T00:00:00Z", "2024-02-29 12:00 AM"}) {
    CAPTURE(text);
    CHECK((read(text) == Moment{19'782, 1, 28}));
  }
  for (const char* const text :
       {"2024-02-29 18:00", "2/29/2024 6:00:00 PM", "2024-03-01T03:00:00.000+09:00",
        "Thu, 29 Feb 2024 12:30:00 -0530"}) {
    CAPTURE(text);
    CHECK((read(text) == Moment{19'782.75, 1, 28}));
  }
  CHECK((read("06:00") == Moment{0.25, 0, 0}));
  CHECK(read("2024-03") == read("March 2024"));
}

TEST_CASE("what is no date, or two dates, is not read as one") {
  for (const char* const text :
       {"", "2023-02-29", "2024-13-01", "1.2.10", "2024.1", "20240301", "May", "10 - 20",
        "1,2,2024", "12:7", "2024-03-01 soon", "01/02/2024"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_date(text, DateOrder::unknown));
  }
  CHECK(parse_date("01/02/2024", DateOrder::day_first) ==
        parse_date("2024-02-01", DateOrder::unknown));
  CHECK(parse_date("01/02/2024", DateOrder::month_first) ==
        parse_date("2024-01-02", DateOrder::unknown));
}

}  // namespace date_test
