#pragma once

#include <cstddef>
#include <functional>
#include <hashcrbm/core/lists.hpp>
#include <hashcrbm/core/types.hpp>
#include <optional>
#include <string_view>
#include <vector>

namespace hashcrbm::detail {

inline std::string_view as_text(std::span<const char> letters) {
  return {letters.data(), letters.size()};
}

/// Names with an id each. Every look-up of a column, a value or a tag uses this one map, because
/// each further kind of map adds to the compile time of every file that includes the library.
class NameIndex {
 public:
  /// Gives `name` the id, unless it has one. Returns the id that it has now.
  Id insert(std::string_view name, Id id) {
    if (2 * ids_.size() >= slots_.size()) {
      slots_.assign(slots_.empty() ? 4 : 2 * slots_.size(), vacant);
      for (Id i = 0; i < size(); ++i) {
        slots_[slot_of((*this)[i])] = i;
      }
    }
    Id& slot = slots_[slot_of(name)];
    if (slot == vacant) {
      slot = size();
      names_.push_back(name);
      ids_.push_back(id);
    }
    return ids_[slot];
  }

  /// The same where names are numbered as they first appear.
  Id insert(std::string_view name) { return insert(name, size()); }

  [[nodiscard]] std::optional<Id> find(std::string_view name) const {
    const Id slot = slots_.empty() ? vacant : slots_[slot_of(name)];
    return slot == vacant ? std::nullopt : std::optional(ids_[slot]);
  }

  [[nodiscard]] Id size() const { return static_cast<Id>(ids_.size()); }

  /// The names, in the order that they first appeared.
  [[nodiscard]] std::string_view operator[](std::size_t i) const { return as_text(names_[i]); }

 private:
  static constexpr Id vacant = UINT32_MAX;

  [[nodiscard]] std::size_t slot_of(std::string_view name) const {
    for (std::size_t at = std::hash<std::string_view>{}(name);; ++at) {
      at &= slots_.size() - 1;
      if (slots_[at] == vacant || (*this)[slots_[at]] == name) {
        return at;
      }
    }
  }

  Lists<char> names_;
  std::vector<Id> ids_;    // Of each name.
  std::vector<Id> slots_;  // An open-addressed table of the names' positions, at most half full.
};

/// How often each name occurs.
struct NameCounts {
  NameIndex names;
  std::vector<std::size_t> counts;
  std::size_t total = 0;

  Id add(std::string_view name, std::size_t count = 1) {
    const Id id = names.insert(name);
    counts.resize(names.size());
    counts[id] += count;
    total += count;
    return id;
  }

  [[nodiscard]] std::size_t size() const { return counts.size(); }
};

}  // namespace hashcrbm::detail
