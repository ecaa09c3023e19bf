#pragma once

#include <algorithm>
#include <hashcrbm/core/lanes.hpp>
#include <hashcrbm/decision/posterior.hpp>
#include <vector>

namespace hashcrbm::detail {

/// Finds the label set of highest expected F1 under a posterior, exactly: the general F-measure
/// maximiser of Dembczyński, Jachnik, Kotłowski, Waegeman and Hüllermeier (2013).
///
/// For a prediction of k labels, the expected F1 is a sum over those labels of
///
///     Δₗ = Σₛ P(label l is on and s labels are on) · 2 / (s + k)
///
/// so the best k labels are those of largest Δ, and it remains to try each k. Predicting nothing
/// scores 1 when nothing is true.
template <Real Scalar>
class F1Maximiser {
 public:
  /// Writes the best set's labels, ascending.
  void operator()(const Posterior<Scalar>& posterior, Index label_count, std::vector<Id>& best) {
    tabulate(posterior, label_count);
    best.clear();
    Scalar best_f1 = size_probability_[0];
    for (std::size_t k = 1; k <= possible_.size() && can_beat(best_f1, k); ++k) {
      const Scalar f1 = choose(k);
      if (f1 > best_f1) {
        best_f1 = f1;
        best.assign(possible_.begin(), possible_.begin() + static_cast<std::ptrdiff_t>(k));
      }
    }
    std::sort(best.data(), best.data() + best.size());
  }

 private:
  void tabulate(const Posterior<Scalar>& posterior, Index label_count) {
    std::size_t largest = 0;
    for (std::size_t i = 0; i < posterior.size(); ++i) {
      largest = std::max(largest, posterior.labels(i).size());
    }
    labels_ = to_size(label_count);
    joint_.assign((largest + 1) * labels_, 0);
    size_probability_.assign(largest + 1, 0);
    for (std::size_t i = 0; i < posterior.size(); ++i) {
      const Ids labels = posterior.labels(i);
      size_probability_[labels.size()] += posterior.probabilities[i];
      for (const Id label : labels) {
        joint_[labels.size() * labels_ + label] += posterior.probabilities[i];
      }
    }
    compute_gains(1);
    possible_.clear();
    for (Id label = 0; label < labels_; ++label) {
      if (gains_[label] > 0) {
        possible_.push_back(label);
      }
    }
  }

  void compute_gains(std::size_t k) {
    gains_.assign(labels_, 0);
    for (std::size_t size = 1; size < size_probability_.size(); ++size) {
      if (size_probability_[size] > 0) {
        add_scaled<Scalar>(2 / static_cast<Scalar>(size + k), &joint_[size * labels_], gains_);
      }
    }
  }

  /// Moves the best k labels to the front of `possible_`, and returns their expected F1.
  Scalar choose(std::size_t k) {
    compute_gains(k);
    Id* const first = possible_.data();
    Id* const last = first + k - 1;
    std::nth_element(first, last, first + possible_.size(), [&](Id a, Id b) {
      return gains_[a] != gains_[b] ? gains_[a] > gains_[b] : a < b;
    });
    std::sort(first, last + 1);  // One order of summing, in any standard library.
    Scalar f1 = 0;
    std::for_each(first, last + 1, [&](Id label) { f1 += gains_[label]; });
    return f1;
  }

  /// Whether k labels or more could score above `f1`: at most the s true ones can be right.
  [[nodiscard]] bool can_beat(Scalar f1, std::size_t k) const {
    Scalar bound = 0;
    for (std::size_t size = 1; size < size_probability_.size(); ++size) {
      bound += size_probability_[size] * static_cast<Scalar>(2 * size) /
               static_cast<Scalar>(size + std::max(size, k));
    }
    return bound > f1;
  }

  std::size_t labels_ = 0;
  Buffer<Scalar> joint_;  // By size, then by label.
  Buffer<Scalar> size_probability_;
  Buffer<Scalar> gains_;
  std::vector<Id> possible_;  // The labels that some candidate has.
};

}  // namespace hashcrbm::detail
