#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <type_traits>
#include <vector>

namespace hashcrbm::detail {

/// A normal prior on one weight.
struct Prior {
  double mean = 0;
  double deviation = 1;
  bool is_positive = false;  ///< Whether the weight must not be negative.
};

/// The first and second derivatives of a loss by a few weights.
struct Derivatives {
  std::vector<double> gradient;
  std::vector<double> hessian;  ///< Square, by rows. Only its lower triangle is used.

  double& curvature(std::size_t i, std::size_t j) { return hessian[i * gradient.size() + j]; }

  /// Solves H·step = gradient, by Cholesky's method in place, and returns the gain that it expects.
  double solve(std::vector<double>& step) {
    step = gradient;
    double gain = 0;
    for (std::size_t i = 0; i < step.size(); ++i) {
      const double floor = 1e-6 * curvature(i, i);  // Rounding can leave collinear terms with less.
      for (std::size_t j = 0; j < i; ++j) {
        for (std::size_t k = 0; k < j; ++k) {
          curvature(i, j) -= curvature(i, k) * curvature(j, k);
        }
        curvature(i, j) /= curvature(j, j);
        curvature(i, i) -= curvature(i, j) * curvature(i, j);
        step[i] -= curvature(i, j) * step[j];
      }
      curvature(i, i) = std::sqrt(std::max(curvature(i, i), floor));
      step[i] /= curvature(i, i);
      gain += step[i] * step[i] / 2;
    }
    for (std::size_t i = step.size(); i-- > 0;) {
      for (std::size_t j = i + 1; j < step.size(); ++j) {
        step[i] -= curvature(j, i) * step[j];
      }
      step[i] /= curvature(i, i);
    }
    return gain;
  }
};

/// Returns a negative log-likelihood at some weights, and adds to its derivatives.
template <class F>
concept Likelihood =
    std::is_invocable_r_v<double, const F&, const std::vector<double>&, Derivatives&>;

/// The best weights that a fit found.
struct Mode {
  double loss = HUGE_VAL;  ///< −log of their posterior probability, up to a constant.
  /// How many weights the data decided, rather than their priors. The fitted rows' loss is lower
  /// than new rows' would be by about this many nats (Akaike 1974; Moody 1992).
  double degrees_of_freedom = 0;
};

/// Σ (1 − posterior variance / prior variance), from the curvature at the mode.
inline double degrees_of_freedom(std::span<const Prior> priors, const Derivatives& at_mode) {
  double degrees = 0;
  std::vector<double> step;
  for (std::size_t i = 0; i < priors.size() && !at_mode.hessian.empty(); ++i) {
    Derivatives unit{std::vector<double>(priors.size()), at_mode.hessian};
    unit.gradient[i] = 1;
    degrees += 1 - 2 * unit.solve(step) / (priors[i].deviation * priors[i].deviation);
  }
  return degrees;
}

/// A curvature that is only an upper bound makes Newton's steps too short. If a step `stretch`
/// times as long gained `ratio` times what was expected, this is the stretch that would have been
/// best.
inline double next_stretch(double stretch, double ratio) {
  constexpr double max_stretch = 8;
  const double best = stretch * stretch / std::max(2 * stretch - ratio, 1e-9);
  return best < 2 ? 1 : std::min(best, max_stretch);
}

/// Moves `weights` to the most probable ones by Newton's method.
Mode unconstrained_mode(std::span<const Prior> priors, const Likelihood auto& likelihood,
                        std::vector<double>& weights) {
  constexpr int max_rounds = 50;
  const std::size_t size = priors.size();
  Derivatives derivatives{std::vector<double>(size), {}};
  std::vector<double> step(size);
  std::vector<double> tried = weights;
  double best = HUGE_VAL;
  Derivatives at_best;
  double expected = 0;  // The gain of the last step, at its usual length.
  double stretch = 1;
  for (int round = 0; round < max_rounds; ++round) {
    double loss = 0;
    derivatives.hessian.assign(size * size, 0);
    for (std::size_t i = 0; i < size; ++i) {
      derivatives.curvature(i, i) = 1 / (priors[i].deviation * priors[i].deviation);
      derivatives.gradient[i] = (tried[i] - priors[i].mean) * derivatives.curvature(i, i);
      loss += derivatives.gradient[i] * (tried[i] - priors[i].mean) / 2;
    }
    loss += likelihood(tried, derivatives);
    if (loss <= best) {
      stretch = round == 0 ? 1 : next_stretch(stretch, (best - loss) / expected);
      best = loss;
      weights = tried;
      at_best = derivatives;
      expected = derivatives.solve(step);
      if (expected < 0.01 + 1e-5 * loss) {
        break;
      }
    } else {  // It went too far.
      stretch /= 3;
    }
    std::transform(weights.begin(), weights.end(), step.begin(), tried.begin(),
                   [&](double weight, double length) { return weight - stretch * length; });
  }
  return {best, degrees_of_freedom(priors, at_best)};
}

/// The same, but a weight that comes out negative and must not is pinned just above 0.
Mode most_probable(std::span<const Prior> given, const Likelihood auto& likelihood,
                   std::vector<double>& weights) {
  std::vector<Prior> priors(given.begin(), given.end());
  while (true) {
    const Mode mode = unconstrained_mode(priors, likelihood, weights);
    bool is_feasible = true;
    for (std::size_t i = 0; i < priors.size(); ++i) {
      if (priors[i].is_positive && weights[i] < 0) {
        priors[i] = {0.01, 1e-4};
        weights[i] = priors[i].mean;
        is_feasible = false;
      }
    }
    if (is_feasible) {
      return mode;
    }
  }
}

inline std::vector<double> means_of(std::span<const Prior> priors) {
  std::vector<double> means(priors.size());
  std::transform(priors.begin(), priors.end(), means.begin(),
                 [](Prior prior) { return prior.mean; });
  return means;
}

}  // namespace hashcrbm::detail
