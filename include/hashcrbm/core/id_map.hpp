#pragma once

#include <bit>
#include <cstdint>
#include <hashcrbm/core/prefetch.hpp>
#include <hashcrbm/core/types.hpp>
#include <vector>

namespace hashcrbm::detail {

/// A hash table from id to number. Its size follows the ids that it has, however large they are.
class IdMap {
 public:
  static constexpr Id none = UINT32_MAX;

  /// With room for `capacity` ids, at which it is at most half full.
  EIGEN_DONT_INLINE explicit IdMap(std::size_t capacity = 0)
      : bits_(static_cast<unsigned>(std::bit_width(2 * capacity))),
        slots_(std::size_t{1} << bits_) {}

  /// From each of `ids` to its position there.
  EIGEN_DONT_INLINE static IdMap positions_of(Ids ids) {
    IdMap map(ids.size());
    for (Id i = 0; i < ids.size(); ++i) {
      map.insert(ids[i], i);
    }
    return map;
  }

  void insert(Id id, Id value) { slots_[place_of(id)] = {id, value}; }

  /// `none` if it lacks the id.
  [[nodiscard]] Id find(Id id) const { return slots_[place_of(id)].value; }

  /// Makes a `find` that comes soon quicker.
  void prefetch(Id id) const { detail::prefetch(&slots_[first_place(id)]); }

 private:
  struct Slot {
    Id id = none;
    Id value = none;
  };

  [[nodiscard]] std::size_t first_place(Id id) const {
    return static_cast<std::size_t>(std::uint64_t{id * 0x9E3779B1U} >> (32 - bits_));
  }

  /// The slot that has the id, or else the vacant one where it would be.
  [[nodiscard]] std::size_t place_of(Id id) const {
    std::size_t at = first_place(id);
    while (slots_[at].id != id && slots_[at].id != none) {
      at = (at + 1) & (slots_.size() - 1);
    }
    return at;
  }

  unsigned bits_;
  std::vector<Slot> slots_;
};

}  // namespace hashcrbm::detail
