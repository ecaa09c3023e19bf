#pragma once

#include <algorithm>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/posterior/decisions/f1_maximiser.hpp>
#include <span>
#include <vector>

namespace hashcrbm {

/// A label, and its probability as `predict_proba` gives it.
struct RankedLabel {
  Id label = 0;
  double probability = 0;

  bool operator==(const RankedLabel&) const = default;
};

namespace detail {

/// Keeps the `count` most probable, in order. A tie goes to the lower label.
inline void keep_likeliest(std::vector<RankedLabel>& labels, std::size_t count) {
  const auto end = labels.begin() + static_cast<std::ptrdiff_t>(std::min(count, labels.size()));
  std::partial_sort(labels.begin(), end, labels.end(), [](RankedLabel a, RankedLabel b) {
    return a.probability != b.probability ? a.probability > b.probability : a.label < b.label;
  });
  labels.erase(end, labels.end());
}

}  // namespace detail

/// The `count` most probable labels in a row of any model's `predict_proba`, most probable first.
template <Real Scalar>
std::vector<RankedLabel> top_labels(std::span<const Scalar> probabilities, std::size_t count) {
  std::vector<RankedLabel> labels;
  for (const Scalar p : probabilities) {
    labels.push_back({static_cast<Id>(labels.size()), static_cast<double>(p)});
  }
  detail::keep_likeliest(labels, count);
  return labels;
}

/// Makes decisions, and holds the scratch space for them. What it returns is valid until its next
/// call. Its cost follows the labels that the posterior names, not all that the model has.
template <Real Scalar>
class Decider {
 public:
  /// The labels decided on, ascending. An empty rule stands for `marginal`.
  Ids operator()(const Posterior<Scalar>& posterior, Index label_count, DecisionRule rule) {
    if (rule.decision == Decision::joint) {
      return posterior.mode();
    }
    listed_.compute(posterior);
    if (rule.decision == Decision::f1) {
      maximise_f1_(posterior, listed_, labels_);
      return labels_;
    }
    labels_.clear();
    if (rule.threshold || rule.decision > Decision::marginal) {
      add_above_thresholds(posterior, label_count, rule);
    } else {
      for (std::size_t slot = 0; slot < listed_.p.size(); ++slot) {
        if (2 * listed_.p[slot] > 1) {
          labels_.push_back(listed_.slots.ids()[slot]);
        }
      }
    }
    std::sort(labels_.data(), labels_.data() + labels_.size());
    return labels_;
  }

  /// The `count` most probable labels, or all that there are, most probable first.
  std::span<const RankedLabel> top_labels(const Posterior<Scalar>& posterior, Index label_count,
                                          std::size_t count) {
    listed_.compute(posterior);
    ranked_.clear();
    const auto add = [&](Id label, Scalar marginal) {
      ranked_.push_back({label, static_cast<double>(posterior.reported(label, marginal))});
    };
    for (std::size_t slot = 0; slot < listed_.p.size(); ++slot) {
      add(listed_.slots.ids()[slot], listed_.p[slot]);
    }
    for_each_unlisted(posterior, label_count, [&](Id label, Scalar marginal) {
      add(label, marginal);
      return ranked_.size() - listed_.p.size() < count;
    });
    detail::keep_likeliest(ranked_, count);
    return ranked_;
  }

 private:
  /// Calls `visit(label, marginal)` for the labels that the posterior does not name. If they have
  /// base rates, the likeliest comes first, and it stops once `visit` returns false.
  void for_each_unlisted(const Posterior<Scalar>& posterior, Index label_count, auto visit) const {
    const BaseRates* const base = posterior.new_set.others;
    for (Id rank = 0; rank < detail::to_size(label_count); ++rank) {
      const Id label = base != nullptr ? base->likeliest_first[rank] : rank;
      if (listed_.slots.find(label) == detail::Slots::none &&
          !visit(label, posterior.new_set.probability * posterior.base_rate(label)) &&
          base != nullptr) {
        return;
      }
    }
  }

  void add_above_thresholds(const Posterior<Scalar>& posterior, Index label_count,
                            DecisionRule rule) {
    const std::span<const float> own =
        posterior.thresholds(rule.decision.value_or(Decision::marginal));
    detail::require(rule.threshold || !own.empty(),
                    rule.decision == Decision::precision
                        ? "the model has no target precision: train it with one"
                        : "the model has no thresholds for macro F1: train it again");
    const auto add_if_above = [&](Id label, Scalar marginal) {
      const auto threshold = own.empty() ? static_cast<Scalar>(rule.threshold.value_or(1))
                                         : static_cast<Scalar>(own[label]);
      const Scalar p = posterior.reported(label, marginal);
      if (p >= threshold) {
        labels_.push_back(label);
      }
      // Whether a less probable label could still reach its threshold.
      return p >= threshold || (!own.empty() && static_cast<float>(p) >=
                                                    static_cast<float>(detail::lowest_threshold));
    };
    for (std::size_t slot = 0; slot < listed_.p.size(); ++slot) {
      add_if_above(listed_.slots.ids()[slot], listed_.p[slot]);
    }
    for_each_unlisted(posterior, label_count, add_if_above);
  }

  detail::Marginals<Scalar> listed_;
  detail::F1Maximiser<Scalar> maximise_f1_;
  std::vector<Id> labels_;
  std::vector<RankedLabel> ranked_;
};

}  // namespace hashcrbm
