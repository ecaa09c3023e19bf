#pragma once

#include <concepts>
#include <hashcrbm/core/types.hpp>
#include <optional>
#include <type_traits>
#include <utility>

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
///
/// Such fields are known by their order alone. A type that may gain more names them instead, and
/// one that a file lacks keeps its default:
///
///     archive.sections("Tagger", [&](auto section) { section("weights", self.weights_); });
///
/// `key_values` does the same for what cannot change a prediction. A reader passes over a key that
/// it does not know, but refuses such a section.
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

}  // namespace detail
}  // namespace hashcrbm
