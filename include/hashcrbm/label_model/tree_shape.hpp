#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/id_set.hpp>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/core/thread_pool.hpp>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// A node's children are the bits of one word, and the lanes of a few vector registers.
inline constexpr std::size_t max_children = 64;

/// The nodes of a label tree, level by level from the root. All leaves are on the last level.
struct TreeShape {
  IdLists children;  ///< Of each node: later nodes, or from `first_leaf` on, labels.
  Id first_leaf = 0;

  /// Whether it is a tree of distinct labels below `labels`.
  [[nodiscard]] bool is_consistent(std::size_t labels) const {
    std::vector<bool> seen(labels);
    Id next_node = 1;
    bool valid = first_leaf < children.size();
    for (Id node = 0; valid && node < children.size(); ++node) {
      valid = node < next_node && children[node].size() <= max_children;
      for (const Id child : children[node]) {
        valid =
            valid && (node < first_leaf ? child == next_node++ : child < labels && !seen[child]);
        if (valid && node >= first_leaf) {
          seen[child] = true;
        }
      }
    }
    return valid && next_node == children.size();
  }

  static void fields(auto& self, Archive auto& archive) { archive(self.children, self.first_leaf); }
};

/// Groups similar labels by halving them again and again with balanced spherical 2-means. A label
/// is described by the mean of its rows.
template <Real Scalar>
class LabelClustering {
 public:
  /// Only the labels that are on in some of `rows` get a place in the tree.
  static TreeShape shape(const Features<Scalar>& X, const Labels& Y, Ids rows, std::uint64_t seed,
                         ThreadPool& pool) {
    const auto rows_with = Lists<Id>::grouped(to_size(Y.cols()), [&](auto put) {
      for (const Id row : rows) {
        for (const Id label : Y.on(row)) {
          put(label, row);
        }
      }
    });
    std::vector<Id> labels = first_ids(rows_with.size());
    std::erase_if(labels, [&](Id label) { return rows_with[label].empty(); });
    unsigned depth = 0;
    while (labels.size() > max_children << depth) {
      ++depth;
    }
    if (depth > 0) {
      const LabelClustering clustering(X, rows_with, pool);
      for (unsigned level = 0; level < depth; ++level) {
        pool.for_each(std::size_t{1} << level, [&](std::size_t i) {
          clustering.halve(part(labels, level, i),
                           start(labels, level + 1, 2 * i + 1) - start(labels, level, i),
                           Random(seed, (std::size_t{1} << level) + i));
        });
      }
    }
    return merge_levels(labels, depth);
  }

 private:
  /// A label keeps only the largest entries of its mean, which decide what it is similar to.
  static constexpr std::size_t max_entries = 256;
  static constexpr int max_rounds = 8;

  struct Entry {
    Id feature = 0;
    Scalar value = 0;
  };

  LabelClustering(const Features<Scalar>& X, const Lists<Id>& rows_with, ThreadPool& pool)
      : features_(to_size(X.cols())), means_(rows_with.size()) {
    pool.for_ranges(std::ssize(means_), 512, [&](Index begin, Index end) {
      std::vector<Scalar> sum(features_);
      IdSet touched;
      std::vector<Entry> entries;
      for (auto label = to_size(begin); label < to_size(end); ++label) {
        touched.clear();
        for (const Id row : rows_with[label]) {
          touched.insert(X.row(row).columns);
          X.row(row).for_each_non_zero([&](Id feature, Scalar x) { sum[feature] += x; });
        }
        entries.clear();
        for (const Id feature : touched.unsorted()) {
          entries.push_back({feature, std::exchange(sum[feature], 0)});
        }
        means_[label] = largest_at_unit_length(entries);
      }
    });
  }

