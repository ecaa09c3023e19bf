#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/id_set.hpp>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/core/select.hpp>
#include <hashcrbm/core/workers.hpp>
#include <set>
#include <vector>

namespace hashcrbm::detail {

/// A node's children are the bits of one word, and the lanes of a few vector registers.
inline constexpr std::size_t max_children = 64;

/// The nodes of a label tree, level by level from the root. All leaves are on the last level.
struct TreeShape {
  /// In place of a label that a fold has no row of. It keeps its lane, but is never listed.
  static constexpr Id no_label = UINT32_MAX;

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

/// Whether each label is on in some of `rows`.
inline std::vector<bool> labels_of(const Labels& Y, Ids rows) {
  std::vector<bool> is_on(to_size(Y.cols()));
  for (const Id row : rows) {
    for (const Id label : Y.on(row)) {
      is_on[label] = true;
    }
  }
  return is_on;
}

/// Groups similar labels by halving them again and again with balanced spherical 2-means. A label
/// is described by the mean of its rows.
template <Real Scalar>
class LabelClustering {
 public:
  /// A label is described by the `rows` that have it. If none does, it is described by those of
  /// `all`, which holds `rows`. A label that is on in none of those gets no place.
  static TreeShape shape(const Features<Scalar>& X, const Labels& Y, Ids rows, Ids all,
                         std::uint64_t seed, Workers& workers) {
    const Lists<Id> rows_with = describing_rows(Y, rows, all);
    std::vector<Id> labels = first_ids(rows_with.size());
    std::erase_if(labels, [&](Id label) { return rows_with[label].empty(); });
    unsigned depth = 0;
    while (labels.size() > max_children << depth) {
      ++depth;
    }
    if (depth > 0) {
      labels = with_equal_rows_together(labels, rows_with);
      const LabelClustering clustering(X, rows_with, workers);
      // The first few levels go one at a time, until there are parts enough for the workers.
      for (unsigned level = 0, levels = 1; level < depth; level += levels) {
        levels = level < 4 ? 1 : depth - level;
        const auto parts = workers.map(
            std::vector<double>(std::size_t{1} << level, 1),
            [&](std::size_t i) { return clustering.divide(labels, level, i, levels, seed); });
        labels.clear();
        for (const std::vector<Id>& part : parts) {
          labels.insert(labels.end(), part.begin(), part.end());
        }
      }
    }
    return merge_levels(labels, depth);
  }

 private:
  /// A label keeps only the largest entries of its mean, which decide what it is similar to.
  static constexpr std::size_t max_entries = 128;
  static constexpr int max_rounds = 8;

  struct Entry {
    Id feature = 0;
    Scalar value = 0;
  };

  static Lists<Id> describing_rows(const Labels& Y, Ids rows, Ids all) {
    const std::vector<bool> is_in_rows = labels_of(Y, rows);
    return Lists<Id>::grouped(to_size(Y.cols()), [&](auto put) {
      for (const bool is_own : {true, false}) {
        for (const Id row : is_own ? rows : all) {
          for (const Id label : Y.on(row)) {
            if (is_in_rows[label] == is_own) {
              put(label, row);
            }
          }
        }
      }
    });
  }

  /// Moves each label up to the first that has the same rows. Halving keeps the order of labels
  /// that it cannot tell apart, so these reach the same leaves, where they share their weights.
  static std::vector<Id> with_equal_rows_together(Ids labels, const Lists<Id>& rows_with) {
    const auto has_earlier_rows = [&](Id a, Id b) {
      return std::ranges::lexicographical_compare(rows_with[a], rows_with[b]);
    };
    std::set<Id, decltype(has_earlier_rows)> firsts(has_earlier_rows);
    const auto alike = Lists<Id>::grouped(rows_with.size(), [&](auto put) {
      for (const Id label : labels) {
        put(*firsts.insert(label).first, label);
      }
    });
    return {alike.joined().begin(), alike.joined().end()};
  }

  LabelClustering(const Features<Scalar>& X, const Lists<Id>& rows_with, ThreadPool& pool)
      : features_(to_size(X.cols())), means_(rows_with.size()) {
    pool.for_ranges(std::ssize(means_), 512, [&](Index begin, Index end) {
      std::vector<Scalar> sum(features_);
      IdSet touched;
      std::vector<Ranked> ranked;
      std::vector<FeatureRow<Scalar>> inputs;
      for (auto label = to_size(begin); label < to_size(end); ++label) {
        touched.clear();
        const Ids rows = rows_with[label];
        inputs.resize(rows.size());
        std::transform(rows.begin(), rows.end(), inputs.begin(),
                       [&](Id row) { return X.row(row); });
        for (std::size_t i = 0; i < inputs.size(); ++i) {
          inputs[std::min(i + 4, inputs.size() - 1)].prefetch();
          const auto [columns, values] = inputs[i];
          touched.insert(columns);
          for (std::size_t j = 0; j < values.size(); ++j) {
            sum[columns[j]] += values[j];
          }
        }
        ranked.clear();
        for (const Id feature : touched.unsorted()) {
          ranked.push_back(by_score(static_cast<float>(std::abs(sum[feature])), feature));
        }
        keep_lowest(ranked, max_entries, false);
        means_[label] = at_unit_length(ranked, sum);
        for (const Id feature : touched.unsorted()) {
          sum[feature] = 0;
        }
      }
    });
  }

