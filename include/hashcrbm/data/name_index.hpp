#pragma once

#include <cstddef>
#include <functional>
#include <hashcrbm/core/types.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace hashcrbm::detail {

/// Names with an id each. Every look-up of a column, a value or a tag uses this one map, because
/// each further kind of map adds to the compile time of every file that includes the library.
class NameIndex {
 public:
  /// Gives `name` the id, unless it has one. Returns the id that it has now.
  Id insert(std::string_view name, Id id) {
    if (const auto known = find(name)) {
      return *known;
    }
    ids_[std::string(name)] = id;
    return id;
  }

  [[nodiscard]] std::optional<Id> find(std::string_view name) const {
    const auto found = ids_.find(name);
    if (found == ids_.end()) {
      return std::nullopt;
    }
    return found->second;
  }

  [[nodiscard]] Id size() const { return static_cast<Id>(ids_.size()); }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::unordered_map<std::string, Id, Hash, std::equal_to<>> ids_;
};

}  // namespace hashcrbm::detail