  static std::vector<Entry> largest_at_unit_length(std::vector<Entry>& entries) {
    if (entries.size() > max_entries) {
      std::nth_element(
          entries.begin(), entries.begin() + max_entries, entries.end(), [](Entry a, Entry b) {
            return std::abs(a.value) != std::abs(b.value) ? std::abs(a.value) > std::abs(b.value)
                                                          : a.feature < b.feature;
          });
      entries.resize(max_entries);
    }
    double square = 0;
    for (const Entry entry : entries) {
      square += double{entry.value} * entry.value;
    }
    for (Entry& entry : entries) {
      entry.value *= static_cast<Scalar>(square > 0 ? 1 / std::sqrt(square) : 0);
    }
    return entries;
  }

  /// Where part i of the 2^`level` nearly equal parts of `labels` begins.
  static std::size_t start(const std::vector<Id>& labels, unsigned level, std::uint64_t i) {
    return static_cast<std::size_t>((labels.size() * i) >> level);
  }

  static std::span<Id> part(std::vector<Id>& labels, unsigned level, std::size_t i) {
    return {labels.data() + start(labels, level, i), labels.data() + start(labels, level, i + 1)};
  }

  /// Reorders `labels` so that the first `size` are one cluster, and the rest the other.
  void halve(std::span<Id> labels, std::size_t size, Random random) const {
    std::vector<Scalar> difference(features_);  // Between the two centres.
    const auto add_centre = [&](Ids members, Scalar sign, std::vector<Scalar>& sum) {
      double square = 0;  // Of the length of the sum, kept up as it grows.
      for_each_entry_of(members, [&](Entry entry) {
        square += double{entry.value} * (2 * sum[entry.feature] + entry.value);
        sum[entry.feature] += entry.value;
      });
      const auto scale = static_cast<Scalar>(square > 0 ? sign / std::sqrt(square) : 0);
      for_each_entry_of(members, [&](Entry entry) {
        difference[entry.feature] += scale * std::exchange(sum[entry.feature], 0);
      });
    };
    std::vector<Scalar> sum(features_);
    add_centre(labels.subspan(random.below(size), 1), 1, sum);
    add_centre(labels.subspan(size + random.below(labels.size() - size), 1), -1, sum);
    std::vector<std::pair<Scalar, Id>> ranked(labels.size());
    for (int round = 0; round < max_rounds; ++round) {
      for (std::size_t i = 0; i < labels.size(); ++i) {
        ranked[i] = {0, labels[i]};
        for (const Entry entry : means_[labels[i]]) {
          ranked[i].first -= entry.value * difference[entry.feature];
        }
      }
      std::sort(ranked.begin(), ranked.end());
      for (std::size_t i = 0; i < labels.size(); ++i) {
        labels[i] = ranked[i].second;
      }
      for_each_entry_of(labels, [&](Entry entry) { difference[entry.feature] = 0; });
      add_centre(labels.first(size), 1, sum);
      add_centre(labels.subspan(size), -1, sum);
    }
  }

  void for_each_entry_of(Ids labels, auto visit) const {
    for (const Id label : labels) {
      for (const Entry entry : means_[label]) {
        visit(entry);
      }
    }
  }

  /// Joins the `depth` levels of halving into as few as can be, of nearly equal breadth.
  static TreeShape merge_levels(std::vector<Id>& labels, unsigned depth) {
    TreeShape shape;
    Id next_node = 1;
    for (unsigned done = 0, levels_left = (depth + 5) / 6; levels_left > 0; --levels_left) {
      const unsigned halvings = (depth - done + levels_left - 1) / levels_left;
      for (std::size_t node = 0; node < std::size_t{1} << done; ++node) {
        for (std::size_t child = 0; child < std::size_t{1} << halvings; ++child) {
          shape.children.add(next_node++);
        }
        shape.children.end_list();
      }
      done += halvings;
    }
    shape.first_leaf = static_cast<Id>(shape.children.size());
    for (std::size_t leaf = 0; leaf < std::size_t{1} << depth; ++leaf) {
      const std::span<Id> members = part(labels, depth, leaf);
      std::sort(members.data(), members.data() + members.size());
      shape.children.push_back(members);
    }
    return shape;
  }

  std::size_t features_;
  std::vector<std::vector<Entry>> means_;  // By label.
};

}  // namespace hashcrbm::detail
