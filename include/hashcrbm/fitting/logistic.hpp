#pragma once

#include <array>
#include <functional>
#include <hashcrbm/core/activation.hpp>
#include <hashcrbm/core/lanes.hpp>
#include <hashcrbm/fitting/newton.hpp>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// Logistic regression on a few terms and many examples.
template <Real Scalar>
class LogisticRegression {
 public:
  explicit LogisticRegression(std::size_t terms) : terms_(terms) {}

  void add(std::span<const Scalar> terms, bool on, double weight = 1) {
    if (count_ % block == 0) {
      blocks_.resize(blocks_.size() + block_size());
    }
    Scalar* const column = &blocks_[count_ / block * block_size() + count_ % block];
    for (std::size_t term = 0; term < terms_; ++term) {
      column[term * block] = terms[term];
    }
    column[terms_ * block] = on ? 1 : -1;
    column[(terms_ + 1) * block] = static_cast<Scalar>(weight);
    ++count_;
  }

  /// See `most_probable`. There is a prior and a weight for each term.
  Mode fit(std::span<const Prior> priors, std::vector<double>& weights) const {
    return most_probable(priors, std::bind_front(&LogisticRegression::differentiate, this),
                         weights);
  }

 private:
  using Lane = Lanes<Scalar>;

  /// Examples lie in blocks of this many: a row for each term, then their signs, then their
  /// weights, which are 0 for the padding.
  static constexpr std::size_t block = 128;

  [[nodiscard]] std::size_t block_size() const { return (terms_ + 2) * block; }

  static double dot(const Scalar* a, const Scalar* b) {
    Lane sum;
    for (std::size_t i = 0; i < block; i += Lane::size) {
      sum += Lane::load(a + i) * Lane::load(b + i);
    }
    return static_cast<double>(sum.sum());
  }

  double differentiate(const std::vector<double>& weights, Derivatives& derivatives) const {
    double loss = 0;
    std::array<Scalar, block> slopes{};
    std::array<Scalar, block> curvatures{};
    std::array<Scalar, block> weighted{};
    for (std::size_t start = 0; start < blocks_.size(); start += block_size()) {
      const Scalar* const terms = &blocks_[start];
      Lane losses;
      for (std::size_t j = 0; j < block; j += Lane::size) {
        Lane log_odds;
        for (std::size_t i = 0; i < terms_; ++i) {
          log_odds += static_cast<Scalar>(weights[i]) * Lane::load(terms + i * block + j);
        }
        const Lane sign = Lane::load(terms + terms_ * block + j);
        const Lane against = (-sign * log_odds).max(-30);
        const Lane wrong = sigmoid(against);
        const Lane weight = Lane::load(terms + (terms_ + 1) * block + j);
        losses += weight * softplus(against);
        (-sign * weight * wrong).store(&slopes[j]);
        (weight * wrong * (1 - wrong)).store(&curvatures[j]);
      }
      loss += static_cast<double>(losses.sum());
      for (std::size_t i = 0; i < terms_; ++i) {
        derivatives.gradient[i] += dot(slopes.data(), terms + i * block);
        map_lanes<Scalar>(weighted, std::multiplies{}, curvatures.data(), terms + i * block);
        for (std::size_t j = 0; j <= i; ++j) {
          derivatives.curvature(i, j) += dot(weighted.data(), terms + j * block);
        }
      }
    }
    return loss;
  }

  std::size_t terms_;
  Buffer<Scalar> blocks_;
  std::size_t count_ = 0;
};

}  // namespace hashcrbm::detail
