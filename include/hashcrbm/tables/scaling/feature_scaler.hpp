#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/id_map.hpp>
#include <hashcrbm/tables/scaling/column_scale.hpp>
#include <hashcrbm/tables/scaling/sparse_columns.hpp>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// Brings features of any magnitude and offset to the scale that training expects, and leaves out
/// the constant ones. Every column keeps its order, and nothing is clipped. What it does depends on
/// the values, never on how they are stored.
///
/// - If a quarter of the entries or more are non-zero, every column is centred. It is standardised,
///   or mostly replaced by its normal scores where that would crush it.
/// - Otherwise the data stays sparse, and only the columns that are not `sparse_columns` are
///   centred. If the others are all whole numbers, they are counts and get tf-idf weights. If not,
///   they are weights already and keep their proportions. Their part of a row is then brought near
///   a fixed length, so that long and short documents look alike, and one more output holds the
///   factor.
///
/// It reads doubles, so an offset is removed before anything is rounded to float.
class FeatureScaler {
 public:
  using Scratch = FeatureView::Scratch;

  FeatureScaler() = default;

  explicit FeatureScaler(const FeatureView& X) {
    columns_.inputs = static_cast<Id>(X.cols());
    require(X.rows() > 0, "FeatureScaler: X has no rows");
    const std::vector<std::size_t> non_zeros = non_zeros_by_column(X);
    dense_ = is_dense(X, non_zeros);
    const SparseColumns sparse = dense_ ? SparseColumns{} : sparse_columns(X, non_zeros);
    std::vector<bool> is_centred(non_zeros.size());
    std::transform(non_zeros.begin(), non_zeros.end(), is_centred.begin(),
                   [](std::size_t count) { return count > 0; });
    for (const auto& column : sparse.columns) {
      is_centred[column.column] = false;
    }
    if (std::find(is_centred.begin(), is_centred.end(), true) != is_centred.end()) {
      for_each_column(X, non_zeros, [&](Id column, std::span<const double> values) {
        if (is_centred[column]) {
          keep_centred(column, values, X.rows());
        }
      });
    }
    centred_ = static_cast<Id>(scales_.size());
    columns_.kind = sparse.are_counts ? Kind::counts : Kind::weights;
    keep_sparse(sparse, X.rows());
    columns_.outputs = IdMap::positions_of(columns_.sources);
    X.for_each_non_zero([&](Id, Id column, double value) {
      if (const Id target = columns_.outputs.find(column);
          target != dropped && target >= centred_) {
        mean_square_ += std::pow(sparse_value(target, value), 2) / static_cast<double>(X.rows());
      }
    });
  }

  /// A scaler that changes nothing.
  static FeatureScaler identity(const FeatureView& X) {
    FeatureScaler scaler;
    scaler.identity_ = true;
    scaler.columns_.inputs = static_cast<Id>(X.cols());
    scaler.dense_ = is_dense(X, non_zeros_by_column(X));
    return scaler;
  }

  [[nodiscard]] Index inputs() const { return static_cast<Index>(columns_.inputs); }
  [[nodiscard]] Index outputs() const {
    return identity_ ? inputs()
                     : static_cast<Index>(scales_.size() + (has_length_output() ? 1 : 0));
  }

  /// No rows yet, in the shape that `append` fills.
  template <Real Scalar>
  [[nodiscard]] Features<Scalar> empty_output() const {
    return Features<Scalar>(outputs(), dense_ ? Storage::dense : Storage::sparse);
  }

