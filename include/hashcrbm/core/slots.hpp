#pragma once

#include <algorithm>
#include <cstdint>
#include <hashcrbm/core/types.hpp>
#include <vector>

namespace hashcrbm::detail {

/// Numbers the few ids that occur, out of many, from 0 in the order that they are met. Reuse one:
/// it keeps its memory, and clearing costs only what was inserted.
class Slots {
 public:
  static constexpr Id none = UINT32_MAX;

  Id insert(Id id) {
    const Id slot = find(id);
    return slot != none ? slot : add(id);
  }

  [[nodiscard]] Id find(Id id) const { return id < slots_.size() ? slots_[id] : none; }

  /// The id in each slot.
  [[nodiscard]] Ids ids() const { return ids_; }

  void clear() {
    for (const Id id : ids_) {
      slots_[id] = none;
    }
    ids_.clear();
  }

 private:
  EIGEN_DONT_INLINE Id add(Id id) {
    if (id >= slots_.size()) {
      slots_.resize(std::max<std::size_t>(std::size_t{id} + 1, 2 * slots_.size()), none);
    }
    ids_.push_back(id);
    return slots_[id] = static_cast<Id>(ids_.size() - 1);
  }

  std::vector<Id> slots_;  // By id.
  std::vector<Id> ids_;
};

}  // namespace hashcrbm::detail
