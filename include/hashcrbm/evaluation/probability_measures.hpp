#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <hashcrbm/evaluation/tally.hpp>
#include <hashcrbm/evaluation/truth.hpp>
#include <limits>
#include <span>
#include <vector>

namespace hashcrbm {

/// How far label probabilities can be believed, over all known labels of all rows.
struct ProbabilityMeasures {
  /// The mean of −ln(the probability given to the true value). As in scikit-learn, one below 2⁻⁵²
  /// counts as that, so a certain mistake costs 36.
  double log_loss = 0;
  /// The expected calibration error: the gap between the mean probability and the share that is on,
  /// in each of the bins [0, 0.1], (0.1, 0.2], ..., (0.9, 1], weighted by the bin's size.
  double calibration_error = 0;

  bool operator==(const ProbabilityMeasures&) const = default;
};

namespace detail {

/// Gathers `ProbabilityMeasures` a row at a time, in any order.
class ProbabilityTally {
 public:
  explicit ProbabilityTally(Index label_count) : labels_(to_size(label_count)) {}

  template <Real Scalar>
  void add(const Labels& truth, Index row, std::span<const Scalar> probabilities) {
    Ids on = truth.on(row);
    Ids unknown = truth.unknown(row);
    const auto takes = [](Ids& rest, Id label) {
      const bool is_next = !rest.empty() && rest.front() == label;
      rest = rest.subspan(is_next ? 1 : 0);
      return is_next;
    };
    for (Id label = 0; label < labels_.size(); ++label) {
      const auto p = static_cast<double>(probabilities[label]);
      if (!(p >= 0 && p <= 1)) {  // NOLINT(*-simplify-boolean-expr): NaN fails too
        throw_error<InvalidInput>(
            {"a probability must be from 0 to 1, but row ", row, ", label ", label, " is ", p});
      }
      if (!takes(unknown, label)) {
        add(labels_[label], p, takes(on, label));
      }
    }
  }

  /// NaN if no row knows the label.
  [[nodiscard]] double log_loss(Id label) const {
    return mean_of(labels_[label].loss.value(), labels_[label].known);
  }

  [[nodiscard]] ProbabilityMeasures measures() const {
    double loss = 0;
    std::uint64_t known = 0;
    for (const Label& label : labels_) {
      loss += label.loss.value();
      known += label.known;
    }
    require(known > 0, "there is nothing to evaluate: every label is unknown");
    double gaps = 0;
    for (const Bin& bin : bins_) {
      gaps += std::abs(bin.expected.value() - static_cast<double>(bin.on));
    }
    return {.log_loss = mean_of(loss, known), .calibration_error = mean_of(gaps, known)};
  }

 private:
  struct Label {
    FixedPointSum loss;
    std::uint64_t known = 0;
  };

  struct Bin {
    FixedPointSum expected;
    std::uint64_t on = 0;
  };

  static constexpr std::size_t bin_count = 10;

  void add(Label& label, double p, bool on) {
    // Nearly all of many labels are off and improbable, and there the series is as exact.
    const bool is_small = !on && p < 1e-4;
    label.loss += is_small
                      ? p * (1 + p * (0.5 + p / 3))
                      : -std::log(std::max(on ? p : 1 - p, std::numeric_limits<double>::epsilon()));
    ++label.known;
    Bin& bin =
        bins_[is_small ? 0 : static_cast<std::size_t>(std::max(std::ceil(p * bin_count), 1.0)) - 1];
    bin.expected += p;
    bin.on += on ? 1 : 0;
  }

  std::vector<Label> labels_;
  std::array<Bin, bin_count> bins_;
};

}  // namespace detail

/// The measures of `probabilities(row, label)`, such as `predict_proba` gives.
template <InputMatrix M>
ProbabilityMeasures probability_measures(const Labels& truth, const M& probabilities) {
  detail::ProbabilityTally tally(truth.cols());
  detail::for_each_predicted_row(
      "probability_measures", truth, probabilities,
      [&](Index row, std::span<const double> values) { tally.add(truth, row, values); });
  return tally.measures();
}

}  // namespace hashcrbm
