#pragma once

#include <algorithm>
#include <array>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/id_lists.hpp>
#include <hashcrbm/core/id_set.hpp>
#include <hashcrbm/hashtron/hashtron_directory.hpp>
#include <hashcrbm/store/bucket_directory.hpp>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm {

/// The neighbourhood of a code.
struct Ball {
  /// Buckets this many bit flips away, or fewer, are always in the ball.
  int radius = 1;
  /// The radius grows until the ball holds this many distinct ids, or all that there are.
  int min_candidates = 0;

  /// Growing the radius by one can add many times `min_candidates`, so its lookups stop once the
  /// ball holds this many ids. Codes that differ only in the later, finer bits are looked up first.
  [[nodiscard]] std::size_t candidate_limit() const {
    return 2 * detail::to_size(std::max(min_candidates, 256));
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.radius, self.min_candidates);
    archive.require(self.radius >= 0 && self.min_candidates >= 0, "the ball's size is negative");
  }
};

/// Ids stored under binary codes, found again by Hamming distance. It is read-only once built, and
/// many threads may query it at once.
template <int Bits, BucketDirectory<Bits> Directory = DefaultDirectory<Bits>>
class HammingBallStore {
 public:
  HammingBallStore() = default;

  /// Stores `ids[i]` under `codes[i]`. Repeats change nothing. `Dynamic` codes need `code_bits`.
  HammingBallStore(std::span<const Code<Bits>> codes, Ids ids, int code_bits = 0)
      : bits_(detail::code_width<Bits>(code_bits)) {
    detail::require(codes.size() == ids.size(), "HammingBallStore: there are ", codes.size(),
                    " codes but ", ids.size(), " ids");
    std::vector<std::pair<Code<Bits>, Id>> entries;
    for (std::size_t i = 0; i < codes.size(); ++i) {
      detail::require(codes[i].fits(bits_), "HammingBallStore: code ", i, " is wider than ", bits_,
                      " bits");
      entries.emplace_back(codes[i], ids[i]);
    }
    std::sort(entries.begin(), entries.end());
    entries.erase(std::unique(entries.begin(), entries.end()), entries.end());
    fill_buckets(entries);
  }

  /// Replaces `found` with the distinct ids in the ball around `centre`.
  void query(const Code<Bits>& centre, Ball ball, IdSet& found) const {
    detail::require(ball.radius >= 0 && ball.min_candidates >= 0,
                    "HammingBallStore::query: radius and min_candidates must not be negative");
    detail::require(centre.fits(bits_), "HammingBallStore::query: the code is wider than ", bits_,
                    " bits");
    found.clear();
    const auto wanted = detail::to_size(ball.min_candidates);
    if (wanted >= ids_.size()) {
      found.insert(ids_);
      return;
    }
    // Visit one shell of the ball after another, for as long as looking up a shell's codes costs
    // less than comparing with every occupied code.
    constexpr double comparisons_per_lookup = 4;
    double shell_size = 1;
    for (int radius = 0; radius <= ball.radius || found.size() < wanted; ++radius) {
      if (radius > bits_) {
        return;
      }
      if (shell_size * comparisons_per_lookup > static_cast<double>(codes_.size())) {
        scan(centre, radius, ball, found);
        return;
      }
      look_up_shell(centre, radius, 0, radius > ball.radius ? ball.candidate_limit() : SIZE_MAX,
                    found);
      shell_size *= (bits_ - radius) / (radius + 1.0);
    }
  }

  /// The distinct ids in the ball around `centre`, ascending.
  [[nodiscard]] std::vector<Id> query(const Code<Bits>& centre, Ball ball = {}) const {
    IdSet found;
    query(centre, ball, found);
    const Ids ids = found.sorted();
    return {ids.begin(), ids.end()};
  }

  [[nodiscard]] int bits() const { return bits_; }
  [[nodiscard]] std::size_t bucket_count() const { return codes_.size(); }

  /// Every distinct id, ascending.
  [[nodiscard]] Ids ids() const { return ids_; }

  /// Only the words in use are saved, so a `Dynamic` store and a fixed one read each other.
  template <Archive A>
  static void fields(auto& self, A& archive) {
    detail::archive_width<Bits>(self.bits_, archive);
    archive(self.buckets_);
    if constexpr (A::loading) {
      self.codes_.assign(self.buckets_.size(), {});
    }
    for (auto& code : self.codes_) {
      for (auto& word : std::span(code.words).first(detail::to_size((self.bits_ + 63) / 64))) {
        archive(word);
      }
      archive.require(code.fits(self.bits_), "a stored code is too wide");
    }
    if constexpr (Serializable<Directory>) {
      archive(self.directory_);
    } else if constexpr (A::loading) {
      self.rebuild_directory(archive);
    } else {
      archive.expect("directory", "a plain table");
    }
    if constexpr (A::loading) {
      for (Id bucket = 0; bucket < self.codes_.size(); ++bucket) {
        archive.require(self.find(self.codes_[bucket]) == bucket, "a bucket cannot be found");
      }
      self.list_ids();
    }
  }

