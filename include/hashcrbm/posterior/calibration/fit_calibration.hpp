#pragma once

#include <algorithm>
#include <array>
#include <hashcrbm/core/quantile.hpp>
#include <hashcrbm/core/workers.hpp>
#include <hashcrbm/fitting/logistic.hpp>
#include <hashcrbm/posterior/held_out_rows.hpp>
#include <numeric>
#include <vector>

namespace hashcrbm::detail {

/// Fits a `Calibration` to the known labels on the shortlists of held-out rows.
template <Real Scalar>
class CalibrationFit {
 public:
  /// All must outlive it.
  CalibrationFit(const HeldOutRows<Scalar>& held_out, const Labels& Y, const LabelSets& sets,
                 bool uses_votes)
      : held_out_(&held_out), labels_(&Y), sets_(&sets), uses_votes_(uses_votes) {}

  Calibration<Scalar> run(Workers& workers) && {
    const std::size_t examples = held_out_->shortlists.joined().size();
    const std::size_t stride = examples / max_shared_examples + 1;
    thinning_ = static_cast<Id>(std::min<std::size_t>(examples / examples_per_thinning + 1, 8));
    if (place_knots(&LabelScore<Scalar>::score, fitted_.score)) {
      place_knots(&LabelScore<Scalar>::path, fitted_.path);
      fit_shared(stride);
      fit_own(workers);
    }
    return std::move(fitted_);
  }

 private:
  using Fitted = Calibration<Scalar>;
  using Terms = typename Fitted::Terms;

  static constexpr std::size_t max_shared_examples = 1'000'000;
  static constexpr std::size_t examples_per_thinning = 60'000;
  static constexpr std::size_t unthinned_ranks = 8;
  static constexpr std::size_t rows_for_knots = 2000;
  /// A label that is on in fewer held-out rows keeps the shared calibration.
  static constexpr std::size_t min_rows_to_correct = 5;

  /// Calls `visit(terms, rank, label, is_on, weight)` for the known labels of every `stride`-th
  /// row. Far down a shortlist nearly all are off, and there one stands for `thinning_` of them.
  void for_each_example(std::size_t stride, auto visit) const {
    BallVotes<Scalar> votes;
    Slots on;
    Terms terms;
    for (std::size_t i = 0; i < held_out_->size(); i += stride) {
      const Id row = held_out_->rows[i];
      votes.count(uses_votes_ ? held_out_->neighbours[i] : std::span<const Neighbour>(), *sets_);
      const typename Fitted::Context context{held_out_->shortlists[i], votes,
                                             held_out_->log_frequencies[held_out_->folds[i]]};
      fitted_.find_terms(context, terms);
      on.clear();
      for (const Id label : labels_->on(row)) {
        on.insert(label);
      }
      for (std::size_t rank = 0; rank < context.shortlist.size(); ++rank) {
        const Id label = context.shortlist[rank].label;
        const bool is_on = on.find(label) != Slots::none;
        const Id stands_for = is_on || rank < unthinned_ranks ? 1 : thinning_;
        if (static_cast<Id>(i / stride + rank) % stands_for == 0 &&
            !has_id(labels_->unknown(row), label)) {
          visit(terms, rank, label, is_on, labels_->weight(row) * stands_for);
        }
      }
    }
  }

  /// The knots go where labels are on, which is where a probability matters. Returns false if there
  /// is nothing to learn from.
  bool place_knots(Scalar LabelScore<Scalar>::* member, auto& pieces) const {
    for (const LabelScore<Scalar>& entry : held_out_->shortlists.joined()) {
      pieces.range.extend(entry.*member);
    }
    std::vector<double> on;
    std::vector<double> off;
    const std::size_t stride = held_out_->size() / rows_for_knots + 1;
    for (std::size_t i = 0; i < held_out_->size(); ++i) {
      const Id row = held_out_->rows[i];
      // Either value may be rare, so rows are passed over only once both have been met often.
      if (i % stride != 0 && std::min(on.size(), off.size()) >= rows_for_knots / 2) {
        continue;
      }
      for (const LabelScore<Scalar>& entry : held_out_->shortlists[i]) {
        if (!has_id(labels_->unknown(row), entry.label)) {
          (has_id(labels_->on(row), entry.label) ? on : off)
              .push_back(static_cast<double>(entry.*member));
        }
      }
    }
    if (on.empty() || off.empty()) {
      return false;
    }
    const double low = std::min(quantile(off, 0.25), quantile(on, 0.25));
    const double high = std::max(quantile(off, 0.75), quantile(on, 0.75));
    pieces.centre = static_cast<Scalar>((low + high) / 2);
    pieces.spread = high - low > 1e-12 ? static_cast<Scalar>((high - low) / 3) : 1;
    for (std::size_t i = 0; i < pieces.knots.size(); ++i) {
      const double share =
          static_cast<double>(i + 1) / static_cast<double>(pieces.knots.size() + 1);
      pieces.standard(static_cast<Scalar>(quantile(on, share * share))).store(&pieces.knots[i], 1);
    }
    return true;
  }

