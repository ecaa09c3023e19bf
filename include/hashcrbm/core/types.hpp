#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

// Missing values are NaN, and input is checked for NaN and infinity. These flags would silently
// remove every such test.
#if (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || defined(_M_FP_FAST)
#error \
    "hashcrbm needs NaN and infinity: add -fno-finite-math-only after -ffast-math or -Ofast, or drop /fp:fast"
#endif

/// Marks code that runs seldom. Compilers then keep it small, and are quicker to compile it. They
/// do the same to a caller, so whatever is inlined into a user's function must not call it.
#ifdef __GNUC__
#define HASHCRBM_COLD [[gnu::cold, gnu::noinline]]
#else
#define HASHCRBM_COLD
#endif

namespace hashcrbm {

using Index = Eigen::Index;

/// The number of a feature, label, label set or bucket.
using Id = std::uint32_t;
using Ids = std::span<const Id>;

/// As a code width: chosen at run time.
inline constexpr int Dynamic = Eigen::Dynamic;

/// The scalar types that a model computes in.
template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

namespace detail {
template <class Derived>
void accept_dense(const Eigen::DenseBase<Derived>&);
template <class Derived>
void accept_sparse(const Eigen::SparseMatrixBase<Derived>&);
}  // namespace detail

template <class M>
concept DenseMatrix = requires(const M& matrix) { detail::accept_dense(matrix); };

template <class M>
concept SparseMatrix = requires(const M& matrix) { detail::accept_sparse(matrix); };

/// Any Eigen matrix, array, map or expression of real numbers, integers or bools.
template <class M>
concept InputMatrix =
    (DenseMatrix<M> || SparseMatrix<M>) && std::is_arithmetic_v<typename M::Scalar>;

/// Rows are examples throughout the library, so its matrices are row-major.
template <class T>
  requires std::is_arithmetic_v<T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <Real Scalar>
using RowVector = Eigen::Matrix<Scalar, 1, Eigen::Dynamic>;

template <Real Scalar>
using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

/// Scratch space for vectorised arithmetic. Eigen treats the numbers before the first aligned
/// address one by one, and they round differently, so in a plain vector a sum or an exponential
/// would depend on where the memory happens to lie.
template <Real Scalar>
using Buffer = std::vector<Scalar, Eigen::aligned_allocator<Scalar>>;

namespace detail {

/// `double`, spelled so that it depends on a template's parameter. Eigen expressions of it are then
/// compiled only where that template is used, and not in every file that includes its header.
template <class Parameter>
using Double = std::conditional_t<std::is_void_v<Parameter>, void, double>;

/// How many numbers a vector register holds.
template <Real Scalar>
inline constexpr int simd_width = std::clamp(EIGEN_MAX_ALIGN_BYTES, 16, 64) / int{sizeof(Scalar)};

constexpr std::size_t to_size(Index index) { return static_cast<std::size_t>(index); }

/// Contiguous numbers as an Eigen array, for vectorised arithmetic. See `Buffer`.
template <class Range>
auto as_array(Range&& range) {
  using Element = std::remove_pointer_t<decltype(range.data())>;
  using Array = Eigen::Array<std::remove_const_t<Element>, 1, Eigen::Dynamic>;
  using Target = std::conditional_t<std::is_const_v<Element>, const Array, Array>;
  return Eigen::Map<Target>(range.data(), static_cast<Index>(range.size()));
}

template <Real Scalar>
bool all_finite(std::span<const Scalar> values) {
  return std::all_of(values.begin(), values.end(), [](Scalar x) { return std::isfinite(x); });
}

template <class Plain>
auto entries_of(Plain& matrix) {
  return std::span(matrix.data(), to_size(matrix.size()));
}

template <class RowMajor>
auto row_span(RowMajor& matrix, Index row) {
  static_assert(RowMajor::IsRowMajor);
  using Element = std::remove_pointer_t<decltype(matrix.data())>;
  return std::span<Element>(matrix.data() + row * matrix.cols(), to_size(matrix.cols()));
}

}  // namespace detail
}  // namespace hashcrbm
