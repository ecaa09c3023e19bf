#pragma once

#include <functional>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/matrix_entries.hpp>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace hashcrbm {

/// How the models take their inputs: a view of any Eigen matrix or of `Features`, which is read a
/// row at a time where it lies, in its own precision. Only an expression, or a sparse matrix that
/// is not row-major, is first stored as rows.
///
/// Like `std::string_view` it is meant as a parameter, and must not outlive what it views.
class FeatureView {
 public:
  /// Where a row is converted. Each thread needs its own for each view.
  struct Scratch {
    std::vector<Id> columns;
    std::vector<double> values;
  };

  /// Throws `InvalidInput` if an entry is not finite.
  template <InputMatrix M>
  FeatureView(const M& X)  // NOLINT(*-explicit-*): a matrix is features
      : FeatureView(X.rows(), X.cols(), SparseMatrix<M> ? Storage::sparse : Storage::dense) {
    detail::with_readable_rows(X, [this]<class Readable>(Readable&& matrix) {
      using Held = std::remove_cvref_t<Readable>;
      // A block or a map is itself a view, and often a temporary one.
      constexpr bool is_view =
          (Held::Flags & Eigen::NestByRefBit) == 0 && std::is_trivially_destructible_v<Held>;
      if constexpr (std::is_lvalue_reference_v<Readable> && !is_view) {
        this->read_from(&matrix);
      } else {
        this->read_from(std::make_shared<const Held>(std::forward<Readable>(matrix)));
      }
    });
    require_finite();
  }

  template <Real Scalar>
  FeatureView(const Features<Scalar>& X)  // NOLINT(*-explicit-*)
      : FeatureView(X.rows(), X.cols(), X.storage()) {
    read_ = [&X](Index row, [[maybe_unused]] Scratch& scratch) -> FeatureRow<double> {
      const FeatureRow<Scalar> stored = X.row(row);
      if constexpr (std::same_as<Scalar, double>) {
        return stored;
      } else {
        scratch.values.assign(stored.values.begin(), stored.values.end());
        return {stored.columns, scratch.values};
      }
    };
  }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Storage storage() const { return storage_; }

  /// Valid until `scratch` is used again.
  [[nodiscard]] FeatureRow<double> row(Index row, Scratch& scratch) const {
    return read_(row, scratch);
  }

  /// A view of the given rows, in the given order. It must outlive neither them nor this view.
  [[nodiscard]] FeatureView select(Ids rows) const {
    FeatureView selected(std::ssize(rows), cols_, storage_);
    selected.read_ = [this, first = rows.data()](Index row, Scratch& scratch) {
      return read_(static_cast<Index>(first[row]), scratch);
    };
    return selected;
  }

  /// Calls `visit(row, column, value)` in row order.
  template <std::invocable<Id, Id, double> Visit>
  void for_each_non_zero(Visit visit) const {
    Scratch scratch;
    for (Index index = 0; index < rows_; ++index) {
      row(index, scratch).for_each_non_zero([&](Id column, double value) {
        visit(static_cast<Id>(index), column, value);
      });
    }
  }

  /// A copy, for a model of your own that takes `Features`.
  template <Real Scalar>
  operator Features<Scalar>() const {  // NOLINT(*-explicit-*)
    Features<Scalar> copy(cols_, storage_);
    Scratch scratch;
    for (Index index = 0; index < rows_; ++index) {
      row(index, scratch).for_each_non_zero([&](Id column, double value) {
        copy.add(column, value);
      });
      copy.end_row();
    }
    return copy;
  }

  template <Real Scalar = double>
  [[nodiscard]] Matrix<Scalar> to_dense() const {
    Matrix<Scalar> X = Matrix<Scalar>::Zero(rows_, cols_);
    for_each_non_zero(
        [&](Id row, Id column, double value) { X(row, column) = static_cast<Scalar>(value); });
    return X;
  }

 private:
  FeatureView(Index rows, Index cols, Storage storage)
      : rows_(rows), cols_(cols), storage_(storage) {
    detail::require_count("rows", rows);
    detail::require_count("features", cols);
  }

  template <class Pointer>
  void read_from(Pointer matrix) {
    read_ = [matrix = std::move(matrix)](Index row, Scratch& scratch) -> FeatureRow<double> {
      auto& [columns, values] = scratch;
      if constexpr (SparseMatrix<std::remove_cvref_t<decltype(*matrix)>>) {
        columns.clear();
        values.clear();
        detail::for_each_in_row(*matrix, row, [&scratch](Index column, double value) {
          scratch.columns.push_back(static_cast<Id>(column));
          scratch.values.push_back(value);
        });
      } else {
        if (std::ssize(columns) != matrix->cols()) {
          columns = detail::first_ids(detail::to_size(matrix->cols()));
          values.resize(columns.size());
        }
        detail::for_each_in_row(*matrix, row, [out = values.data()](Index column, double value) {
          out[column] = value;
        });
      }
      return {columns, values};
    };
  }

  void require_finite() const {
    for_each_non_zero([](Id row, Id column, double value) {
      detail::require_feature<double>(row, column, value);
    });
  }

  Index rows_;
  Index cols_;
  Storage storage_;
  std::function<FeatureRow<double>(Index, Scratch&)> read_;
};

}  // namespace hashcrbm
