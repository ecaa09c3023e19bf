#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/lanes.hpp>
#include <tuple>

namespace hashcrbm::detail {

/// A float for each label of a group. It is one vector register, or several narrow ones, so a group
/// has the same labels on every processor.
class LabelLanes {
 public:
  using Scalar = float;
  static constexpr std::size_t size = 8;

  LabelLanes(float value = 0) { parts_.fill(value); }  // NOLINT(*-explicit-*): in every lane

  static LabelLanes load(const float* from) {
    LabelLanes lanes;
    for (Part& part : lanes.parts_) {
      part = Part::load(from);
      from += Part::size;
    }
    return lanes;
  }

  void store(float* to) const {
    for (const Part& part : parts_) {
      part.store(to);
      to += Part::size;
    }
  }

  /// 1 in the lanes whose bit is set, and otherwise 0.
  static LabelLanes of_bits(std::uint8_t bits) {
    static constexpr auto table = [] {
      std::array<float, 256 * size> ones{};
      for (std::size_t i = 0; i < ones.size(); ++i) {
        ones[i] = static_cast<float>(i / size >> i % size & 1U);
      }
      return ones;
    }();
    return load(&table[bits * size]);
  }

  [[nodiscard]] float operator[](std::size_t lane) const {
    std::array<float, size> all{};
    store(all.data());
    return all[lane];
  }

  EIGEN_ALWAYS_INLINE friend LabelLanes operator+(const LabelLanes& a, const LabelLanes& b) {
    return a.with(b, std::plus{});
  }
  EIGEN_ALWAYS_INLINE friend LabelLanes operator-(const LabelLanes& a, const LabelLanes& b) {
    return a.with(b, std::minus{});
  }
  EIGEN_ALWAYS_INLINE friend LabelLanes operator*(const LabelLanes& a, const LabelLanes& b) {
    return a.with(b, std::multiplies{});
  }
  EIGEN_ALWAYS_INLINE friend LabelLanes operator/(const LabelLanes& a, const LabelLanes& b) {
    return a.with(b, std::divides{});
  }
  void operator+=(const LabelLanes& other) { *this = *this + other; }

  [[nodiscard]] LabelLanes min(const LabelLanes& other) const {
    return with(other, [](Part a, Part b) { return a.min(b); });
  }
  [[nodiscard]] LabelLanes max(const LabelLanes& other) const {
    return with(other, [](Part a, Part b) { return a.max(b); });
  }
  [[nodiscard]] LabelLanes exp() const {
    return with(*this, [](Part a, Part) { return a.exp(); });
  }
  [[nodiscard]] LabelLanes log() const {
    return with(*this, [](Part a, Part) { return a.log(); });
  }

  [[nodiscard]] float sum() const {
    Part total = parts_[0];
    for (std::size_t i = 1; i < parts_.size(); ++i) {
      total += parts_[i];
    }
    return total.sum();
  }

  template <Archive A>
  static void fields(auto& self, A& archive) {
    std::array<float, size> all{};
    self.store(all.data());
    std::apply(std::ref(archive), all);
    if constexpr (A::loading) {
      self = load(all.data());
    }
  }

 private:
  using Part = Lanes<float, size>;

  [[nodiscard]] EIGEN_ALWAYS_INLINE LabelLanes with(const LabelLanes& other, auto operation) const {
    LabelLanes result;
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      result.parts_[i] = operation(parts_[i], other.parts_[i]);
    }
    return result;
  }

  std::array<Part, size / Part::size> parts_;
};

/// The first two derivatives of some rows' log loss by each label's log-odds. They fill one cache
/// line, and with the widest registers are added by one instruction.
class alignas(64) GradientSums {
 public:
  GradientSums() = default;
  GradientSums(const LabelLanes& gradient, const LabelLanes& curvature) {
    gradient.store(values_.data());
    curvature.store(values_.data() + LabelLanes::size);
  }

  [[nodiscard]] LabelLanes gradient() const { return LabelLanes::load(values_.data()); }
  [[nodiscard]] LabelLanes curvature() const {
    return LabelLanes::load(values_.data() + LabelLanes::size);
  }

  void operator+=(const GradientSums& other) { combine(other, std::plus{}); }
  void operator-=(const GradientSums& other) { combine(other, std::minus{}); }

  /// The same sum, for derivatives that were just computed in two registers.
  void add(const LabelLanes& gradient, const LabelLanes& curvature) {
    *this = {this->gradient() + gradient, this->curvature() + curvature};
  }

 private:
  EIGEN_ALWAYS_INLINE void combine(const GradientSums& other, auto operation) {
    using Lane = Lanes<float>;
    for (std::size_t i = 0; i < values_.size(); i += Lane::size) {
      operation(Lane::load(&values_[i]), Lane::load(&other.values_[i])).store(&values_[i]);
    }
  }

  std::array<float, 2 * LabelLanes::size> values_{};
};

}  // namespace hashcrbm::detail
