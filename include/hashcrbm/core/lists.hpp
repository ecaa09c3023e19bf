#pragma once

#include <cstddef>
#include <cstdint>
#include <hashcrbm/core/prefetch.hpp>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// Lists of any length, end to end in one array. This is the library's one compressed-row
/// container: the rows of a sparse matrix, the members of each shard, the cells of a table.
template <class T>
class Lists {
 public:
  /// Sorts items into `count` lists in linear time, keeping their order. `for_each(put)` must call
  /// `put(list, item)` for every item, and is run twice.
  template <class ForEach>
  static Lists grouped(std::size_t count, ForEach for_each) {
    Lists lists;
    std::vector<std::size_t>& starts = lists.starts_;
    // Offsets are kept one place late, so that filling a list leaves its end where it belongs.
    starts.assign(count + 2, 0);
    for_each([&](std::size_t list, const T& /*item*/) { ++starts[list + 2]; });
    for (std::size_t i = 2; i < starts.size(); ++i) {
      starts[i] += starts[i - 1];
    }
    lists.items_.resize(starts.back());
    for_each([&](std::size_t list, const T& item) { lists.items_[starts[list + 1]++] = item; });
    starts.pop_back();
    return lists;
  }

  /// The number of lists.
  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }

  [[nodiscard]] std::span<const T> operator[](std::size_t list) const {
    return {items_.data() + starts_[list], items_.data() + starts_[list + 1]};
  }

  /// A list's part of a second array, which has an element for each item.
  template <class Other>
  [[nodiscard]] std::span<const Other> alongside(std::size_t list,
                                                 const std::vector<Other>& others) const {
    return {others.data() + starts_[list], others.data() + starts_[list + 1]};
  }

  /// Where a list begins in `joined()`. `start(size())` is where the last one ends.
  [[nodiscard]] std::size_t start(std::size_t list) const { return starts_[list]; }

  /// Makes it quicker to find a list soon.
  void prefetch(std::size_t list) const { detail::prefetch(&starts_[list]); }

  /// Every item, one list after another.
  [[nodiscard]] std::span<const T> joined() const { return items_; }
  [[nodiscard]] std::span<T> joined() { return items_; }

  /// Adds an item to the list being built.
  void add(const T& item) { items_.push_back(item); }

  /// Lengthens the list being built to `length` items, with zeros.
  void pad(std::size_t length) { items_.resize(starts_.back() + length); }

  /// Completes the list being built.
  void end_list() { starts_.push_back(items_.size()); }

  /// Adds a whole list.
  void push_back(std::span<const T> list) {
    items_.insert(items_.end(), list.data(), list.data() + list.size());
    end_list();
  }

  void reserve(std::size_t items) { items_.reserve(items); }

  /// Removes every list, and keeps the memory.
  void clear() {
    starts_.resize(1);
    items_.clear();
  }

  bool operator==(const Lists&) const = default;

  /// Offsets are saved in 64 bits on every machine.
  template <class A>
  static void fields(auto& self, A& archive) {
    std::vector<std::uint64_t> starts(self.starts_.begin(), self.starts_.end());
    archive(starts, self.items_);
    bool in_order = !starts.empty() && starts.front() == 0 && starts.back() == self.items_.size();
    for (std::size_t i = 1; i < starts.size(); ++i) {
      in_order = in_order && starts[i - 1] <= starts[i];
    }
    archive.require(in_order, "lists overlap");
    if constexpr (A::loading) {
      self.starts_.assign(starts.begin(), starts.end());
    }
  }

 private:
  std::vector<std::size_t> starts_{0};
  std::vector<T> items_;
};

}  // namespace hashcrbm::detail
