#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/lists.hpp>
#include <hashcrbm/core/types.hpp>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace hashcrbm {
namespace detail {

/// Whether each id is greater than the one before.
inline bool ascends(Ids ids) {
  return std::adjacent_find(ids.begin(), ids.end(), std::greater_equal{}) == ids.end();
}

inline bool same_ids(Ids a, Ids b) { return std::equal(a.begin(), a.end(), b.begin(), b.end()); }

/// Whether ascending `ids` include `id`.
inline bool has_id(Ids ids, Id id) { return std::binary_search(ids.begin(), ids.end(), id); }

/// A quick test that comes before `has_id`: whether `id` lies between the first and the last.
inline bool spans_id(Ids ids, Id id) {
  return !ids.empty() && id - ids.front() <= ids.back() - ids.front();
}

/// Where ascending `ids` have `id`, if they do.
inline std::optional<std::size_t> position_of(Ids ids, Id id) {
  const auto at = std::lower_bound(ids.begin(), ids.end(), id);
  return at != ids.end() && *at == id ? std::optional(to_size(at - ids.begin())) : std::nullopt;
}

}  // namespace detail

/// Lists of ascending ids, end to end in one array: the labels of each label set, the label sets
/// of each bucket, the candidates of each row. `size()` counts the lists, `[i]` is list i, and
/// `push_back` adds one.
class IdLists : public detail::Lists<Id> {
 public:
  IdLists() = default;
  explicit IdLists(Lists lists) : Lists(std::move(lists)) {}

  /// Whether every id is less than `bound`.
  [[nodiscard]] bool all_below(std::size_t bound) const {
    const Ids ids = joined();
    return std::all_of(ids.begin(), ids.end(), [bound](Id id) { return id < bound; });
  }

  bool operator==(const IdLists&) const = default;

  static void fields(auto& self, Archive auto& archive) {
    Lists::fields(self, archive);
    for (std::size_t list = 0; list < self.size(); ++list) {
      archive.require(detail::ascends(self[list]), "a list of ids is out of order");
    }
  }
};

/// Distinct label sets. A set's position is its id.
using LabelSets = IdLists;

namespace detail {

/// 0, 1, ..., count - 1.
EIGEN_DONT_INLINE inline std::vector<Id> first_ids(std::size_t count) {
  std::vector<Id> ids(count);
  std::iota(ids.begin(), ids.end(), Id{0});
  return ids;
}

/// Keeps each distinct list once, and numbers them as they first appear.
class DistinctLists {
 public:
  Id insert(Ids list) {
    if (2 * lists_.size() >= slots_.size()) {
      slots_.assign(std::max<std::size_t>(2 * slots_.size(), 16), vacant);
      for (Id id = 0; id < lists_.size(); ++id) {
        slot_of(lists_[id]) = id;
      }
    }
    Id& slot = slot_of(list);
    if (slot == vacant) {
      slot = static_cast<Id>(lists_.size());
      lists_.push_back(list);
    }
    return slot;
  }

  [[nodiscard]] IdLists lists() && { return std::move(lists_); }

 private:
  static constexpr Id vacant = UINT32_MAX;

  Id& slot_of(Ids list) {
    std::uint64_t hash = list.size();
    for (const Id id : list) {
      hash = (std::rotl(hash, 23) ^ id) * 0x9E3779B97F4A7C15U;
    }
    for (auto at = static_cast<std::size_t>(hash >> 32U);; ++at) {
      if (Id& slot = slots_[at & (slots_.size() - 1)];
          slot == vacant || same_ids(lists_[slot], list)) {
        return slot;
      }
    }
  }

  IdLists lists_;
  std::vector<Id> slots_;  // An open-addressed table of the lists' ids, at most half full.
};

}  // namespace detail
}  // namespace hashcrbm
