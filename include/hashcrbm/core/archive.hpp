#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/core/types.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hashcrbm {

class ArchiveWriter;
class ArchiveReader;

/// What a type's `fields` function is given. See `Serializable`.
template <class A>
concept Archive = std::same_as<A, ArchiveWriter> || std::same_as<A, ArchiveReader>;

/// A type that lists its fields once, for both saving and loading:
///
///     static void fields(auto& self, Archive auto& archive) {
///       archive(self.weights_, self.bias_);
///       archive.require(self.weights_.cols() == self.bias_.size(), "weights and bias differ");
///     }
///
/// A field is a number of fixed width, an enumeration, a string, an Eigen matrix, a
/// `Serializable`, or a vector or optional of those. `archive.loading` says which way the data
/// flows.
template <class T>
concept Serializable = requires(T& value, ArchiveWriter& writer, ArchiveReader& reader) {
  T::fields(std::as_const(value), writer);
  T::fields(value, reader);
};

namespace detail {

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class T>
concept PlainMatrix = std::derived_from<T, Eigen::PlainObjectBase<T>>;

template <class T>
concept Sequence = requires(T& sequence) { sequence.push_back(sequence.front()); };

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

template <class T>
concept Field = Number<T> || PlainMatrix<T> || Sequence<T> || Optional<T> || Serializable<T>;

template <Real Scalar>
inline constexpr std::string_view scalar_name = std::same_as<Scalar, float> ? "float" : "double";

/// Converts between this machine's byte order and little-endian, in either direction.
template <std::size_t Size>
std::array<char, Size> little_endian(std::array<char, Size> bytes) {
  if constexpr (std::endian::native == std::endian::big) {
    std::ranges::reverse(bytes);
  }
  return bytes;
}

}  // namespace detail

/// Turns fields into little-endian bytes.
class ArchiveWriter {
 public:
  static constexpr bool loading = false;

  template <detail::Field... Fields>
  void operator()(const Fields&... fields) {
    (write(fields), ...);
  }

  /// What could not be loaded again is not saved.
  static void require(bool condition, std::string_view fault) {
    detail::require(condition, "cannot save the model: ", fault);
  }

  /// Records which type this is, so that loading another can say how they differ.
  void expect(std::string_view /*what*/, std::string_view name) { write(name); }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  template <class T>
  void write(const T& field) {
    if constexpr (detail::Number<T>) {
      const auto bytes = detail::little_endian(std::bit_cast<std::array<char, sizeof(T)>>(field));
      bytes_.append(bytes.data(), bytes.size());
    } else if constexpr (Serializable<T>) {
      T::fields(field, *this);
    } else if constexpr (detail::Optional<T>) {
      write(field.has_value());
      if (field) {
        write(*field);
      }
    } else if constexpr (detail::PlainMatrix<T>) {
      write(static_cast<std::uint64_t>(field.rows()));
      write(static_cast<std::uint64_t>(field.cols()));
      for (const auto value : std::span(field.data(), detail::to_size(field.size()))) {
        write(value);
      }
    } else {
      write(static_cast<std::uint64_t>(field.size()));
      for (const auto& element : field) {
        write(element);
      }
    }
  }

  std::string bytes_;
};

/// Reads what `ArchiveWriter` wrote. No length is believed beyond the bytes that are left.
class ArchiveReader {
 public:
  static constexpr bool loading = true;

  explicit ArchiveReader(std::string_view bytes) : bytes_(bytes) {}

  template <detail::Field... Fields>
  void operator()(Fields&... fields) {
    (read(fields), ...);
  }

  static void require(bool condition, std::string_view fault) {
    if (!condition) {
      throw FileError(detail::message("the model is damaged: ", fault));
    }
  }

  void expect(std::string_view what, std::string_view name) {
    if (const auto saved = next<std::string>(); saved != name) {
      mismatch(what, saved.substr(0, 40), name);
    }
  }

  /// The name that the next `expect` will find, for a field that can be one of several types.
  [[nodiscard]] std::string upcoming_name() const {
    return ArchiveReader(bytes_).next<std::string>();
  }

  [[noreturn]] static void mismatch(std::string_view what, std::string_view saved,
                                    std::string_view wanted) {
    throw FileError(detail::message("the model's ", what, " is ", saved,
                                    ", but it is being loaded as ", wanted));
  }

  [[nodiscard]] std::size_t bytes_left() const { return bytes_.size(); }

 private:
  template <class T>
  T next() {
    T value{};
    read(value);
    return value;
  }

  template <class T>
  void read(T& field) {
    if constexpr (std::same_as<T, bool>) {
      const auto byte = next<std::uint8_t>();
      require(byte <= 1, "a flag is neither 0 nor 1");
      field = byte == 1;
    } else if constexpr (detail::Number<T>) {
      require(sizeof(T) <= bytes_.size(), "it ends in the middle of a field");
      std::array<char, sizeof(T)> bytes{};
      bytes_.remove_prefix(bytes_.copy(bytes.data(), bytes.size()));
      field = std::bit_cast<T>(detail::little_endian(bytes));
    } else if constexpr (Serializable<T>) {
      T::fields(field, *this);
    } else if constexpr (detail::Optional<T>) {
      field = next<bool>() ? T(next<typename T::value_type>()) : std::nullopt;
    } else if constexpr (detail::PlainMatrix<T>) {
      read_matrix(field);
    } else {
      const auto size = next<std::uint64_t>();
      require(size <= bytes_.size(), "a list is longer than the file");
      field.clear();
      for (std::uint64_t i = 0; i < size; ++i) {
        field.push_back(next<typename T::value_type>());
      }
    }
  }

  template <class T>
  void read_matrix(T& matrix) {
    const auto rows = next<std::uint64_t>();
    const auto cols = next<std::uint64_t>();
    const auto fits = [](std::uint64_t size, int fixed) {
      return fixed == Eigen::Dynamic ? size <= INT32_MAX : std::cmp_equal(size, fixed);
    };
    require(fits(rows, T::RowsAtCompileTime) && fits(cols, T::ColsAtCompileTime) &&
                rows * cols <= bytes_.size() / sizeof(typename T::Scalar),
            "a matrix has an impossible size");
    matrix.resize(static_cast<Index>(rows), static_cast<Index>(cols));
    for (auto& value : std::span(matrix.data(), detail::to_size(matrix.size()))) {
      read(value);
      // Not allFinite(), which would walk two billion rows that have no columns.
      require(std::isfinite(value), "a matrix holds a number that is not finite");
    }
  }

  std::string_view bytes_;
};

}  // namespace hashcrbm
