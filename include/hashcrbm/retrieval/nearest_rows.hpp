#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <hashcrbm/core/id_map.hpp>
#include <hashcrbm/core/thread_pool.hpp>
#include <hashcrbm/retrieval/any_retriever.hpp>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// A training row that is near an input.
struct Neighbour {
  Id set = 0;       ///< Its label set.
  Id distance = 0;  ///< Between the two long codes.
};

/// Finds the training rows that are nearest an input. The Hamming ball around its short code holds
/// some hundred rows, and a long spectral code puts those in order.
template <Real Scalar>
class NearestRows {
 public:
  static constexpr int long_bits = 32;

  /// Scratch space for one thread.
  struct Scratch {
    std::vector<Id> columns;
    std::vector<Scalar> values;
    IdSet found;
    std::vector<std::uint64_t> ranked;
    std::vector<Neighbour> neighbours;
  };

  NearestRows() = default;

  /// Stores the given `rows`, and fits `ball` to return their positions in that list.
  /// `ball_reads_all` is for a user's hasher, which expects every feature.
  NearestRows(const Features<Scalar>& X, Ids rows, Ids set_of_row, RetrievalOptions options,
              bool ball_reads_all, AnyRetriever<Scalar>& ball, ThreadPool& pool)
      : columns_(frequent_columns(X)), ball_reads_all_(ball_reads_all) {
    position_ = IdMap::positions_of(columns_);
    Features<Scalar> narrowed(columns_.empty() ? X.cols() : std::ssize(columns_),
                              columns_.empty() ? X.storage() : Storage::sparse);
    Scratch scratch;
    for (const Id row : rows) {
      narrowed.push_back(narrow(X.row(row), scratch));
      sets_.push_back(set_of_row[row]);
    }
    if (options.hash.code_bits == 0) {  // A bucket for about every eight rows.
      options.hash.code_bits = std::max(static_cast<int>(std::bit_width(rows.size())) - 3, 5);
    }
    options.ball.min_candidates = std::max(rows_in_ball, options.ball.min_candidates);
    pool.for_each(2, [&](std::size_t task) {
      if (task == 0) {
        fit_long_codes(narrowed, options.hash);
      } else if (ball_reads_all) {
        ball.fit({X.select(rows), first_ids(rows.size()), LabelSets{}}, options);
      } else {
        ball.fit({narrowed, first_ids(rows.size()), LabelSets{}}, options);
      }
    });
  }

  [[nodiscard]] bool empty() const { return sets_.empty(); }

  /// Up to `count` rows, nearest first, but never those at the ascending positions `excluded`.
  std::span<const Neighbour> find(FeatureRow<Scalar> u, const AnyRetriever<Scalar>& ball,
                                  std::size_t count, Ids excluded, Scratch& scratch) const {
    const FeatureRow<Scalar> narrowed = narrow(u, scratch);
    ball.retrieve(ball_reads_all_ ? u : narrowed, scratch.found);
    const std::uint32_t code = long_code(narrowed);
    std::vector<std::uint64_t>& ranked = scratch.ranked;
    ranked.clear();
    for (const Id row : scratch.found.unsorted()) {
      if (excluded.empty() ||
          !has_id(excluded, row)) {  // Ties fall at random, since the rows may be sorted by label.
        const auto distance = static_cast<std::uint64_t>(std::popcount(code ^ codes_[row]));
        ranked.push_back(distance << 56U | mix(std::uint64_t{code} + row) >> 40U << 32U | row);
      }
    }
    const auto end = ranked.begin() + static_cast<std::ptrdiff_t>(std::min(count, ranked.size()));
    std::nth_element(ranked.begin(), end, ranked.end());
    std::sort(ranked.begin(), end);
    scratch.neighbours.clear();
    std::for_each(ranked.begin(), end, [&](std::uint64_t key) {
      scratch.neighbours.push_back({sets_[static_cast<Id>(key)], static_cast<Id>(key >> 56U)});
    });
    return scratch.neighbours;
  }

  [[nodiscard]] bool accepts(const AnyRetriever<Scalar>& ball, Index features,
                             std::size_t sets) const {
    const Index narrowed = columns_.empty() ? features : std::ssize(columns_);
    return hash_.features() == narrowed && codes_.size() == sets_.size() &&
           std::all_of(sets_.begin(), sets_.end(), [&](Id set) { return set < sets; }) &&
           ball.accepts(ball_reads_all_ ? features : narrowed, sets_.size());
  }

  template <Archive A>
  static void fields(auto& self, A& archive) {
    archive(self.columns_, self.ball_reads_all_, self.hash_, self.codes_, self.sets_);
    if constexpr (A::loading) {
      self.position_ = IdMap::positions_of(self.columns_);
    }
  }

 private:
  static constexpr int rows_in_ball = 256;
  static constexpr std::size_t max_columns = 4096;
  static constexpr std::size_t rows_for_axes = 8192;

  /// The hash's axes are dense, so on wide data it reads only the features that most rows have.
  /// None stands for all.
  static std::vector<Id> frequent_columns(const Features<Scalar>& X) {
    if (to_size(X.cols()) <= max_columns) {
      return {};
    }
    std::vector<double> rows_with(to_size(X.cols()));
    X.for_each_non_zero([&](Id, Id column, Scalar) { ++rows_with[column]; });
    return largest_positions(rows_with, max_columns);
  }

  FeatureRow<Scalar> narrow(FeatureRow<Scalar> u, Scratch& scratch) const {
    if (columns_.empty()) {
      return u;
    }
    scratch.columns.clear();
    scratch.values.clear();
    u.for_each_non_zero([&](Id column, Scalar value) {
      if (const Id position = position_.find(column); position != IdMap::none) {
        scratch.columns.push_back(position);
        scratch.values.push_back(value);
      }
    });
    return {scratch.columns, scratch.values};
  }

  [[nodiscard]] std::uint32_t long_code(FeatureRow<Scalar> narrowed) const {
    return static_cast<std::uint32_t>(hash_.encode(narrowed).words[0]);
  }

  void fit_long_codes(const Features<Scalar>& X, HashOptions options) {
    std::vector<Id> sample = first_ids(to_size(X.rows()));
    Random(options.seed).shuffle(sample);
    sample.resize(std::min(sample.size(), rows_for_axes));
    options.code_bits = long_bits;
    hash_.fit(X.select(sample), options);
    for (Index row = 0; row < X.rows(); ++row) {
      codes_.push_back(long_code(X.row(row)));
    }
  }

  std::vector<Id> columns_;
  IdMap position_;  // Of each feature among `columns_`.
  bool ball_reads_all_ = false;
  SpectralHash<Scalar, Dynamic> hash_;
  std::vector<std::uint32_t> codes_;  // By row, as the next is.
  std::vector<Id> sets_;
};

}  // namespace hashcrbm::detail