  /// Scales `row` and adds it to `scaled`.
  template <Real Scalar>
  void append(FeatureRow<double> row, Features<Scalar>& scaled, Scratch& scratch) const {
    if (identity_) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        require(std::abs(row.values[i]) <= double{std::numeric_limits<Scalar>::max()}, "column ",
                row.columns[i], " holds ", row.values[i],
                ", which overflows a float: turn on scale_features");
        scaled.add(row.columns[i], row.values[i]);
      }
    } else {
      add_centred(row, scaled);
      add_sparse(row, scaled, scratch);
    }
    scaled.end_row();
  }

  template <Real Scalar>
  [[nodiscard]] Features<Scalar> transform(const FeatureView& X) const {
    require(X.cols() == inputs(), "FeatureScaler::transform: X has ", X.cols(),
            " columns, but the scaler was fitted on ", inputs());
    Features<Scalar> scaled = empty_output<Scalar>();
    std::size_t entries = to_size(X.rows()) * (dense_ ? to_size(outputs()) : centred_ + 1);
    if (!dense_) {
      X.for_each_non_zero([&](Id, Id, double) { ++entries; });
    }
    scaled.reserve(entries);
    Scratch input;
    Scratch scratch;
    for (Index row = 0; row < X.rows(); ++row) {
      append(X.row(row, input), scaled, scratch);
    }
    return scaled;
  }

  /// Names its parts for `ArchiveWriter::sections` or its reader.
  static void list_sections(auto& self, auto section) {
    section("scaler", self);
    section("scaler_columns", self.columns_);
  }

  template <Archive A>
  static void fields(auto& self, A& archive) {
    std::vector<Id> outputs;  // Of each input. Only format version 1 lists them here.
    archive(self.identity_, self.dense_, outputs, self.scales_, self.centred_, self.mean_square_);
    if constexpr (A::loading) {
      if (!outputs.empty()) {
        self.columns_ = Columns::of_version_1(outputs, self.scales_.size());
      }
    }
  }

  /// Each group of columns must map onto its outputs in order.
  [[nodiscard]] bool is_consistent() const {
    const Ids sources = columns_.sources;
    return sources.size() == scales_.size() && centred_ <= sources.size() &&
           ascends(sources.first(centred_)) && ascends(sources.subspan(centred_)) &&
           columns_.inputs <= INT32_MAX &&
           std::all_of(sources.begin(), sources.end(),
                       [&](Id column) { return column < columns_.inputs; }) &&
           mean_square_ >= 0 && std::isfinite(mean_square_) && columns_.kind <= Kind::weights &&
           (columns_.kind == Kind::clipped || columns_.knots.size() == centred_);
  }

 private:
  /// What the sparse columns hold. A model of format version 1 has `clipped`: every value is linear
  /// up to ±10, and stops there.
  enum class Kind : std::uint8_t { clipped, counts, weights };

  struct Columns {
    Id inputs = 0;
    std::vector<Id> sources;  // The input column of each output column.
    IdMap outputs;            // The other way.
    Kind kind = Kind::clipped;
    Lists<Knot> knots;  // Of each centred column.

    HASHCRBM_COLD static Columns of_version_1(Ids output_of_input, std::size_t kept) {
      Columns columns;
      columns.sources.assign(kept, dropped);
      for (const Id output : output_of_input) {
        if (output < kept) {
          columns.sources[output] = columns.inputs;
        }
        ++columns.inputs;
      }
      columns.outputs = IdMap::positions_of(columns.sources);
      return columns;
    }

    template <Archive A>
    static void fields(auto& self, A& archive) {
      archive(self.inputs, self.sources, self.kind, self.knots);
      if constexpr (A::loading) {
        self.outputs = IdMap::positions_of(self.sources);
      }
    }
  };

  static constexpr Id dropped = IdMap::none;
  static constexpr double row_length = 6;

  static bool is_dense(const FeatureView& X, const std::vector<std::size_t>& non_zeros) {
    return 4 * std::accumulate(non_zeros.begin(), non_zeros.end(), 0.0) >=
           static_cast<double>(X.rows()) * static_cast<double>(X.cols());
  }

  void keep(Id column, ColumnScale scale) {
    columns_.sources.push_back(column);
    scales_.push_back(scale);
  }

  void keep_centred(Id column, std::span<const double> non_zeros, Index rows) {
    std::vector<double> sorted(non_zeros.begin(), non_zeros.end());
    sorted.resize(to_size(rows));
    std::sort(sorted.begin(), sorted.end());
    if (const std::optional<ColumnScale> scale = standard_scale(sorted)) {
      keep(column, *scale);
      columns_.knots.push_back(knots_if_crushed(sorted, scale->spread));
    }
  }

  void keep_sparse(const SparseColumns& sparse, Index rows) {
    for (const auto& [column, count, median, whole, positive] : sparse.columns) {
      const double idf =
          1 + std::log(static_cast<double>(rows + 1) / static_cast<double>(count + 1));
      // Weights share one unit, but for a column that is so far off that it must have its own.
      const double unit = std::clamp(sparse.usual_size, median / 4, median * 32);
      keep(column, {.spread = sparse.are_counts ? 1 / idf : unit});
    }
  }

  [[nodiscard]] bool has_length_output() const {
    return columns_.kind != Kind::clipped && scales_.size() > centred_;
  }

  [[nodiscard]] double centred_value(Id target, double x) const {
    const double standard = scales_[target](x);
    if (columns_.kind == Kind::clipped) {
      return std::clamp(standard, -10.0, 10.0);
    }
    // Beside the normal scores, a share of the value itself keeps wide gaps wide.
    const double softened = with_soft_tails(standard, 4);
    const std::span<const Knot> knots = columns_.knots[target];
    return knots.empty() ? softened : 0.8 * normal_score(x, knots) + 0.3 * softened;
  }

  [[nodiscard]] double sparse_value(Id target, double x) const {
    if (columns_.kind == Kind::clipped) {
      return std::clamp(scales_[target](x), -10.0, 10.0);
    }
    return columns_.kind == Kind::counts ? scales_[target](with_soft_tails(x, 1))
                                         : with_soft_tails(scales_[target](x), 8);
  }

  /// The centred columns come first in the output, and have a value in every row.
  template <Real Scalar>
  void add_centred(FeatureRow<double> row, Features<Scalar>& scaled) const {
    Id next = 0;
    const auto add_zeros_before = [&](Id end) {
      for (; next < end; ++next) {
        scaled.add(next, centred_value(next, 0));
      }
    };
    for (std::size_t i = 0; i < row.size() && next < centred_; ++i) {
      if (const Id target = columns_.outputs.find(row.columns[i]); target < centred_) {
        add_zeros_before(target);
        scaled.add(next++, centred_value(target, row.values[i]));
      }
    }
    add_zeros_before(centred_);
  }

  template <Real Scalar>
  void add_sparse(FeatureRow<double> row, Features<Scalar>& scaled, Scratch& scratch) const {
    // A constant counts as one more entry of the row. Scaled with the rest it tells by how much, so
    // a threshold on a count is still linear in the outputs.
    const double constant_square = mean_square_ / 10;
    double square = constant_square;
    auto& [targets, values] = scratch;
    targets.clear();
    values.clear();
    for (const Id column : row.columns.first(scales_.size() > centred_ ? row.size() : 0)) {
      columns_.outputs.prefetch(column);
    }
    for (std::size_t i = 0; i < row.size() && scales_.size() > centred_; ++i) {
      const Id target = columns_.outputs.find(row.columns[i]);
      if (target != dropped && target >= centred_ && row.values[i] != 0) {
        targets.push_back(target);
        values.push_back(row.values[i]);
        prefetch(&scales_[target]);
      }
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = sparse_value(targets[i], values[i]);
      square += values[i] * values[i];
    }
    const double factor = square > 0 ? row_length / std::sqrt(square) : 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      scaled.add(targets[i], values[i] * factor);
    }
    if (has_length_output()) {
      scaled.add(static_cast<Id>(scales_.size()), std::sqrt(constant_square) * factor);
    }
  }

  Columns columns_;
  bool identity_ = false;
  bool dense_ = false;
  std::vector<ColumnScale> scales_;  // By output column.
  Id centred_ = 0;                   // How many output columns are centred.
  double mean_square_ = 0;           // Of the length of a row's other columns.
};

}  // namespace hashcrbm::detail
