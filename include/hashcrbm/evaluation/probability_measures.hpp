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

/// The labels whose probabilities fall in one tenth of the range. All are 0 if there are none.
struct ReliabilityBin {
  double share = 0;      ///< Of all labels.
  double predicted = 0;  ///< Their mean probability.
  double observed = 0;   ///< The share of them that are on.

  bool operator==(const ReliabilityBin&) const = default;
};

/// How far label probabilities can be believed, over all known labels of all rows.
struct ProbabilityMeasures {
  /// The mean of −ln(the probability given to the true value). As in scikit-learn, one below 2⁻⁵²
  /// counts as that, so a certain mistake costs 36.
  double log_loss = 0;
  /// The expected calibration error: the gap between the mean probability and the share that is on,
  /// in each of the bins [0, 0.1], (0.1, 0.2], ..., (0.9, 1], weighted by the bin's size.
  double calibration_error = 0;
  std::array<ReliabilityBin, 10> reliability = {};  ///< Those bins.

  bool operator==(const ProbabilityMeasures&) const = default;
};

namespace detail {

/// Gathers `ProbabilityMeasures` a row at a time, in any order.
class ProbabilityTally {
 public:
  explicit ProbabilityTally(Index label_count) : labels_(to_size(label_count)) {}

  template <Real Scalar>
  void add(const Labels& truth, Index row, std::span<const Scalar> probabilities) {
    const double weight = truth.weight(row);
    const Ids on = truth.on(row);
    const Ids unknown = truth.unknown(row);
    FixedPointSum improbable;  // The total of those labels' probabilities.
    for (Id label = 0, ons = 0, unknowns = 0; label < labels_.size(); ++label) {
      // The labels up to the next that is on or unknown are off. Most have a tiny p, for which
      // three terms of the series of −log(1 − p) are as exact as the logarithm.
      const Id next = std::min({ons < on.size() ? on[ons] : UINT32_MAX,
                                unknowns < unknown.size() ? unknown[unknowns] : UINT32_MAX,
                                static_cast<Id>(labels_.size() - 1)});
      auto p = static_cast<double>(probabilities[label]);
      for (; label < next && p >= 0 && p < 1e-4; p = static_cast<double>(probabilities[++label])) {
        labels_[label].loss += weight * p * (1 + p * (0.5 + p * (1.0 / 3)));
        improbable += weight * p;
      }
      if (!(p >= 0 && p <= 1)) {  // NOLINT(*-simplify-boolean-expr): NaN fails too
        throw_error<InvalidInput>(
            {"a probability must be from 0 to 1, but row ", row, ", label ", label, " is ", p});
      }
      if (unknowns < unknown.size() && unknown[unknowns] == label) {
        labels_[unknown[unknowns++]].unknown += weight;
      } else {
        const bool is_on = ons < on.size() && on[ons] == label;
        ons += is_on ? 1 : 0;
        add(labels_[label], p, is_on, weight);
      }
    }
    bins_[0].expected += improbable;
    rows_ += weight;
  }

  /// NaN if no row knows the label.
  [[nodiscard]] double log_loss(Id label) const {
    return share_of(labels_[label].loss.value(), known(labels_[label]));
  }

  [[nodiscard]] ProbabilityMeasures measures() const {
    double loss = 0;
    double all = 0;
    for (const Label& label : labels_) {
      loss += label.loss.value();
      all += known(label);
    }
    require(all > 0, "there is nothing to evaluate: every label is unknown");
    ProbabilityMeasures result{.log_loss = loss / all};
    double rest = all;
    for (std::size_t i = bin_count; i-- > 0;) {
      const Bin& bin = bins_[i];
      const double weight = i > 0 ? bin.weight.value() : rest;
      rest -= weight;
      result.calibration_error += std::abs(bin.expected.value() - bin.on.value()) / all;
      if (weight > 0) {
        result.reliability[i] = {weight / all, bin.expected.value() / weight,
                                 bin.on.value() / weight};
      }
    }
    return result;
  }

 private:
  struct Label {
    FixedPointSum loss;
    FixedPointSum unknown;
  };

  struct Bin {
    FixedPointSum weight;  // Incomplete in the first bin, where `measures` uses the remainder.
    FixedPointSum expected;
    FixedPointSum on;
  };

  static constexpr std::size_t bin_count = ProbabilityMeasures{}.reliability.size();

  [[nodiscard]] double known(const Label& label) const {
    return rows_.value() - label.unknown.value();
  }

  void add(Label& label, double p, bool on, double weight) {
    label.loss +=
        -weight * std::log(std::max(on ? p : 1 - p, std::numeric_limits<double>::epsilon()));
    Bin& bin = bins_[static_cast<std::size_t>(std::max(std::ceil(p * bin_count), 1.0)) - 1];
    bin.weight += weight;
    bin.expected += weight * p;
    bin.on += on ? weight : 0;
  }

  std::vector<Label> labels_;
  FixedPointSum rows_;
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
