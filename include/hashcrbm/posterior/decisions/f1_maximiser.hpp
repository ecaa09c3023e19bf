#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/lanes.hpp>
#include <hashcrbm/core/select.hpp>
#include <hashcrbm/posterior/decisions/marginals.hpp>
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
      const Scalar f1 = choose(k, listed.slots);
      if (f1 > best_f1) {
        best_f1 = f1;
        best.resize(k);
        std::transform(ranked_.data(), ranked_.data() + k, best.begin(),
                       [](Ranked key) { return static_cast<Id>(key); });
      }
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
    if (posterior.is_open()) {
      tabulate_new_sets(listed.rates);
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

  /// Takes each label back out of `new_sizes_`, in the direction in which errors shrink. With R for
  /// the sizes without it, P(s) = (1 − rate)·R(s) + rate·R(s − 1), and the last term is wanted.
  void tabulate_new_sets(std::span<const Scalar> rates) {
    const auto kept = [](double p) { return static_cast<Scalar>(p > negligible ? p : 0); };
    odds_.resize(rates.size());
    std::transform(rates.begin(), rates.end(), odds_.begin(),
                   [](double rate) { return std::min(rate, 1 - rate) / std::max(rate, 1 - rate); });
    // Upwards suits a rate up to ½, which is nearly all of them, so they go side by side.
    with_.assign(rates.size(), 0);
    for (std::size_t size = 1; size < new_sizes_.size(); ++size) {
      for (std::size_t slot = 0; slot < rates.size(); ++slot) {
        with_[slot] = odds_[slot] * (new_sizes_[size - 1] - with_[slot]);
        joint(size, slot) = kept(with_[slot]);
      }
    }
    for (std::size_t slot = 0; slot < rates.size(); ++slot) {
      double with = 0;
      for (std::size_t size = new_sizes_.size() - 1; 2 * rates[slot] > 1 && size > 0; --size) {
        with = new_sizes_[size] - odds_[slot] * with;
        joint(size, slot) = kept(with);
      }
    }
  }

  Scalar& joint(std::size_t size, std::size_t slot) { return joint_[size * labels_.size() + slot]; }

  /// Puts the best k labels first in `ranked_`, and returns their expected F1.
  Scalar choose(std::size_t k, const Slots& slots) {
    gains_.assign(labels_.size(), 0);
    for (std::size_t size = 1; size < size_probability_.size(); ++size) {
      if (size_probability_[size] > 0) {
        add_scaled<Scalar>(2 / static_cast<Scalar>(size + k), &joint(size, 0), gains_);
      }
    }
    ranked_.resize(possible_.size());
    for (std::size_t i = 0; i < possible_.size(); ++i) {
      ranked_[i] = by_score(static_cast<float>(gains_[possible_[i]]), labels_[possible_[i]]);
    }
    select_lowest(ranked_, k, false);
    Scalar f1 = 0;
    for (const Ranked key : std::span(ranked_).first(k)) {
      f1 += gains_[slots.find(static_cast<Id>(key))];
    }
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
  std::vector<double> odds_;  // By slot, as the next two are.
  std::vector<double> with_;
  Buffer<Scalar> gains_;
  std::vector<Ranked> ranked_;
  std::vector<Id> possible_;  // The slots of the labels that can be on.
};

}  // namespace hashcrbm::detail
