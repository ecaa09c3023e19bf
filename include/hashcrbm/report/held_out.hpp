#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/labels.hpp>
#include <vector>

namespace hashcrbm {

/// How well label probabilities did on held-out rows. Each is a mean over the known labels.
struct HeldOutScores {
  double brier = 0;  ///< Squared error.
  double log_loss = 0;
  double hamming_loss = 0;

  static void fields(auto& self, Archive auto& archive) {
    archive.key_values("HeldOutScores", [&](auto entry) {
      entry("brier", self.brier);
      entry("log_loss", self.log_loss);
      entry("hamming_loss", self.hamming_loss);
    });
  }
};

namespace detail {

/// The mean, over the known labels of `rows`, of `loss(the probability given to the wrong value)`.
/// `p` has the label probabilities of one of `rows` after another. `loss` takes an Eigen array,
/// returns a sum, and must be 0 at 0.
template <Real Scalar, class Loss>
double mean_label_loss(std::span<const Scalar> p, const Labels& Y, Ids rows, Loss loss) {
  Buffer<Scalar> wrong;
  double total = 0;
  Index count = 0;
  for (const Scalar* first = p.data(); const Id row : rows) {
    wrong.assign(first, first + Y.cols());
    first += Y.cols();
    for (const Id label : Y.on(row)) {
      wrong[label] = 1 - wrong[label];
    }
    for (const Id label : Y.unknown(row)) {
      wrong[label] = 0;
    }
    total += static_cast<double>(loss(as_array(wrong)));
    count += Y.cols() - std::ssize(Y.unknown(row));
  }
  return total / static_cast<double>(std::max<Index>(count, 1));
}

template <Real Scalar>
double brier_score(std::span<const Scalar> p, const Labels& Y, Ids rows) {
  return mean_label_loss(p, Y, rows, [](const auto& wrong) { return wrong.square().sum(); });
}

template <Real Scalar>
HeldOutScores held_out_scores(std::span<const Scalar> p, const Labels& Y, Ids rows) {
  const auto log_loss = [](const auto& wrong) {
    return -(1 - wrong).max(Eigen::NumTraits<Scalar>::epsilon()).log().sum();
  };
  const auto errors = [](const auto& wrong) { return (2 * wrong > 1).count(); };
  return {.brier = brier_score(p, Y, rows),
          .log_loss = mean_label_loss(p, Y, rows, log_loss),
          .hamming_loss = mean_label_loss(p, Y, rows, errors)};
}

}  // namespace detail
}  // namespace hashcrbm
