#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/types.hpp>
#include <numeric>
#include <unordered_map>
#include <utility>
#include <vector>

namespace hashcrbm {

/// Lists of ascending ids, end to end in one array: the labels of each label set, the label sets
/// of each bucket, the candidates of each row.
class IdLists {
 public:
  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }

  [[nodiscard]] Ids operator[](std::size_t list) const {
    return {ids_.data() + starts_[list], ids_.data() + starts_[list + 1]};
  }

  /// Every list's ids, one list after another.
  [[nodiscard]] Ids joined() const { return ids_; }

  /// Whether every id is less than `bound`.
  [[nodiscard]] bool all_below(std::size_t bound) const {
    return std::ranges::all_of(ids_, [bound](Id id) { return id < bound; });
  }

  void push_back(Ids list) {
    ids_.insert(ids_.end(), list.begin(), list.end());
    starts_.push_back(ids_.size());
  }

  bool operator==(const IdLists&) const = default;

  static void fields(auto& self, Archive auto& archive) {
    archive(self.starts_, self.ids_);
    archive.require(!self.starts_.empty() && self.starts_.front() == 0 &&
                        self.starts_.back() == self.ids_.size() &&
                        std::ranges::is_sorted(self.starts_),
                    "lists of ids overlap");
    for (std::size_t list = 0; list < self.size(); ++list) {
      const Ids ids = self[list];
      archive.require(std::ranges::adjacent_find(ids, std::greater_equal{}) == ids.end(),
                      "a list of ids is out of order");
    }
  }

 private:
  std::vector<std::uint64_t> starts_{0};
  std::vector<Id> ids_;
};

/// Distinct label sets. A set's position is its id.
using LabelSets = IdLists;

namespace detail {

/// 0, 1, ..., count - 1.
inline std::vector<Id> first_ids(std::size_t count) {
  std::vector<Id> ids(count);
  std::iota(ids.begin(), ids.end(), Id{0});
  return ids;
}

/// Keeps each distinct list once, and numbers them as they first appear.
class DistinctLists {
 public:
  Id insert(Ids list) {
    std::uint64_t hash = list.size();
    for (const Id id : list) {
      hash = (std::rotl(hash, 23) ^ id) * 0x9E3779B97F4A7C15U;
    }
    for (auto [it, end] = by_hash_.equal_range(hash); it != end; ++it) {
      if (std::ranges::equal(lists_[it->second], list)) {
        return it->second;
      }
    }
    const auto id = static_cast<Id>(lists_.size());
    lists_.push_back(list);
    by_hash_.emplace(hash, id);
    return id;
  }

  [[nodiscard]] IdLists lists() && { return std::move(lists_); }

 private:
  IdLists lists_;
  std::unordered_multimap<std::uint64_t, Id> by_hash_;
};

}  // namespace detail
}  // namespace hashcrbm
