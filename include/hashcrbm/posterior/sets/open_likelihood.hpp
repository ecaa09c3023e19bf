#pragma once

#include <hashcrbm/core/random.hpp>
#include <hashcrbm/core/thread_pool.hpp>
#include <hashcrbm/posterior/sets/set_examples.hpp>
#include <optional>
#include <vector>

namespace hashcrbm::detail {

/// The likelihood of `SetExamples` as an `Objective` for the RBM, with θ held fixed. The RBM has no
/// inputs, so a batch sums w(z) for each set, and then visits each set once.
template <Real Scalar>
class OpenLikelihood {
 public:
  /// `units` is from `SetModel::as_visible_units`. The examples' θ is fixed. All but `scorer`,
  /// which may be null, must outlive it.
  OpenLikelihood(const SetExamples<Scalar>& examples, const LabelSets& units, Ids held_out,
                 const ScorerType<Scalar>* scorer)
      : examples_(&examples),
        units_(&units),
        held_out_(held_out),
        energies_(units, scorer),
        shares_(units.size()),
        slopes_(units.size()) {}

  static void shuffle(std::vector<Id>& rows, Random& random) { random.shuffle(rows); }

  /// All rows have the same activations, so the first gets the derivative of the whole batch.
  double differentiate(const ConditionalRBM<Scalar>& rbm, Ids rows, Matrix<Scalar>& activations,
                       Matrix<Scalar>& coupling, ThreadPool& /*pool*/) {
    const double loss = total_loss(rbm, rows);
    const std::size_t hidden = to_size(rbm.hidden());
    activations.setZero();
    coupling.setZero(rbm.visible(), rbm.hidden());
    const std::span<Scalar> delta = row_span(activations, 0);
    for (const Id id : needed_.unsorted()) {
      by_drive_.assign(hidden, 0);
      energies_.add_gradient(id, slopes_[id], delta.first(hidden), by_drive_);
      for (const Id unit : (*units_)[id]) {
        delta[hidden + unit] += slopes_[id];
        add_scaled(Scalar{1}, by_drive_.data(), row_span(coupling, unit));
      }
    }
    return loss;
  }

  /// The mean loss of the held-out rows.
  std::optional<double> held_out_score(const ConditionalRBM<Scalar>& rbm,
                                       const Features<Scalar>& /*X*/, ThreadPool& /*pool*/) {
    return held_out_.empty()
               ? std::nullopt
               : std::optional(total_loss(rbm, held_out_) / static_cast<double>(held_out_.size()));
  }

 private:
  /// Also finds its derivative by −F of each of the `needed_` lists of `units`. Set z is list z +
  /// 1, and list 0, the empty set, is subtracted from all of them.
  double total_loss(const ConditionalRBM<Scalar>& rbm, Ids rows) {
    needed_.clear();
    needed_.insert(0);
    for (const Id row : rows) {
      for (const Id set : examples_->candidates(row)) {
        needed_.insert(set + 1);
      }
    }
    const Ids ids = needed_.sorted();
    const std::span<const Scalar> shares = energies_.compute(rbm, ids);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      shares_[ids[i]] = shares[i];
      slopes_[ids[i]] = 0;
    }
    double loss = 0;
    for (const Id row : rows) {
      examples_->evaluate(row, std::span(shares_).subspan(1), outcome_);
      loss += outcome_.loss;
      for (std::size_t i = 0; const Id set : examples_->candidates(row)) {
        slopes_[set + 1] += outcome_.slope(i);
        slopes_[0] -= outcome_.slope(i++);
      }
    }
    return loss;
  }

  const SetExamples<Scalar>* examples_;
  const LabelSets* units_;
  Ids held_out_;
  SetEnergies<Scalar> energies_;
  IdSet needed_;
  std::vector<Scalar> shares_;  // It and `slopes_` are by list of `units`.
  std::vector<Scalar> slopes_;
  typename SetExamples<Scalar>::Outcome outcome_;
  Buffer<Scalar> by_drive_;
};

}  // namespace hashcrbm::detail
