#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <hashcrbm/tables/values/words.hpp>
#include <optional>
#include <string_view>

namespace hashcrbm {

/// How to read a date such as 01/02/2024.
enum class DateOrder : std::uint8_t { unknown, day_first, month_first };

namespace detail {

/// A point in time. One that gives an offset is brought to UTC.
struct Moment {
  double days = 0;  ///< Since the start of 1970.
  int month = 0;    ///< January is 0.
  int day = 0;      ///< Of the month, from 0.

  bool operator==(const Moment&) const = default;
};

/// The days from the start of 1970 to that of a month, where months count from the year 0.
/// `<chrono>` has this too, but would add up to a second to the compile time of every file.
constexpr int days_before(int months) {
  const int year = (months - 2) / 12;  // It starts in March, so that a leap day comes last.
  const int month = (months - 2) % 12;
  return 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 - 719'468;
}

/// Reads a date, a time of day, or the one and then the other.
class DateReader {
 public:
  explicit DateReader(std::string_view text) : rest_(text) {}

  /// `order` is not `unknown`.
  std::optional<Moment> read(DateOrder order) {
    take_name({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
    skip(", ");
    const std::array parts{take_part(), take_part(), take_part()};
    const bool has_date = parts[0].digits > 0 || parts[0].is_month;
    std::optional<Moment> moment = has_date ? date_of(parts, order) : Moment{};
    skip(has_date ? "T" : "");
    const std::optional<double> hours = has_date && rest_.empty() ? 0 : take_time();
    if (!moment || !hours || !rest_.empty() || (has_date && *hours > 48)) {
      return std::nullopt;
    }
    // An offset can move it into the next month, or the last.
    moment->days += *hours / 24;
    const auto day = static_cast<int>(std::floor(moment->days));
    months_ += day >= days_before(months_ + 1) ? 1 : day < days_before(months_) ? -1 : 0;
    return Moment{moment->days, months_ % 12, day - days_before(months_)};
  }

 private:
  struct Part {
    int value = 0;
    std::size_t digits = 0;
    bool is_month = false;  ///< By name.
    char mark = 0;          ///< What follows it.
  };

  void skip(std::string_view marks) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(marks), rest_.size()));
  }

  bool accept(char mark) {
    const bool found = rest_.starts_with(mark);
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  /// The position, from 1, of the name that comes next, whole or cut to three letters or more.
  int take_name(std::initializer_list<std::string_view> names) {
    std::size_t length = 0;
    while (length < rest_.size() && is_letter(rest_[length])) {
      ++length;
    }
    for (int position = 1; const std::string_view name : names) {
      if (length >= std::min<std::size_t>(3, name.size()) &&
          is_word(rest_.substr(0, length), name.substr(0, length))) {
        rest_.remove_prefix(length);
        return position;
      }
      ++position;
    }
    return 0;
  }

  Part take_number() {
    Part part;
    for (; part.digits < 4 && !rest_.empty() && is_digit(rest_.front()); ++part.digits) {
      part.value = 10 * part.value + (rest_.front() - '0');
      rest_.remove_prefix(1);
    }
    return part;
  }

  /// A year, a month or a day. It takes nothing at the hour of a time.
  Part take_part() {
    const std::string_view before = rest_;
    Part part = take_number();
    if (rest_.starts_with(':') || (!rest_.empty() && is_digit(rest_.front()))) {
      rest_ = before;
      return {};
    }
    if (part.digits > 0) {
      take_name({"st", "nd", "rd", "th"});
    } else {
      part.value = take_name({"january", "february", "march", "april", "may", "june", "july",
                              "august", "september", "october", "november", "december"});
      part.is_month = part.value > 0;
    }
    part.mark = rest_.empty() ? '\0' : rest_.front();
    skip(part.digits > 0 || part.is_month ? "-/., " : "");
    return part;
  }

  std::optional<Moment> date_of(const std::array<Part, 3>& parts, DateOrder order) {
    const auto& [first, second, third] = parts;
    const bool has_name = first.is_month || second.is_month;
    const bool has_day = third.digits > 0;
    // Points are never written with the month first.
    const bool month_first =
        first.is_month || (!has_name && first.mark != '.' && order == DateOrder::month_first);
    const bool year_first = first.digits == 4;
    const Part year = year_first ? first : has_day ? third : second;
    const Part month = !year_first && (month_first || !has_day) ? first : second;
    const Part day = !has_day ? Part{1, 2} : year_first ? third : month_first ? second : first;
    // Without a name, these keep out lists, versions such as 1.2.10, numbers such as 2024.1,
    // and 24-03-01, whose year may be at either end.
    const bool has_marks =
        has_day ? first.mark == second.mark && has("-/.", first.mark) : has("-/", first.mark);
    const bool has_short_year =
        has_day && year.digits == 2 &&
        (has_name || first.mark == '/' || (first.mark == '.' && first.digits + second.digits == 4));
    const int years = has_short_year ? 1970 + (year.value + 30) % 100 : year.value;  // 1970 to 2069
    months_ = 12 * years + month.value - 1;
    if ((!has_name && !has_marks) || (year.digits != 4 && !has_short_year) || years == 0 ||
        month.value < 1 || month.value > 12 || day.digits == 0 || day.value < 1 ||
        day.value > days_before(months_ + 1) - days_before(months_)) {
      return std::nullopt;
    }
    return Moment{.days = static_cast<double>(days_before(months_) + day.value - 1)};
  }

  /// Hours, less those of any offset.
  std::optional<double> take_time() {
    const Part hour = take_number();
    const Part minute = accept(':') ? take_number() : Part{};
    const Part second = accept(':') ? take_number() : Part{0, 2};
    if (hour.digits < 1 || hour.digits > 2 || minute.digits != 2 || minute.value > 59 ||
        second.digits != 2 || second.value > 60) {
      return std::nullopt;
    }
    skip(accept('.') || accept(',') ? "0123456789" : "");
    skip(" ");
    const int half_day = take_name({"am", "pm"});
    int minutes = 60 * (half_day > 0 ? hour.value % 12 + 12 * (half_day - 1) : hour.value);
    skip(" ");
    take_name({"z", "utc", "gmt"});
    if (const int sign = accept('+') ? 1 : accept('-') ? -1 : 0; sign != 0) {
      const Part offset = take_number();
      const int hhmm = offset.digits == 4
                           ? offset.value
                           : 100 * offset.value + (accept(':') ? take_number().value : 0);
      if (offset.digits == 0 || hhmm > 2400) {
        return std::nullopt;
      }
      minutes -= sign * (60 * (hhmm / 100) + hhmm % 100);
    }
    return (minutes + minute.value + second.value / 60.0) / 60;
  }

  std::string_view rest_;
  int months_ = 12 * 1970;
};

/// Under an unknown order, nothing if the two orders give two dates.
inline std::optional<Moment> parse_date(std::string_view text, DateOrder order) {
  if (order != DateOrder::unknown) {
    return DateReader(text).read(order);
  }
  const auto day_first = DateReader(text).read(DateOrder::day_first);
  const auto month_first = DateReader(text).read(DateOrder::month_first);
  return !day_first                                 ? month_first
         : !month_first || month_first == day_first ? day_first
                                                    : std::nullopt;
}

/// A word for a missing value, or MySQL's zero date.
inline bool is_missing_date(std::string_view text) {
  return is_missing_word(text) || text.starts_with("0000-00-00");
}

/// With either the day or the month first.
inline bool is_date(std::string_view text) {
  return parse_date(text, DateOrder::day_first) || parse_date(text, DateOrder::month_first);
}

}  // namespace detail
}  // namespace hashcrbm
