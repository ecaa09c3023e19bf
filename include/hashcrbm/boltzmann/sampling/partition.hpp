#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <hashcrbm/boltzmann/sampling/gibbs.hpp>
#include <hashcrbm/core/thread_pool.hpp>
#include <numbers>
#include <utility>

namespace hashcrbm {

/// log Z, where Z = Σᵥ exp(−F(v)) normalises an RBM with no input.
struct LogPartition {
  double value = 0;
  /// 0 if exact. Annealing that is too quick misses modes, and understates both this and the value.
  double standard_error = 0;
};

struct AnnealingOptions {
  /// The error falls with the root of this.
  int chains = 128;
  /// Raise it until the estimate stops rising.
  int temperatures = 5000;
  std::uint64_t seed = 0;
  /// 0 means one for each core.
  int threads = 0;
};

/// A layer of up to this many binary units can be enumerated.
inline constexpr Index max_enumerated_units = 20;

namespace detail {

template <Real Number>
Number log_sum_exp(const Vector<Number>& x) {
  const Number top = x.maxCoeff();
  return top + std::log((x.array() - top).exp().sum());
}

/// The logarithm of the sum, or integral, over independent units whose inputs are a row of `field`.
template <Real Number>
Vector<Number> log_sum_over_units(Visible kind, const Matrix<Number>& field) {
  if (kind == Visible::binary) {
    return Matrix<Number>(softplus(field.array())).rowwise().sum();
  }
  const Number constant = static_cast<Number>(field.cols()) * std::log(2 * std::numbers::pi);
  return (field.rowwise().squaredNorm().array() + constant) / 2;
}

}  // namespace detail

/// Whether a model is small enough for `exact_log_partition`.
template <Real Scalar>
bool is_enumerable(const ConditionalRBM<Scalar>& rbm, Visible kind) {
  return rbm.hidden() <= max_enumerated_units ||
         (kind == Visible::binary && rbm.visible() <= max_enumerated_units);
}

/// Enumerates the smaller binary layer, and sums over the other in closed form.
template <Real Scalar>
LogPartition exact_log_partition(const ConditionalRBM<Scalar>& rbm, Visible kind) {
  detail::require(is_enumerable(rbm, kind), "an exact log Z needs a binary layer of at most ",
                  max_enumerated_units, " units");
  using Wide = detail::Double<Scalar>;
  RowVector<Wide> own = rbm.hidden_bias().template cast<double>();
  RowVector<Wide> other = rbm.visible_bias().template cast<double>();
  Matrix<Wide> weights = rbm.coupling.transpose().template cast<double>();
  if (kind == Visible::binary && rbm.visible() < rbm.hidden()) {
    std::swap(own, other);
    weights = rbm.coupling.template cast<double>();
  }
  const Index states = Index{1} << own.size();
  const Index block = std::min<Index>(states, 256);
  Vector<Wide> terms(states);
  Matrix<Wide> field(block, other.size());
  for (Index first = 0; first < states; first += block) {
    for (Index i = 0; i < block; ++i) {
      terms(first + i) = 0;
      field.row(i) = other;
      for (Index unit = 0; unit < own.size(); ++unit) {
        if ((((first + i) >> unit) & 1) != 0) {
          terms(first + i) += own(unit);
          field.row(i) += weights.row(unit);
        }
      }
    }
    terms.segment(first, block) += detail::log_sum_over_units(kind, field);
  }
  return {.value = detail::log_sum_exp(terms)};
}

/// Annealed importance sampling (Neal 2001; Salakhutdinov and Murray 2008).
///
/// Chains start as exact samples of a model with only the visible biases `base`, whose Z is known,
/// and follow it as its parameters move in a line to those of `rbm`. The mean of their importance
/// weights is the ratio of the two Z. The nearer `base` is to the model's marginals, the better.
template <Real Scalar>
LogPartition annealed_log_partition(const ConditionalRBM<Scalar>& rbm, Visible kind,
                                    const RowVector<Scalar>& base,
                                    const AnnealingOptions& options = {}) {
  detail::require_within("chains", options.chains, 2, 1 << 20);
  detail::require_within("temperatures", options.temperatures, 1, INT32_MAX);
  detail::check_threads(options.threads);
  detail::require(base.size() == rbm.visible(), "there are ", base.size(), " base biases for ",
                  rbm.visible(), " visible units");
  using Wide = detail::Double<Scalar>;
  Vector<Wide> log_weights = Vector<Wide>::Zero(options.chains);
  detail::ThreadPool(options.threads).for_ranges(options.chains, 64, [&](Index begin, Index end) {
    Random random(options.seed, static_cast<std::uint64_t>(begin));
    auto between = ConditionalRBM<Scalar>::zero(0, rbm.visible(), rbm.hidden());
    between.visible_bias() = base;
    GibbsChains<Scalar> chains(
        between, kind,
        detail::sample_visible<Scalar>(kind, base.replicate(end - begin, 1), random));
    for (int k = 1; k <= options.temperatures; ++k) {
      const Vector<Scalar> before = chains.free_energy();
      const Scalar share = static_cast<Scalar>(k) / static_cast<Scalar>(options.temperatures);
      between.coupling = share * rbm.coupling;
      between.bias = share * rbm.bias;
      between.visible_bias() += (1 - share) * base;
      chains = GibbsChains<Scalar>(between, kind, chains.visible());
      log_weights.segment(begin, end - begin) +=
          (before - chains.free_energy()).template cast<double>();
      chains.step(random);
    }
  });
  const double log_mean = detail::log_sum_exp(log_weights) - std::log(options.chains);
  const double variance =
      ((log_weights.array() - log_mean).exp() - 1).square().sum() / (options.chains - 1);
  const double log_base = detail::log_sum_over_units<Wide>(kind, base.template cast<double>())(0) +
                          static_cast<double>(rbm.hidden()) * std::numbers::ln2;
  return {.value = log_base + log_mean, .standard_error = std::sqrt(variance / options.chains)};
}

namespace detail {

/// Enough to tell which of two models is the better, if both are measured alike.
inline constexpr AnnealingOptions rough_annealing{.chains = 32, .temperatures = 1000, .threads = 1};

/// Exact where that can be, and otherwise annealed.
template <Real Scalar>
LogPartition best_log_partition(const ConditionalRBM<Scalar>& rbm, Visible kind,
                                const RowVector<Scalar>& base, const AnnealingOptions& options) {
  return is_enumerable(rbm, kind) ? exact_log_partition(rbm, kind)
                                  : annealed_log_partition(rbm, kind, base, options);
}

}  // namespace detail
}  // namespace hashcrbm
