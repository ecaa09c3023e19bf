#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <hashcrbm/label_models/boosting/hash_tables.hpp>
#include <hashcrbm/label_models/boosting/newton_steps.hpp>
#include <numeric>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// Some rows, and each one's derivatives.
struct GradientSample {
  std::vector<Id> rows;
  std::vector<GradientSums> sums;
};

/// A column's bins, put in order and merged into a few ranks. A question asks whether a row's rank
/// is above some rank.
struct RankedColumn {
  Id column = 0;
  std::size_t ranks = 0;
  std::array<std::uint8_t, 256> rank_of_bin{};
};

/// Chooses the questions of one table, greedily. Each is the one that gains most, summed over the
/// labels and over the buckets of the questions before it.
///
/// A bucket has a histogram: the sums of its rows by each rank of each column. When it splits, the
/// smaller half is counted, and the other is what remains. Reuse it: it keeps its memory.
class CodeSearch {
 public:
  /// A bucket with fewer rows of the sample has no say. Most buckets of a long code are so small.
  static constexpr std::size_t min_rows_to_split = 16;

  struct Choice {
    Question question;
    float gain = 0;
  };

  /// Up to `bits` questions, or fewer if no other would gain anything.
  std::vector<Choice> run(const BinnedRows& bins, const GradientSample& sample,
                          std::span<const RankedColumn> columns, std::size_t bits,
                          Shrinkage shrinkage) {
    sums_ = sample.sums;
    columns_ = columns;
    shrinkage_ = shrinkage;
    gather(bins, sample.rows);
    order_.resize(sums_.size());
    std::iota(order_.begin(), order_.end(), 0);
    buckets_.clear();
    add_bucket(order_);
    gains_.assign(starts_.back(), 0);
    add_gains(buckets_[0]);
    std::vector<Choice> code;
    while (true) {
      const auto [gain, slot] = best_slot();
      if (gain <= 0) {
        return code;
      }
      const auto column =
          to_size(std::upper_bound(starts_.begin(), starts_.end(), slot) - starts_.begin() - 1);
      code.push_back({question_of(columns[column], slot - starts_[column]), gain});
      if (code.size() == bits) {
        return code;
      }
      split(column, slot);
    }
  }

 private:
  /// A place in a histogram. A round has some dozens of columns, of some dozens of ranks.
  using Slot = std::uint16_t;

  struct Bucket {
    std::span<Id> rows;  // Positions in the sample.
    std::span<GradientSums> histogram;
  };

  void gather(const BinnedRows& bins, Ids rows) {
    const std::size_t width = columns_.size();
    starts_.assign(1, 0);
    slots_.resize(rows.size() * width);
    for (std::size_t i = 0; i < width; ++i) {
      const Bin* const column = bins[columns_[i].column].data();
      const std::uint8_t* const rank_of_bin = columns_[i].rank_of_bin.data();
      const std::size_t start = starts_.back();
      for (Slot* slot = slots_.data() + i; const Id row : rows) {
        *slot = static_cast<Slot>(start + rank_of_bin[column[row]]);
        slot += width;
      }
      starts_.push_back(start + columns_[i].ranks);
    }
  }

  /// Counts the histogram of some rows.
  Bucket add_bucket(std::span<Id> rows) {
    histograms_.resize(std::max(histograms_.size(), buckets_.size() + 1));
    std::vector<GradientSums>& room = histograms_[buckets_.size()];
    room.assign(starts_.back(), GradientSums());
    const std::size_t width = columns_.size();
    const Slot* const slots = slots_.data();
    const GradientSums* const sums = sums_.data();
    GradientSums* const histogram = room.data();
    for (const Id row : rows) {
      const GradientSums of_row = sums[row];
      for (const Slot slot : std::span(slots + row * width, width)) {
        histogram[slot] += of_row;
      }
    }
    return buckets_.emplace_back(Bucket{rows, room});
  }

