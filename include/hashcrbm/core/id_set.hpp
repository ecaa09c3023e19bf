#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <hashcrbm/core/types.hpp>
#include <vector>

namespace hashcrbm {

/// Collects ids, each once. Reuse one across queries: it keeps its memory.
class IdSet {
 public:
  void clear() {
    for (const Id id : unsorted()) {
      words_[id / 64] = 0;
    }
    size_ = 0;
  }

  void insert(Id id) { insert(Ids(&id, 1)); }

  void insert(Ids ids) {
    // Whether an id is new is hard to predict, so write each one and count only the new.
    if (size_ + ids.size() > ids_.size()) {
      ids_.resize(2 * (size_ + ids.size()));
    }
    std::size_t size = size_;
    for (const Id id : ids) {
      if (id / 64 >= words_.size()) [[unlikely]] {
        words_.resize(id / 64 + 1);
      }
      std::uint64_t& word = words_[id / 64];
      ids_[size] = id;
      size += (~word >> (id % 64)) & 1U;
      word |= std::uint64_t{1} << (id % 64);
    }
    size_ = size;
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  /// The ids in no particular order, valid until the set changes.
  [[nodiscard]] Ids unsorted() const { return {ids_.data(), size_}; }

  /// The ids in ascending order, valid until the set changes.
  EIGEN_DONT_INLINE Ids sorted() {
    if (size_ * 16 < words_.size()) {
      std::sort(ids_.data(), ids_.data() + size_);
      return unsorted();
    }
    auto next = ids_.begin();
    for (std::size_t i = 0; i < words_.size(); ++i) {
      for (std::uint64_t word = words_[i]; word != 0; word &= word - 1) {
        *next++ = static_cast<Id>(i * 64) + static_cast<Id>(std::countr_zero(word));
      }
    }
    return unsorted();
  }

 private:
  std::vector<std::uint64_t> words_;  // One bit for each id.
  std::vector<Id> ids_;               // Only the first `size_` count.
  std::size_t size_ = 0;
};

}  // namespace hashcrbm
