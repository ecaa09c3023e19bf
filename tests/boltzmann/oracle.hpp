#pragma once

// An RBM by its definition, one state at a time, in double.

#include <cmath>
#include <cstddef>
#include <hashcrbm/crbm/conditional_rbm.hpp>
#include <vector>

#include "support/catch.hpp"

namespace oracle {

using hashcrbm::Index;
using Model = hashcrbm::ConditionalRBM<float>;
using State = std::vector<double>;

/// The units that are the bits of `number`.
inline State state(Index number, Index units) {
  State bits;
  for (Index unit = 0; unit < units; ++unit) {
    bits.push_back(static_cast<double>((number >> unit) & 1));
  }
  return bits;
}

template <class T>
State row(const hashcrbm::Matrix<T>& states, Index index) {
  const T* const first = states.data() + index * states.cols();
  return State(first, first + states.cols());
}

/// The inverse of `state`.
inline Index number(const State& bits) {
  Index result = 0;
  for (std::size_t unit = 0; unit < bits.size(); ++unit) {
    result += static_cast<Index>(bits[unit]) << unit;
  }
  return result;
}

/// Row i is `state(i, units)`.
inline hashcrbm::Matrix<double> all_states(Index units) {
  hashcrbm::Matrix<double> states(Index{1} << units, units);
  for (Index i = 0; i < states.size(); ++i) {
    states(i / units, i % units) = static_cast<double>(((i / units) >> (i % units)) & 1);
  }
  return states;
}

/// E(v, h, u), without the square term of Gaussian units.
inline double energy(const Model& rbm, const State& v, const State& h, const State& u) {
  const auto at = [](const State& x, Index i) { return x[static_cast<std::size_t>(i)]; };
  double sum = 0;
  for (Index k = 0; k < rbm.bias.size(); ++k) {
    auto input = static_cast<double>(rbm.bias(k));
    for (Index i = 0; i < rbm.inputs(); ++i) {
      input += at(u, i) * static_cast<double>(rbm.input_weights(i, k));
    }
    for (Index i = 0; k < rbm.hidden() && i < rbm.visible(); ++i) {
      input += at(v, i) * static_cast<double>(rbm.coupling(i, k));
    }
    sum -= input * (k < rbm.hidden() ? at(h, k) : at(v, k - rbm.hidden()));
  }
  return sum;
}

/// Σₕ exp(−β E(v, h, u)).
inline double weight(const Model& rbm, const State& v, const State& u = {}, double beta = 1) {
  double sum = 0;
  for (Index h = 0; h < Index{1} << rbm.hidden(); ++h) {
    sum += std::exp(-beta * energy(rbm, v, state(h, rbm.hidden()), u));
  }
  return sum;
}

/// The sum of `weight` over every binary v.
inline double partition(const Model& rbm, const State& u = {}) {
  double sum = 0;
  for (Index v = 0; v < Index{1} << rbm.visible(); ++v) {
    sum += weight(rbm, state(v, rbm.visible()), u);
  }
  return sum;
}

/// Compares `slopes` with the central differences of `loss()` by each of `weights`.
void check_slopes(auto& weights, const auto& slopes, auto loss, double tolerance) {
  for (Index i = 0; i < weights.size(); ++i) {
    float& weight = weights.data()[i];
    const float original = weight;
    weight = original + 0.01F;
    const double above = loss();
    weight = original - 0.01F;
    const double below = loss();
    weight = original;
    CAPTURE(i);
    CHECK_THAT(static_cast<double>(slopes.data()[i]), WithinAbs((above - below) / 0.02, tolerance));
  }
}

}  // namespace oracle
