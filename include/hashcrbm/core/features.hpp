#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/core/id_lists.hpp>
#include <hashcrbm/core/lanes.hpp>
#include <hashcrbm/core/lists.hpp>
#include <hashcrbm/core/matrix_entries.hpp>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm {
namespace detail {

template <Real Scalar>
void require_feature(Index row, Id column, double value) {
  require(std::abs(value) <= static_cast<double>(std::numeric_limits<Scalar>::max()),
          "features must be finite, but row ", row, ", column ", column, " is ", value,
          std::isfinite(value) ? ", which overflows a float" : "");
}

}  // namespace detail

/// A view of one input, dense or sparse: `values[i]` is in column `columns[i]`, columns ascend,
/// and every other column is 0.
template <Real Scalar>
struct FeatureRow {
  Ids columns;
  std::span<const Scalar> values;

  [[nodiscard]] std::size_t size() const { return values.size(); }

  /// Calls `visit(column, value)` from left to right.
  template <std::invocable<Id, Scalar> Visit>
  void for_each_non_zero(Visit visit) const {
    for (std::size_t i = 0; i < size(); ++i) {
      if (values[i] != 0) {
        visit(columns[i], values[i]);
      }
    }
  }

  /// Starts to load the first entries, for a row that will be read soon.
  void prefetch() const {
    for (std::size_t i = 0; i < std::min<std::size_t>(size(), 64); i += 16) {
      detail::prefetch(&columns[i]);
      detail::prefetch(&values[i]);
    }
  }

  /// Throws `InvalidInput` unless every column is below `features`.
  void require_within(Index features) const {
    detail::require(columns.empty() || std::cmp_less(columns.back(), features),
                    "the row is wider than the ", features, " features that were fitted");
  }

  /// Adds this row times `weights`, which has a row for each feature, to `sum`.
  void add_product(const Matrix<Scalar>& weights, std::span<Scalar> sum) const {
    add_terms(weights, sum, std::multiplies<detail::Lanes<Scalar>>{});
  }

  /// The same with any `term(value, weight)` in place of their product. It takes vector lanes.
  template <std::invocable<detail::Lanes<Scalar>, detail::Lanes<Scalar>> Term>
  void add_terms(const Matrix<Scalar>& weights, std::span<Scalar> sum, Term term) const {
    using Lanes = detail::Lanes<Scalar>;
    // Wide blocks keep the sum in registers. Narrower ones finish what they leave.
    std::size_t done = add_blocks(weights.data(), sum, 0, term, std::make_index_sequence<8>{});
    done = add_blocks(weights.data(), sum, done, term, std::make_index_sequence<4>{});
    done = add_blocks(weights.data(), sum, done, term, std::make_index_sequence<2>{});
    done = add_blocks(weights.data(), sum, done, term, std::make_index_sequence<1>{});
    if (done < sum.size()) {
      // The last register runs on into the next row of weights, and those lanes are not stored.
      Lanes last = Lanes::load(&sum[done], sum.size() - done);
      for (std::size_t i = 0; i < size(); ++i) {
        const std::size_t at = columns[i] * sum.size() + done;
        last +=
            term(values[i], Lanes::load(weights.data() + at, detail::to_size(weights.size()) - at));
      }
      last.store(&sum[done], sum.size() - done);
    }
  }

 private:
  template <std::size_t... K>
  std::size_t add_blocks(const Scalar* weights, std::span<Scalar> sum, std::size_t start, auto term,
                         std::index_sequence<K...> /*registers*/) const {
    using Lanes = detail::Lanes<Scalar>;
    constexpr std::size_t width = sizeof...(K) * Lanes::size;
    const std::size_t stride = sum.size();
    for (; start + width <= stride; start += width) {
      std::array block{Lanes::load(&sum[start + K * Lanes::size])...};
      for (std::size_t i = 0; i < size(); ++i) {
        const Scalar* const row = weights + columns[i] * stride + start;
        ((block[K] += term(values[i], Lanes::load(row + K * Lanes::size))), ...);
      }
      (block[K].store(&sum[start + K * Lanes::size]), ...);
    }
    return start;
  }
};

enum class Storage : std::uint8_t { dense, sparse };

/// Inputs, one to a row, all finite. Any Eigen matrix converts to it, and sparse stays sparse.
/// Every stage after scaling reads this one type, so none is compiled again for each kind of Eigen
/// expression.
template <Real Scalar>
class Features {
 public:
  /// No rows yet.
  explicit Features(Index cols = 0, Storage storage = Storage::sparse)
      : cols_(cols), storage_(storage) {
    detail::require_count("features", cols);
    if (is_dense()) {
      columns_ = detail::first_ids(detail::to_size(cols));
    }
  }

  template <InputMatrix M>
  Features(const M& X)  // NOLINT(*-explicit-*): a matrix is features
      : Features(X.cols(), SparseMatrix<M> ? Storage::sparse : Storage::dense) {
    append(X);
  }

  /// Adds the rows of a matrix that has the same columns.
  template <InputMatrix M>
  void append(const M& X) {
    detail::require(X.cols() == cols_, "X has ", X.cols(), " columns, but should have ", cols_);
    detail::require_count("rows", rows() + X.rows());
    if (DenseMatrix<M> && rows() == 0) {
      values_.reserve(detail::to_size(X.size()));
    }
    detail::for_each_entry(
        X, [&](Index, Index column, double value) { add(static_cast<Id>(column), value); },
        [&] { end_row(); });
  }