 private:
  /// `entries` are sorted and distinct.
  void fill_buckets(const std::vector<std::pair<Code<Bits>, Id>>& entries) {
    for (const auto& [code, id] : entries) {
      if (codes_.empty() || codes_.back() != code) {
        codes_.push_back(code);
      }
    }
    directory_.build(std::span(codes_));
    std::vector<Id> bucket;
    for (const Code<Bits>& code : codes_) {
      bucket.clear();
      auto entry = std::lower_bound(entries.begin(), entries.end(), std::pair(code, Id{0}));
      for (; entry != entries.end() && entry->first == code; ++entry) {
        bucket.push_back(entry->second);
      }
      buckets_.push_back(bucket);
    }
    list_ids();
  }

  /// A plain table can stand in for either of the library's directories. The saved one may
  /// have ordered the buckets differently, so they are put in the new one's order.
  void rebuild_directory(ArchiveReader& archive) {
    if (archive.upcoming_name() == "HashtronDirectory") {
      HashtronDirectory unused;
      archive(unused);
    } else {
      archive.expect("directory", "a plain table");
    }
    const std::vector<Code<Bits>> saved = codes_;
    directory_.build(std::span(codes_));
    std::vector<Id> saved_bucket(saved.size());
    for (Id bucket = 0; bucket < saved.size(); ++bucket) {
      saved_bucket[find(saved[bucket]).value_or(0)] = bucket;
    }
    const IdLists saved_buckets = std::exchange(buckets_, {});
    for (const Id bucket : saved_bucket) {
      buckets_.push_back(saved_buckets[bucket]);
    }
  }

  void list_ids() {
    ids_.assign(buckets_.joined().begin(), buckets_.joined().end());
    std::sort(ids_.data(), ids_.data() + ids_.size());
    ids_.erase(std::unique(ids_.begin(), ids_.end()), ids_.end());
  }

  [[nodiscard]] std::optional<Id> find(const Code<Bits>& code) const {
    return directory_.find(code, std::span<const Code<Bits>>(codes_));
  }

  /// Collects the buckets reached from `code` by `flips` more flips, among bits `first` and up,
  /// until `found` holds `limit` ids.
  void look_up_shell(Code<Bits> code, int flips, int first, std::size_t limit, IdSet& found) const {
    if (flips == 0) {
      if (const std::optional<Id> bucket = find(code)) {
        found.insert(buckets_[*bucket]);
      }
      return;
    }
    if (flips == 1) {
      // Each stage's loads are independent of each other, so their cache misses overlap.
      std::array<Id, Code<Bits>::capacity> hits;  // NOLINT(*-member-init): written before read
      std::size_t count = 0;
      for (int bit = bits_ - 1; bit >= first; --bit) {
        Code<Bits> neighbour = code;
        neighbour.flip(bit);
        const std::optional<Id> bucket = find(neighbour);
        hits[count] = bucket.value_or(0);
        count += static_cast<std::size_t>(bucket.has_value());
      }
      for (std::size_t i = 0; i < count && found.size() < limit; ++i) {
        found.insert(buckets_[hits[i]]);
      }
      return;
    }
    for (int bit = bits_ - flips; bit >= first && found.size() < limit; --bit) {
      code.flip(bit);
      look_up_shell(code, flips - 1, bit + 1, limit, found);
      code.flip(bit);
    }
  }

  /// Completes the ball from the shell at distance `inner` outwards, by comparing codes.
  void scan(const Code<Bits>& centre, int inner, Ball ball, IdSet& found) const {
    std::array<std::size_t, Code<Bits>::capacity + 1> entries_at{};
    for (std::size_t bucket = 0; bucket < codes_.size(); ++bucket) {
      entries_at[detail::to_size(distance(centre, codes_[bucket]))] += buckets_[bucket].size();
    }
    const auto too_small = [&](int next_shell, std::size_t size) {
      return next_shell <= bits_ &&
             (next_shell <= ball.radius || size < detail::to_size(ball.min_candidates));
    };
    while (too_small(inner, found.size())) {
      // Take at once all the shells that are needed even if none of their entries is a repeat.
      int outer = inner;
      for (std::size_t at_most = found.size(); too_small(outer, at_most); ++outer) {
        at_most += entries_at[detail::to_size(outer)];
      }
      for (std::size_t bucket = 0; bucket < codes_.size(); ++bucket) {
        if (const int d = distance(centre, codes_[bucket]); d >= inner && d < outer) {
          found.insert(buckets_[bucket]);
        }
      }
      inner = outer;
    }
  }

  int bits_ = Code<Bits>::capacity;
  std::vector<Code<Bits>> codes_;  // The code of each bucket.
  IdLists buckets_;
  Directory directory_;
  std::vector<Id> ids_;
};

}  // namespace hashcrbm
