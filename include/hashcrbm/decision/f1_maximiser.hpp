#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/lanes.hpp>
#include <hashcrbm/decision/marginals.hpp>
#include <vector>

namespace hashcrbm::detail {

/// Finds the label set of highest expected F1 under a posterior: the general F-measure maximiser of
/// Dembczyński, Jachnik, Kotłowski, Waegeman and Hüllermeier (2013).
///
/// For a prediction of k labels, the expected F1 is a sum over those labels of
///
///     Δₗ = Σₛ P(label l is on and s labels are on) · 2 / (s + k)
///
/// so the best k labels are those of largest Δ, and it remains to try each k. Predicting nothing
/// scores 1 when nothing is true.
///
/// It chooses among the listed labels, and is exact if those are all. The others only add to the
/// size of a new set, as a Poisson count.
template <Real Scalar>
class F1Maximiser {
 public:
  /// Writes the best set's labels, ascending.
  void operator()(const Posterior<Scalar>& posterior, const Marginals<Scalar>& listed,
                  std::vector<Id>& best) {
    labels_ = listed.slots.ids();
    tabulate(posterior, listed);
    best.clear();
    Scalar best_f1 = size_probability_[0];
    for (std::size_t k = 1; k <= possible_.size() && can_beat(best_f1, k); ++k) {
      const Scalar f1 = choose(k);
      if (f1 > best_f1) {
        best_f1 = f1;
        best.assign(possible_.begin(), possible_.begin() + static_cast<std::ptrdiff_t>(k));
      }
    }
    for (Id& slot : best) {
      slot = labels_[slot];
    }
    std::sort(best.data(), best.data() + best.size());
  }

 private:
  static constexpr double negligible = 1e-12;

  void tabulate(const Posterior<Scalar>& posterior, const Marginals<Scalar>& listed) {
    new_sizes_.clear();
    if (posterior.is_open()) {
      find_new_sizes(posterior, listed);
    }
    std::size_t sizes = std::max<std::size_t>(new_sizes_.size(), 1);
    for (std::size_t i = 0; i < posterior.size(); ++i) {
      sizes = std::max(sizes, posterior.labels(i).size() + 1);
    }
    joint_.assign(sizes * labels_.size(), 0);
    size_probability_.assign(sizes, 0);
    std::copy(new_sizes_.begin(), new_sizes_.end(), size_probability_.begin());
    for (std::size_t slot = 0; posterior.is_open() && slot < labels_.size(); ++slot) {
      tabulate_new_sets_with(slot, listed.rates[slot]);
    }
    for (std::size_t i = 0; i < posterior.size(); ++i) {
      const Ids labels = posterior.labels(i);
      size_probability_[labels.size()] += posterior.probabilities[i];
      for (const Id label : labels) {
        joint(labels.size(), listed.slots.find(label)) += posterior.probabilities[i];
      }
    }
    possible_.clear();
    for (Id slot = 0; slot < labels_.size(); ++slot) {
      if (listed.p[slot] > 0) {
        possible_.push_back(slot);
      }
    }
  }

  /// The probability of a new set of each size, built up a label at a time.
  void find_new_sizes(const Posterior<Scalar>& posterior, const Marginals<Scalar>& listed) {
    const double unlisted = std::min(listed.unlisted_rate(posterior), 500.0);
    new_sizes_.assign(1, std::exp(-unlisted));
    for (double size = 1; unlisted > 0 && (size < unlisted || new_sizes_.back() > negligible);
         ++size) {
      new_sizes_.push_back(new_sizes_.back() * unlisted / size);
    }
    for (const double rate : listed.rates) {
      double smaller = 0;
      for (double& p : new_sizes_) {
        p += rate * (std::exchange(smaller, p) - p);
      }
      if (rate * smaller > negligible) {
        new_sizes_.push_back(rate * smaller);
      }
    }
    for (double& p : new_sizes_) {
      p = p > negligible ? p * static_cast<double>(posterior.new_set.probability) : 0;
    }
  }

  /// Takes one label back out of `new_sizes_`, in the direction in which errors shrink. With R for
  /// the sizes without it, P(s) = (1 − rate)·R(s) + rate·R(s − 1), and the last term is wanted.
  void tabulate_new_sets_with(std::size_t slot, double rate) {
    double with = 0;
    const double odds = rate <= 0.5 ? rate / (1 - rate) : (1 - rate) / rate;
    for (std::size_t step = 1; step < new_sizes_.size(); ++step) {
      const std::size_t size = rate <= 0.5 ? step : new_sizes_.size() - step;
      with = rate <= 0.5 ? odds * (new_sizes_[size - 1] - with) : new_sizes_[size] - odds * with;
      joint(size, slot) = static_cast<Scalar>(with > negligible ? with : 0);
    }
  }

  Scalar& joint(std::size_t size, std::size_t slot) { return joint_[size * labels_.size() + slot]; }

  /// Moves the best k slots to the front of `possible_`, and returns their expected F1.
  Scalar choose(std::size_t k) {
    gains_.assign(labels_.size(), 0);
    for (std::size_t size = 1; size < size_probability_.size(); ++size) {
      if (size_probability_[size] > 0) {
        add_scaled<Scalar>(2 / static_cast<Scalar>(size + k), &joint(size, 0), gains_);
      }
    }
    Id* const first = possible_.data();
    Id* const last = first + k - 1;
    std::nth_element(first, last, first + possible_.size(), [&](Id a, Id b) {
      return gains_[a] != gains_[b] ? gains_[a] > gains_[b] : labels_[a] < labels_[b];
    });
    std::sort(first, last + 1);  // One order of summing, in any standard library.
    Scalar f1 = 0;
    std::for_each(first, last + 1, [&](Id slot) { f1 += gains_[slot]; });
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

  Ids labels_;            // By slot.
  Buffer<Scalar> joint_;  // By size, then by slot.
  Buffer<Scalar> size_probability_;
  std::vector<double> new_sizes_;
  Buffer<Scalar> gains_;
  std::vector<Id> possible_;  // The slots of the labels that can be on.
};

}  // namespace hashcrbm::detail
