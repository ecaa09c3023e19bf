#pragma once

#include <cstdint>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/decision/f1_maximiser.hpp>
#include <hashcrbm/decision/posterior.hpp>
#include <vector>

namespace hashcrbm {

/// How a posterior becomes one label set. Each rule is the best for one measure.
enum class Decision : std::uint8_t {
  marginal,  ///< Each label whose probability exceeds ½, for Hamming loss. May be no candidate.
  joint,     ///< The most probable candidate, for subset accuracy.
  f1,        ///< The set of highest expected F1, for example-based F1.
};

/// Makes decisions, and holds the scratch space for them.
template <Real Scalar>
class Decider {
 public:
  /// The labels decided on, ascending, valid until the next call.
  Ids operator()(const Posterior<Scalar>& posterior, Index label_count, Decision decision) {
    switch (decision) {
      case Decision::marginal:
        return above_half(posterior, label_count);
      case Decision::joint:
        return posterior.mode();
      case Decision::f1:
        maximise_f1_(posterior, label_count, labels_);
        return labels_;
    }
    throw InvalidInput("the decision must be marginal, joint or f1");
  }

 private:
  Ids above_half(const Posterior<Scalar>& posterior, Index label_count) {
    marginals_.resize(detail::to_size(label_count));
    posterior.marginals(marginals_);
    labels_.clear();
    for (Id label = 0; label < marginals_.size(); ++label) {
      if (2 * marginals_[label] > 1) {
        labels_.push_back(label);
      }
    }
    return labels_;
  }

  Buffer<Scalar> marginals_;
  std::vector<Id> labels_;
  detail::F1Maximiser<Scalar> maximise_f1_;
};

}  // namespace hashcrbm
