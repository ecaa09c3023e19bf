#pragma once

#include <cstring>
#include <hashcrbm/data/name_index.hpp>
#include <hashcrbm/data/parse_number.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hashcrbm::detail {

/// Finds a value's position in a list by its name or, failing that, by the number that it spells:
/// a program that saves a file again may well turn 1 into 1.0.
class ValueIndex {
 public:
  ValueIndex() = default;

  explicit ValueIndex(const std::vector<std::string>& values) {
    for (Id position = 0; position < values.size(); ++position) {
      by_name_.insert(values[position], position);
      if (const auto number = parse_number(values[position])) {
        by_number_.insert(bytes_of(*number), position);
      }
    }
  }

  [[nodiscard]] std::optional<Id> find(std::string_view name) const {
    if (const auto found = by_name_.find(name)) {
      return found;
    }
    const auto number = parse_number(name);
    return number ? find(*number) : std::nullopt;
  }

  [[nodiscard]] std::optional<Id> find(double number) const {
    return by_number_.find(bytes_of(number));
  }

 private:
  /// Those of 0 for -0 too.
  static std::string bytes_of(double number) {
    std::string bytes(sizeof number, '\0');
    if (number != 0) {
      std::memcpy(bytes.data(), &number, sizeof number);
    }
    return bytes;
  }

  NameIndex by_name_;
  NameIndex by_number_;
};

}  // namespace hashcrbm::detail
