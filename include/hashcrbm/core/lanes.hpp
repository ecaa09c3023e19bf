#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <hashcrbm/core/types.hpp>
#include <span>

namespace hashcrbm::detail {

/// The numbers in one vector register, with the arithmetic of an Eigen array.
///
/// Prediction is written with these and not with Eigen's expressions, which take several times as
/// long to compile. They also treat every element alike, wherever it lies in memory.
///
/// With a `Count`, it is the widest register whose size divides that.
template <Real Number, int Count = Eigen::Dynamic>
class Lanes {
  using Packet = typename Eigen::internal::find_best_packet<Number, Count>::type;

 public:
  using Scalar = Number;
  static constexpr std::size_t size = Eigen::internal::unpacket_traits<Packet>::size;

  Lanes() : Lanes(0) {}
  Lanes(Scalar value)  // NOLINT(*-explicit-*): the same value in every lane
      : packet_(Eigen::internal::pset1<Packet>(value)) {}

  static Lanes load(const Scalar* from) { return {Eigen::internal::ploadu<Packet>(from), {}}; }
  void store(Scalar* to) const { Eigen::internal::pstoreu(to, packet_); }

  /// For the end of an array, of which `left` elements remain. Lanes beyond them load as 0.
  static Lanes load(const Scalar* from, std::size_t left) {
    if constexpr (has_masks) {
      return left >= size ? load(from)
                          : Lanes(Eigen::internal::ploadu<Packet>(from, first_lanes(left)), {});
    } else {
      return left >= size ? load(from) : load_part(from, left);
    }
  }

  void store(Scalar* to, std::size_t left) const {
    if constexpr (has_masks) {
      left >= size ? store(to) : Eigen::internal::pstoreu(to, packet_, first_lanes(left));
    } else {
      left >= size ? store(to) : store_part(to, left);
    }
  }

  friend Lanes operator+(Lanes a, Lanes b) {
    return {Eigen::internal::padd(a.packet_, b.packet_), {}};
  }
  friend Lanes operator-(Lanes a, Lanes b) {
    return {Eigen::internal::psub(a.packet_, b.packet_), {}};
  }
  friend Lanes operator*(Lanes a, Lanes b) {
    return {Eigen::internal::pmul(a.packet_, b.packet_), {}};
  }
  friend Lanes operator/(Lanes a, Lanes b) {
    return {Eigen::internal::pdiv(a.packet_, b.packet_), {}};
  }
  Lanes operator-() const { return {Eigen::internal::pnegate(packet_), {}}; }
  void operator+=(Lanes other) { *this = *this + other; }

  [[nodiscard]] Lanes min(Lanes other) const {
    return {Eigen::internal::pmin(packet_, other.packet_), {}};
  }
  [[nodiscard]] Lanes max(Lanes other) const {
    return {Eigen::internal::pmax(packet_, other.packet_), {}};
  }
  [[nodiscard]] Lanes abs() const { return {Eigen::internal::pabs(packet_), {}}; }
  [[nodiscard]] Lanes inverse() const { return Lanes(1) / *this; }
  [[nodiscard]] Lanes sqrt() const { return apply<Eigen::internal::scalar_sqrt_op<Scalar>>(); }
  [[nodiscard]] Lanes exp() const { return apply<Eigen::internal::scalar_exp_op<Scalar>>(); }
  [[nodiscard]] Lanes log() const { return apply<Eigen::internal::scalar_log_op<Scalar>>(); }
  [[nodiscard]] Scalar sum() const { return Eigen::internal::predux(packet_); }

 private:
#ifdef EIGEN_VECTORIZE_AVX512  // It can load and store part of a register of floats.
  static constexpr bool has_masks = std::same_as<Scalar, float> && size == 16;
#else
  static constexpr bool has_masks = false;
#endif
  struct FromPacket {};  // Without vector instructions, a packet is a scalar.

  Lanes(Packet packet, FromPacket /*tag*/) : packet_(packet) {}

  static std::uint16_t first_lanes(std::size_t count) {
    return static_cast<std::uint16_t>((1U << count) - 1);
  }

  EIGEN_DONT_INLINE static Lanes load_part(const Scalar* from, std::size_t count) {
    std::array<Scalar, size> padded{};
    std::copy_n(from, std::min(count, size), padded.begin());
    return load(padded.data());
  }

  EIGEN_DONT_INLINE void store_part(Scalar* to, std::size_t count) const {
    std::array<Scalar, size> all{};
    store(all.data());
    std::copy_n(all.begin(), std::min(count, size), to);
  }

  /// Not every instruction set has every function.
  template <class Function>
  [[nodiscard]] Lanes apply() const {
    if constexpr (Eigen::internal::functor_traits<Function>::PacketAccess) {
      return {Function().packetOp(packet_), {}};
    } else {
      std::array<Scalar, size> all{};
      store(all.data());
      std::transform(all.begin(), all.end(), all.begin(), Function());
      return load(all.data());
    }
  }

  Packet packet_;
};

/// Sets `out[i]` to `function(in[i]...)`, where the function takes and returns `Lanes`.
template <Real Scalar, class Function, class... In>
void map_lanes(std::span<Scalar> out, Function function, const In*... in) {
  for (std::size_t i = 0; i < out.size(); i += Lanes<Scalar>::size) {
    const std::size_t left = out.size() - i;
    function(Lanes<Scalar>::load(in + i, left)...).store(out.data() + i, left);
  }
}

/// Adds `factor` · `x` to `sum`.
template <Real Scalar>
void add_scaled(Scalar factor, const Scalar* x, std::span<Scalar> sum) {
  map_lanes(
      sum, [factor](Lanes<Scalar> a, Lanes<Scalar> b) { return a + factor * b; }, sum.data(), x);
}

template <Real Scalar>
Scalar sum_of(std::span<const Scalar> values) {
  Lanes<Scalar> sum;
  for (std::size_t i = 0; i < values.size(); i += Lanes<Scalar>::size) {
    sum += Lanes<Scalar>::load(values.data() + i, values.size() - i);
  }
  return sum.sum();
}

template <Real Scalar>
Scalar sum_of_squares(std::span<const Scalar> values) {
  Lanes<Scalar> sum;
  for (std::size_t i = 0; i < values.size(); i += Lanes<Scalar>::size) {
    const auto part = Lanes<Scalar>::load(values.data() + i, values.size() - i);
    sum += part * part;
  }
  return sum.sum();
}

}  // namespace hashcrbm::detail
