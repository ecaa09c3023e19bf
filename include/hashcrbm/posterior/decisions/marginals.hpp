#pragma once

#include <algorithm>
#include <hashcrbm/core/slots.hpp>
#include <hashcrbm/posterior/posterior.hpp>

namespace hashcrbm::detail {

/// The marginals of the labels that a posterior names: those of its candidates, and those that have
/// a rate of their own. It costs what they do, however many labels the model has.
template <Real Scalar>
struct Marginals {
  Slots slots;
  Buffer<Scalar> rates;  ///< By slot, under the new set's q.
  Buffer<Scalar> p;      ///< By slot, under the posterior.

  /// Also lists the labels in `more`.
  void compute(const Posterior<Scalar>& posterior, Ids more = {}) {
    const NewSet<Scalar>& new_set = posterior.new_set;
    slots.clear();
    rates.assign(new_set.rates.begin(), new_set.rates.end());
    p.clear();
    for (const Id label : new_set.labels) {
      p.push_back(new_set.probability * rates[slots.insert(label)]);
    }
    const auto marginal_of = [&](Id label) -> Scalar& {
      const Id slot = slots.insert(label);
      if (slot == p.size()) {
        p.push_back(new_set.probability * rates.emplace_back(posterior.base_rate(label)));
      }
      return p[slot];
    };
    for (std::size_t i = 0; i < posterior.size(); ++i) {
      for (const Id label : posterior.labels(i)) {
        Scalar& total = marginal_of(label);
        total = std::min(total + posterior.probabilities[i], Scalar{1});
      }
    }
    for (const Id label : more) {
      marginal_of(label);
    }
  }

  /// Under q, how many of the labels that are not listed are on, on average.
  [[nodiscard]] double unlisted_rate(const Posterior<Scalar>& posterior) const {
    const BaseRates* const base = posterior.new_set.others;
    if (base == nullptr || p.size() == base->rates.size()) {
      return 0;
    }
    double rate = base->total;
    for (const Id label : slots.ids()) {
      rate -= base->rates[label];
    }
    return std::max(rate, 0.0);
  }
};

}  // namespace hashcrbm::detail