  /// Sets an entry of the row being built. Columns must ascend; those left out are 0.
  void add(Id column, double value) {
    detail::require_feature<Scalar>(rows(), column, value);
    detail::require(column >= next_column_ && std::cmp_less(column, cols_),
                    "a row's columns must be ascending and below ", cols_,
                    ", with no repeats, but row ", rows(), " goes on with column ", column);
    next_column_ = column + 1;
    if (is_dense()) {
      values_.pad(column);
      values_.add(static_cast<Scalar>(value));
    } else if (value != 0) {
      columns_.push_back(column);
      values_.add(static_cast<Scalar>(value));
    }
  }

  /// Completes the row being built.
  void end_row() {
    if (is_dense()) {
      values_.pad(detail::to_size(cols_));
    }
    values_.end_list();
    next_column_ = 0;
  }

  /// Adds a row of a `Features` that has the same columns and storage.
  void push_back(FeatureRow<Scalar> row) {
    values_.push_back(row.values);
    if (!is_dense()) {
      columns_.insert(columns_.end(), row.columns.begin(), row.columns.end());
    }
  }

  /// Removes every row, and keeps the memory.
  void clear() {
    values_.clear();
    columns_.resize(is_dense() ? columns_.size() : 0);
    next_column_ = 0;
  }

  /// Makes room for this many stored entries.
  void reserve(std::size_t entries) {
    values_.reserve(entries);
    columns_.reserve(is_dense() ? 0 : entries);
  }

  [[nodiscard]] Index rows() const { return static_cast<Index>(values_.size()); }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Storage storage() const { return storage_; }
  [[nodiscard]] bool is_dense() const { return storage_ == Storage::dense; }

  [[nodiscard]] FeatureRow<Scalar> row(Index row) const {
    const std::size_t list = detail::to_size(row);
    return {is_dense() ? Ids(columns_) : values_.alongside(list, columns_), values_[list]};
  }

  /// The stored values, one row after another.
  [[nodiscard]] std::span<const Scalar> values() const { return values_.joined(); }
  [[nodiscard]] std::span<Scalar> values() { return values_.joined(); }

  /// The given rows, in the given order.
  [[nodiscard]] Features select(Ids rows) const {
    Features selected(cols_, storage_);
    for (const Id index : rows) {
      selected.push_back(row(index));
    }
    return selected;
  }

  /// The non-zero entries, with rows and columns exchanged.
  [[nodiscard]] Features transposed() const { return transposed(cols_, std::identity{}); }

  /// The same with `count` rows, where a column becomes row `position(column)`.
  template <std::invocable<Id> Position>
  [[nodiscard]] Features transposed(Index count, Position position) const {
    Features result(rows());
    result.values_ = detail::Lists<Scalar>::grouped(detail::to_size(count), [&](auto put) {
      for_each_non_zero([&](Id, Id column, Scalar value) { put(position(column), value); });
    });
    result.columns_.resize(result.values().size());
    std::vector<Id> filled(detail::to_size(count));
    for_each_non_zero([&](Id row, Id column, Scalar) {
      const std::size_t list = position(column);
      result.columns_[result.values_.start(list) + filled[list]++] = row;
    });
    return result;
  }

  [[nodiscard]] Matrix<Scalar> to_dense() const {
    Matrix<Scalar> X = Matrix<Scalar>::Zero(rows(), cols());
    for_each_non_zero([&](Id row, Id column, Scalar value) { X(row, column) = value; });
    return X;
  }

  /// Calls `visit(row, column, value)` in row order.
  template <std::invocable<Id, Id, Scalar> Visit>
  void for_each_non_zero(Visit visit) const {
    for (Index index = 0; index < rows(); ++index) {
      row(index).for_each_non_zero(
          [&](Id column, Scalar value) { visit(static_cast<Id>(index), column, value); });
    }
  }

 private:
  Index cols_;
  Storage storage_;
  Id next_column_ = 0;
  detail::Lists<Scalar> values_;
  std::vector<Id> columns_;  // Of each value. Dense rows all share one 0, 1, 2, ...
};

namespace detail {

/// Dense features as an Eigen matrix, for its blocked products.
template <Real Scalar>
auto as_matrix(const Features<Scalar>& dense) {
  return Eigen::Map<const Matrix<Scalar>>(dense.values().data(), dense.rows(), dense.cols());
}

/// Adds rows `begin` to `end` of X · weights to the same rows of `sum`.
template <Real Scalar>
void add_product(const Features<Scalar>& X, const Matrix<Scalar>& weights, Matrix<Scalar>& sum,
                 Index begin, Index end) {
  if (X.is_dense()) {
    sum.middleRows(begin, end - begin).noalias() +=
        as_matrix(X).middleRows(begin, end - begin) * weights;
    return;
  }
  for (Index row = begin; row < end; ++row) {
    X.row(row).add_product(weights, row_span(sum, row));
  }
}

}  // namespace detail
}  // namespace hashcrbm