  void fit_shared(std::size_t stride) {
    std::vector<Prior> priors(std::tuple_size_v<typename Fitted::SharedTerms>, {0, 0.7});
    std::fill_n(priors.begin(), Fitted::rising_terms, Prior{0, 0.7, true});
    std::fill_n(priors.begin(), Fitted::ScorePieces::size, Prior{2, 3, true});
    priors[Fitted::rising_terms] = {0, 5};  // The constant.
    LogisticRegression<Scalar> regression(priors.size());
    for_each_example(stride,
                     [&](const Terms& terms, std::size_t rank, Id, bool is_on, double weight) {
                       regression.add(terms.shared(rank), is_on, weight);
                     });
    std::vector<double> weights = means_of(priors);
    regression.fit(priors, weights);
    for (const double weight : weights) {
      fitted_.shared.push_back(static_cast<Scalar>(weight));
    }
  }

  void fit_own(Workers& workers) {
    std::vector<Id> rows_on(to_size(labels_->cols()));
    for (const Id row : held_out_->rows) {
      for (const Id label : labels_->on(row)) {
        ++rows_on[label];
      }
    }
    Slots slots;
    for (Id label = 0; label < rows_on.size(); ++label) {
      if (rows_on[label] >= min_rows_to_correct) {
        slots.insert(label);
      }
    }
    constexpr std::array<Prior, std::tuple_size_v<typename Fitted::OwnTerms>> priors{
        {{1, 0.2, true}, {0, 0.3, true}, {0, 0.6, true}, {0, 0.5}}};
    std::vector regressions(slots.ids().size(), LogisticRegression<Scalar>(priors.size()));
    for_each_example(
        1, [&](const Terms& terms, std::size_t rank, Id label, bool is_on, double weight) {
          if (const Id slot = slots.find(label); slot != Slots::none) {
            regressions[slot].add(terms.own(rank), is_on, weight);
          }
        });
    fitted_.ranges.resize(regressions.size());
    for (const LabelScore<Scalar>& entry : held_out_->shortlists.joined()) {
      if (const Id slot = slots.find(entry.label); slot != Slots::none) {
        fitted_.ranges[slot].extend(entry.score);
      }
    }
    fitted_.corrected.assign(slots.ids().begin(), slots.ids().end());
    fitted_.own.resize(std::ssize(regressions), std::ssize(priors));
    const auto parts = workers.map_ranges(0, regressions.size(), [&](auto first, auto last) {
      std::vector<Scalar> part;
      for (std::size_t slot = first; slot < last; ++slot) {
        std::vector<double> weights = means_of(priors);
        regressions[slot].fit(priors, weights);
        for (const double weight : weights) {
          part.push_back(static_cast<Scalar>(weight));
        }
      }
      return part;
    });
    for (Scalar* next = fitted_.own.data(); const std::vector<Scalar>& part : parts) {
      next = std::copy(part.begin(), part.end(), next);
    }
  }

  const HeldOutRows<Scalar>* held_out_;
  const Labels* labels_;
  const LabelSets* sets_;
  bool uses_votes_;
  Id thinning_ = 1;
  Fitted fitted_;
};

/// The factor that turns a label's frequency into its rate when it is off the shortlist: how often
/// such labels were on, over how often their frequencies say.
template <Real Scalar>
double tail_factor(const HeldOutRows<Scalar>& held_out, const Labels& Y,
                   std::span<const double> frequencies) {
  const double total = std::accumulate(frequencies.begin(), frequencies.end(), 0.0);
  double missed = 0.5;
  double expected = held_out.size() > 0 ? 0.5 : total * static_cast<double>(Y.rows());
  for (std::size_t i = 0; i < held_out.size(); ++i) {
    const Id row = held_out.rows[i];
    const double weight = Y.weight(row);
    missed += weight * static_cast<double>(Y.on(row).size());
    expected += weight * total;
    for (const Id label : Y.unknown(row)) {
      expected -= weight * frequencies[label];
    }
    for (const LabelScore<Scalar>& listed : held_out.shortlists[i]) {
      missed -= has_id(Y.on(row), listed.label) ? weight : 0;
      expected -= has_id(Y.unknown(row), listed.label) ? 0 : weight * frequencies[listed.label];
    }
  }
  return missed / std::max(expected, 0.5);
}

}  // namespace hashcrbm::detail
