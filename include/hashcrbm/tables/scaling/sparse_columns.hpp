#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/tables/scaling/column_scale.hpp>
#include <hashcrbm/tables/scaling/columns.hpp>
#include <vector>

namespace hashcrbm::detail {

/// The columns of a sparse matrix that are things of one kind, such as words or categories.
struct SparseColumns {
  struct Column {
    Id column = 0;
    std::size_t rows = 0;
    double median = 0;  ///< Of the sizes of its non-zero values.
    bool is_whole = true;
    bool is_positive = true;
  };

  std::vector<Column> columns;
  bool are_counts = true;
  double usual_size = 1;
};

/// Whether a column that enough rows have holds something like a year: its values differ, but by
/// little beside their distance from 0. Only centring would show those differences.
inline bool is_measurement(std::span<const double> values, double median, std::size_t rows) {
  if (values.size() < std::max<std::size_t>(20, rows / 50)) {
    return false;
  }
  std::vector<double> copy(values.begin(), values.end());
  const double middle_half = quantile(copy, 0.75) - quantile(copy, 0.25);
  return middle_half > 0 && middle_half < median / 10;
}

/// Finds the columns that are mostly zero, and those that differ from them only in being common, as
/// the word "the" is. The other columns are measurements.
inline SparseColumns sparse_columns(const FeatureView& X,
                                    const std::vector<std::size_t>& non_zeros) {
  const std::size_t rows = to_size(X.rows());
  SparseColumns sparse;
  std::vector<double> sizes;
  for_each_column(X, non_zeros, [&](Id id, std::span<const double> values) {
    if (values.empty()) {
      return;
    }
    SparseColumns::Column column{id, values.size(), deviation_at(0.5, values, 0, 0).value_or(1)};
    for (const double x : values) {
      column.is_whole = column.is_whole && x == std::floor(x) && std::abs(x) < 0x1p52;
      column.is_positive = column.is_positive && x > 0;
    }
    if (is_measurement(values, column.median, rows)) {
      return;
    }
    sparse.columns.push_back(column);
    if (2 * column.rows <= rows) {
      sizes.push_back(column.median);
      sparse.are_counts = sparse.are_counts && column.is_whole;
    }
  });
  sparse.usual_size = sizes.empty() ? 1 : quantile(sizes, 0.5);
  std::erase_if(sparse.columns, [&](const SparseColumns::Column& column) {
    const bool is_alike = column.rows < rows && column.is_positive &&
                          column.is_whole == sparse.are_counts &&
                          column.median <= 4 * sparse.usual_size;
    return 2 * column.rows > rows && !is_alike;
  });
  return sparse;
}

}  // namespace hashcrbm::detail
