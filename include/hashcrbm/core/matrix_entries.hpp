#pragma once

#include <hashcrbm/core/types.hpp>
#include <utility>

// Reads any Eigen matrix row by row.
namespace hashcrbm::detail {

/// Calls `entry(column, value)` for each stored entry of a row, from left to right. The matrix must
/// be one that `with_readable_rows` gave.
template <InputMatrix M, class Entry>
void for_each_in_row(const M& matrix, Index row, Entry entry) {
  if constexpr (SparseMatrix<M>) {
    for (Eigen::InnerIterator<M> it(matrix, row); it; ++it) {
      entry(it.col(), static_cast<double>(it.value()));
    }
  } else {
    const auto* const first = matrix.data() + row * matrix.rowStride();
    for (Index column = 0; column < matrix.cols(); ++column) {
      entry(column, static_cast<double>(first[column * matrix.colStride()]));
    }
  }
}

/// A map of foreign arrays may have its indices in any order, against Eigen's rule.
template <SparseMatrix M>
bool has_sorted_rows(const M& matrix) {
  bool sorted = true;
  for (Index row = 0; sorted && row < matrix.rows(); ++row) {
    Index previous = -1;
    for_each_in_row(matrix, row, [&](Index column, double /*value*/) {
      sorted = sorted && std::exchange(previous, column) < column;
    });
  }
  return sorted;
}

/// Calls `use` with `matrix` itself if its rows can be read where they lie. An expression is
/// evaluated first, and a sparse matrix that is not stored as sorted rows is copied to one that is.
/// Either keeps its scalar type, and is passed as an rvalue.
template <InputMatrix M, class Use>
void with_readable_rows(const M& matrix, Use use) {
  using Stored = typename M::Scalar;
  if constexpr (SparseMatrix<M>) {
    if constexpr (M::IsRowMajor && (M::Flags & Eigen::CompressedAccessBit) != 0) {
      if (has_sorted_rows(matrix)) {
        use(matrix);
        return;
      }
    }
    // Changing the storage order sorts the indices.
    using ByRow = Eigen::SparseMatrix<Stored, Eigen::RowMajor, typename M::StorageIndex>;
    using ByColumn = Eigen::SparseMatrix<Stored, Eigen::ColMajor, typename M::StorageIndex>;
    const ByColumn& by_column = matrix;
    use(ByRow(by_column));
  } else if constexpr ((M::Flags & Eigen::DirectAccessBit) != 0 && requires { matrix.data(); }) {
    use(matrix);
  } else {
    use(typename M::PlainObject(matrix));
  }
}

/// Calls `entry(row, column, value)` for each stored entry, in order, and `end_row()` after each
/// row.
template <InputMatrix M, class Entry, class EndRow>
void for_each_entry(const M& matrix, Entry entry, EndRow end_row) {
  with_readable_rows(matrix, [&](const auto& readable) {
    for (Index row = 0; row < readable.rows(); ++row) {
      for_each_in_row(readable, row,
                      [&](Index column, double value) { entry(row, column, value); });
      end_row();
    }
  });
}

}  // namespace hashcrbm::detail
