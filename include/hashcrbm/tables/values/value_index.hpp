#pragma once

#include <cmath>
#include <hashcrbm/tables/values/entry.hpp>
#include <hashcrbm/tables/values/name_index.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hashcrbm::detail {

/// Finds a value by its spelling or, failing that, by the number that it spells, or by its folded
/// form: a program that saves a file again may well turn 1 into 1.0, and a person North into north.
class ValueIndex {
 public:
  using Fold = std::string (*)(std::string_view);

  ValueIndex() = default;

  /// Each value has its position. Without `fold`, case matters.
  explicit ValueIndex(const std::vector<std::string>& values, Fold fold = nullptr) : fold_(fold) {
    for (Id position = 0; position < values.size(); ++position) {
      add(values[position], position);
    }
  }

  void add(std::string_view value, Id id) {
    by_spelling_.insert(value, id);
    if (const auto key = key_of({.text = value})) {
      by_key_.insert(*key, id);
    }
  }

  [[nodiscard]] std::optional<Id> find(const Entry& entry) const {
    std::string digits;
    if (const auto exact = by_spelling_.find(entry.as_text(digits))) {
      return exact;
    }
    const auto key = key_of(entry);
    return key ? by_key_.find(*key) : std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<std::string> key_of(const Entry& entry) const {
    // Beyond 2^53, two codes can round to one number.
    if (const auto number = entry.as_number();
        number && std::abs(*number) < 0x1p53 && !could_be_thousands(entry.text, ',')) {
      return spelling_of(*number);
    }
    return fold_ != nullptr && entry.is_text() ? std::optional(fold_(entry.text)) : std::nullopt;
  }

  Fold fold_ = nullptr;
  NameIndex by_spelling_;
  NameIndex by_key_;
};

}  // namespace hashcrbm::detail