  static std::vector<Entry> at_unit_length(std::span<const Ranked> kept,
                                           std::span<const Scalar> sum) {
    std::vector<Entry> entries;
    entries.reserve(kept.size());
    double square = 0;
    for (const Ranked key : kept) {
      entries.push_back({static_cast<Id>(key), sum[static_cast<Id>(key)]});
      square += double{entries.back().value} * entries.back().value;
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

  /// The sums of two clusters' labels, by feature.
  struct Centres {
    std::vector<std::array<Scalar, 2>> sums;
    std::array<double, 2> squares = {};  // Of their lengths.

    void add(std::span<const Entry> mean, std::size_t side, Scalar sign) {
      Scalar change = 0;
      for (const Entry entry : mean) {
        Scalar& sum = sums[entry.feature][side];
        change += entry.value * (2 * sign * sum + entry.value);
        sum += sign * entry.value;
      }
      squares[side] += double{change};
    }

    /// The cosine with the first centre, less that with the second.
    [[nodiscard]] float preference(std::span<const Entry> mean) const {
      std::array<Scalar, 2> products{};
      for (const Entry entry : mean) {
        products[0] += entry.value * sums[entry.feature][0];
        products[1] += entry.value * sums[entry.feature][1];
      }
      return static_cast<float>(products[0] / std::sqrt(std::max(squares[0], 1e-9)) -
                                products[1] / std::sqrt(std::max(squares[1], 1e-9)));
    }
  };

  /// Reorders `labels` so that the first `size` are one cluster, and the rest the other. `centres`
  /// is scratch space, which is 0 before and after.
  void halve(std::span<Id> labels, std::size_t size, Random random, Centres& centres) const {
    constexpr std::uint8_t neither = 2;
    std::vector<std::uint8_t> sides(labels.size(), neither);
    std::size_t moves = 0;
    const auto move = [&](std::size_t i, std::uint8_t side) {
      if (sides[i] != side) {
        if (sides[i] != neither) {
          centres.add(means_[labels[i]], sides[i], -1);
        }
        centres.add(means_[labels[i]], sides[i] = side, 1);
        ++moves;
      }
    };
    move(random.below(size), 0);
    move(size + random.below(labels.size() - size), 1);
    std::vector<Ranked> ranked(labels.size());
    for (int round = 0; round < max_rounds && (round == 0 || moves > labels.size() / 64); ++round) {
      for (Id i = 0; i < labels.size(); ++i) {
        ranked[i] = by_score(centres.preference(means_[labels[i]]), i);
      }
      select_lowest(ranked, size, false);
      moves = 0;
      for (std::size_t rank = 0; rank < ranked.size(); ++rank) {
        move(static_cast<Id>(ranked[rank]), rank < size ? 0 : 1);
      }
    }
    const std::vector<Id> before(labels.begin(), labels.end());
    std::array next{labels.begin(), labels.begin() + static_cast<std::ptrdiff_t>(size)};
    for (std::size_t i = 0; i < before.size(); ++i) {
      *next[sides[i]]++ = before[i];
      for (const Entry entry : means_[before[i]]) {
        centres.sums[entry.feature] = {};
      }
    }
    centres.squares = {};
  }

  /// Halves part i of a `level`, then each half, and so on for `levels` levels. Returns that part.
  [[nodiscard]] std::vector<Id> divide(const std::vector<Id>& labels, unsigned level, std::size_t i,
                                       unsigned levels, std::uint64_t seed) const {
    const std::size_t offset = start(labels, level, i);
    std::vector<Id> own(labels.data() + offset, labels.data() + start(labels, level, i + 1));
    Centres centres{std::vector<std::array<Scalar, 2>>(features_)};
    for (unsigned below = 0; below < levels; ++below) {
      for (std::size_t j = i << below; j < (i + 1) << below; ++j) {
        const auto at = [&](std::size_t half) {
          return start(labels, level + below + 1, 2 * j + half) - offset;
        };
        halve(std::span(own).subspan(at(0), at(2) - at(0)), at(1) - at(0),
              Random(seed, (std::size_t{1} << (level + below)) + j), centres);
      }
    }
    return own;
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
      const std::span<Id> members(labels.data() + start(labels, depth, leaf),
                                  labels.data() + start(labels, depth, leaf + 1));
      std::sort(members.data(), members.data() + members.size());
      shape.children.push_back(members);
    }
    return shape;
  }

  std::size_t features_;
  std::vector<std::vector<Entry>> means_;  // By label.
};

}  // namespace hashcrbm::detail