  /// Adds to each slot what the bucket would gain by a split just above it.
  void add_gains(Bucket bucket) {
    if (bucket.rows.size() < min_rows_to_split) {
      return;
    }
    const Shrinkage shrinkage = shrinkage_;
    const GradientSums* const histogram = bucket.histogram.data();
    LabelLanes* const gains = gains_.data();
    GradientSums whole;
    for (std::size_t slot = 0; slot < starts_[1]; ++slot) {
      whole += histogram[slot];
    }
    const LabelLanes mean = Shrinkage::mean_of(whole);
    const LabelLanes whole_curvature = whole.curvature().max(0);
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      LabelLanes gradient;
      LabelLanes curvature;
      for (std::size_t slot = starts_[column], end = starts_[column + 1] - 1; slot < end; ++slot) {
        gradient += histogram[slot].gradient();
        curvature += histogram[slot].curvature();
        gains[slot] +=
            (shrinkage.gain(gradient, curvature, mean, whole_curvature) - shrinkage.min_gain)
                .max(0);
      }
    }
  }

  [[nodiscard]] std::pair<float, std::size_t> best_slot() const {
    std::pair<float, std::size_t> best{0, 0};
    for (std::size_t slot = 0; slot < gains_.size(); ++slot) {
      if (const float gain = gains_[slot].sum(); gain > best.first) {
        best = {gain, slot};
      }
    }
    return best;
  }

  static Question question_of(const RankedColumn& column, std::size_t rank) {
    Question question{column.column};
    for (std::size_t bin = 0; bin < column.rank_of_bin.size(); ++bin) {
      question.bins[bin / 32] |= (column.rank_of_bin[bin] > rank ? 1U : 0U) << bin % 32;
    }
    return question;
  }

  /// Splits every bucket just above `slot`, and finds the gains of the next question.
  void split(std::size_t column, std::size_t slot) {
    std::fill(gains_.begin(), gains_.end(), LabelLanes());
    // NOLINTNEXTLINE(modernize-loop-convert): the loop adds buckets
    for (std::size_t i = 0, before = buckets_.size(); i < before; ++i) {
      const std::span<Id> rows = buckets_[i].rows;
      if (rows.size() < min_rows_to_split) {
        continue;
      }
      const std::size_t low = partition(rows, column, slot);
      if (low > 0 && low < rows.size()) {
        const bool is_low_smaller = 2 * low < rows.size();
        const Bucket smaller = add_bucket(is_low_smaller ? rows.first(low) : rows.subspan(low));
        buckets_[i].rows = is_low_smaller ? rows.subspan(low) : rows.first(low);
        for (GradientSums* larger = buckets_[i].histogram.data();
             const GradientSums& part : smaller.histogram) {
          *larger++ -= part;
        }
        add_gains(smaller);
      }
      add_gains(buckets_[i]);
    }
  }

  /// Puts the rows up to `slot` first, and returns their number. Both halves keep their order.
  std::size_t partition(std::span<Id> rows, std::size_t column, std::size_t slot) {
    spare_.resize(order_.size());
    Id* const spare = spare_.data();
    const Slot* const slots = slots_.data() + column;
    const std::size_t width = columns_.size();
    std::size_t low = 0;
    std::size_t high = 0;
    for (const Id row : rows) {
      const auto is_high = static_cast<std::size_t>(slots[row * width] > slot);
      rows[low] = row;
      spare[high] = row;
      low += 1 - is_high;
      high += is_high;
    }
    std::copy_n(spare, high, rows.data() + low);
    return low;
  }

  std::span<const GradientSums> sums_;
  std::span<const RankedColumn> columns_;
  Shrinkage shrinkage_;
  std::vector<std::size_t> starts_;  // The first slot of each column, and then their number.
  std::vector<Slot> slots_;          // By row of the sample, then by column.
  std::vector<Id> order_;            // Its rows, bucket by bucket.
  std::vector<Id> spare_;
  std::vector<Bucket> buckets_;
  std::vector<std::vector<GradientSums>> histograms_;  // By bucket.
  std::vector<LabelLanes> gains_;                      // By slot.
};

}  // namespace hashcrbm::detail
