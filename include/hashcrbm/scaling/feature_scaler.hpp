#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/scaling/column_scale.hpp>
#include <hashcrbm/scaling/columns.hpp>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// Brings features of any magnitude and offset to the scale that training expects, and leaves out
/// the constant ones. What it does depends on the values, never on how they are stored.
///
/// - If a quarter of the entries or more are non-zero, every column is standardised.
/// - Otherwise the data stays sparse. Only columns that are mostly non-zero are standardised. The
///   others are divided by their largest magnitude, and their part of a row is brought near a
///   fixed length, so that long and short documents look alike.
///
/// It reads doubles, so an offset is removed before anything is rounded to float.
class FeatureScaler {
 public:
  FeatureScaler() = default;

  explicit FeatureScaler(const FeatureView& X) : target_(to_size(X.cols()), dropped) {
    require(X.rows() > 0, "FeatureScaler: X has no rows");
    const std::vector<std::size_t> non_zeros = non_zeros_by_column(X);
    dense_ = is_dense(X, non_zeros);
    const auto is_centred = [&](Id column) {
      return dense_ || 2 * non_zeros[column] > to_size(X.rows());
    };
    std::vector<std::optional<ColumnScale>> scales(target_.size());
    for_each_column(X, non_zeros, [&](Id column, std::span<const double> values) {
      scales[column] =
          is_centred(column) ? standard_scale(values, X.rows()) : magnitude_scale(values);
    });
    for (const bool centred : {true, false}) {
      for (Id column = 0; column < target_.size(); ++column) {
        if (is_centred(column) == centred) {
          keep(column, scales[column]);
        }
      }
      centred_ = centred ? static_cast<Id>(scales_.size()) : centred_;
    }
    X.for_each_non_zero([&](Id, Id column, double value) {
      if (const Id target = target_[column]; target != dropped && target >= centred_) {
        mean_square_ += std::pow(scales_[target](value), 2) / static_cast<double>(X.rows());
      }
    });
  }

  /// A scaler that changes nothing.
  static FeatureScaler identity(const FeatureView& X) {
    FeatureScaler scaler;
    scaler.identity_ = true;
    scaler.target_ = first_ids(to_size(X.cols()));
    scaler.dense_ = is_dense(X, non_zeros_by_column(X));
    return scaler;
  }

  [[nodiscard]] Index inputs() const { return static_cast<Index>(target_.size()); }
  [[nodiscard]] Index outputs() const {
    return identity_ ? inputs() : static_cast<Index>(scales_.size());
  }

  /// No rows yet, in the shape that `append` fills.
  template <Real Scalar>
  [[nodiscard]] Features<Scalar> empty_output() const {
    return Features<Scalar>(outputs(), dense_ ? Storage::dense : Storage::sparse);
  }

  /// Scales `row` and adds it to `scaled`.
  template <Real Scalar>
  void append(FeatureRow<double> row, Features<Scalar>& scaled) const {
    if (identity_) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        require(std::abs(row.values[i]) <= double{std::numeric_limits<Scalar>::max()}, "column ",
                row.columns[i], " holds ", row.values[i],
                ", which overflows a float: turn on scale_features");
        scaled.add(row.columns[i], row.values[i]);
      }
    } else {
      add_centred(row, scaled);
      add_sparse(row, scaled);
    }
    scaled.end_row();
  }

  template <Real Scalar>
  [[nodiscard]] Features<Scalar> transform(const FeatureView& X) const {
    require(X.cols() == inputs(), "FeatureScaler::transform: X has ", X.cols(),
            " columns, but the scaler was fitted on ", inputs());
    Features<Scalar> scaled = empty_output<Scalar>();
    std::size_t entries = to_size(X.rows()) * (dense_ ? to_size(outputs()) : centred_);
    if (!dense_) {
      X.for_each_non_zero([&](Id, Id, double) { ++entries; });
    }
    scaled.reserve(entries);
    FeatureView::Scratch scratch;
    for (Index row = 0; row < X.rows(); ++row) {
      append(X.row(row, scratch), scaled);
    }
    return scaled;
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.identity_, self.dense_, self.target_, self.scales_, self.centred_,
            self.mean_square_);
    archive.require(self.is_consistent(), "the feature scaler is inconsistent");
  }

 private:
  static constexpr Id dropped = std::numeric_limits<Id>::max();
  static constexpr double row_length = 6;

  static bool is_dense(const FeatureView& X, const std::vector<std::size_t>& non_zeros) {
    return 4 * std::accumulate(non_zeros.begin(), non_zeros.end(), 0.0) >=
           static_cast<double>(X.rows()) * static_cast<double>(X.cols());
  }

  void keep(Id column, const std::optional<ColumnScale>& scale) {
    if (scale) {
      target_[column] = static_cast<Id>(scales_.size());
      scales_.push_back(*scale);
    }
  }

  /// The standardised columns come first in the output, and have a value in every row.
  template <Real Scalar>
  void add_centred(FeatureRow<double> row, Features<Scalar>& scaled) const {
    Id next = 0;
    const auto add_zeros_before = [&](Id end) {
      for (; next < end; ++next) {
        scaled.add(next, scales_[next](0));
      }
    };
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (const Id target = target_[row.columns[i]]; target < centred_) {
        add_zeros_before(target);
        scaled.add(next++, scales_[target](row.values[i]));
      }
    }
    add_zeros_before(centred_);
  }

  template <Real Scalar>
  void add_sparse(FeatureRow<double> row, Features<Scalar>& scaled) const {
    const auto for_each_value = [&](auto visit) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        const Id target = target_[row.columns[i]];
        if (target != dropped && target >= centred_ && row.values[i] != 0) {
          visit(target, scales_[target](row.values[i]));
        }
      }
    };
    // Adding a tenth of the mean lets the result still vary with the row's length, which may be
    // all that tells two rows apart.
    double square = mean_square_ / 10;
    for_each_value([&](Id, double value) { square += value * value; });
    const double factor = square > 0 ? row_length / std::sqrt(square) : 0;
    for_each_value([&](Id target, double value) { scaled.add(target, value * factor); });
  }

  /// Each group of columns must map onto its outputs in order.
  [[nodiscard]] bool is_consistent() const {
    Id next_centred = 0;
    Id next_sparse = centred_;
    for (const Id target : target_) {
      if (target != dropped && target != (target < centred_ ? next_centred : next_sparse)++) {
        return false;
      }
    }
    return next_centred == centred_ && next_sparse == outputs() && mean_square_ >= 0 &&
           std::isfinite(mean_square_);
  }

  bool identity_ = false;
  bool dense_ = false;
  std::vector<Id> target_;           // The output column of each input column.
  std::vector<ColumnScale> scales_;  // By output column.
  Id centred_ = 0;                   // How many output columns are standardised.
  double mean_square_ = 0;           // Of the length of a row's other columns.
};

}  // namespace hashcrbm::detail
