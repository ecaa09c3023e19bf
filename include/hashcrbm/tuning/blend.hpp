#pragma once

#include <algorithm>
#include <hashcrbm/decision/posterior.hpp>
#include <hashcrbm/kernel/kernel_map.hpp>
#include <hashcrbm/kernel/neighbour_vote.hpp>
#include <hashcrbm/report/held_out.hpp>
#include <hashcrbm/training/fold.hpp>
#include <hashcrbm/tuning/policy.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// Builds up a model on the held-out rows: it starts from the best setting's label probabilities
/// and mixes in whatever improves them. Rows are those of one fold after another.
template <Real Scalar>
class Blend {
 public:
  /// Of each label, one row after another.
  using Probabilities = std::vector<Scalar>;

  /// Which of several alternatives was mixed in, and at what share.
  struct Mixed {
    std::size_t which = 0;
    double share = 0;
  };

  /// `data` and `folds` must outlive it.
  Blend(const TrainingData<Scalar>& data, std::span<const Fold> folds, Probabilities best)
      : data_(&data), folds_(folds), p_(std::move(best)) {
    for (const Fold& fold : folds) {
      rows_.insert(rows_.end(), fold.held_out.begin(), fold.held_out.end());
    }
  }

  /// Mixes in one of `others` if that is clearly better. An empty one is passed over.
  std::optional<Mixed> mix_in(const std::vector<Probabilities>& others) {
    double best = brier_score<Scalar>(p_, data_->Y, rows_) * (1 - tuning_policy.min_blend_gain);
    std::optional<Mixed> mixed;
    for (std::size_t which = 0; which < others.size(); ++which) {
      for (const double share : {0.125, 0.25, 0.375, 0.5}) {
        const double score =
            others[which].empty()
                ? best
                : brier_score<Scalar>(mixture(others[which], share), data_->Y, rows_);
        if (score < best) {
          best = score;
          mixed = {which, share};
        }
      }
    }
    if (mixed) {
      p_ = mixture(others[mixed->which], mixed->share);
    }
    return mixed;
  }

  /// Mixes in the neighbours' vote if that is clearly better. Row i must be landmark i.
  NeighbourVote add_vote(const KernelMap<Scalar>& kernel, ThreadPool& pool) {
    const std::vector<double> sharpness{7, 14, 28};
    std::vector<Probabilities> votes(sharpness.size());
    NeighbourVote vote{.share = 1, .set_of_landmark = data_->set_of_row};
    pool.for_each(votes.size(), [&](std::size_t i) {
      NeighbourVote alone = vote;
      alone.sharpness = sharpness[i];
      votes[i] = predictions_of(alone, kernel);
    });
    const std::optional<Mixed> mixed = mix_in(votes);
    if (!mixed) {
      return {};
    }
    vote.share = mixed->share;
    vote.sharpness = sharpness[mixed->which];
    return vote;
  }

  /// The strength of `smoothing` that gives the lowest log loss.
  [[nodiscard]] double best_strength(Smoothing smoothing) const {
    std::vector<std::pair<double, double>> loss_and_strength;
    for (const double strength : {0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5}) {
      smoothing.strength = strength;
      loss_and_strength.emplace_back(scores(smoothing).log_loss, strength);
    }
    return std::min_element(loss_and_strength.begin(), loss_and_strength.end())->second;
  }

  [[nodiscard]] HeldOutScores scores(const Smoothing& smoothing) const {
    Probabilities p = p_;
    for (Index row = 0; row < std::ssize(rows_); ++row) {
      smoothing.apply(row_of(p, row));
    }
    return held_out_scores<Scalar>(p, data_->Y, rows_);
  }

  [[nodiscard]] std::size_t rows() const { return rows_.size(); }

 private:
  [[nodiscard]] Probabilities mixture(const Probabilities& other, double share) const {
    Probabilities p = p_;
    for (std::size_t i = 0; i < p.size(); ++i) {
      p[i] += static_cast<Scalar>(share) * (other[i] - p[i]);
    }
    return p;
  }

  [[nodiscard]] std::span<Scalar> row_of(Probabilities& p, Index row) const {
    return {p.data() + row * data_->Y.cols(), to_size(data_->Y.cols())};
  }

  /// Where no neighbour has a candidate, the vote leaves the probabilities as they are.
  [[nodiscard]] Probabilities predictions_of(const NeighbourVote& vote,
                                             const KernelMap<Scalar>& kernel) const {
    Probabilities p = p_;
    Buffer<Scalar> similarities(to_size(kernel.size()));
    Buffer<Scalar> votes;
    Index i = 0;
    for (const Fold& fold : folds_) {
      for (const Id row : fold.held_out) {
        kernel.similarities(data_->X.row(row), similarities);
        for (const Id hidden : fold.held_out) {
          similarities[hidden] = 0;
        }
        votes.assign(fold.candidates(row).size(), 0);
        vote.mix_into<Scalar>(votes, fold.candidates(row), similarities);
        if (std::ranges::max(votes) > 0) {
          Posterior<Scalar>{&data_->sets, fold.candidates(row), votes}.marginals(row_of(p, i));
        }
        ++i;
      }
    }
    return p;
  }

  const TrainingData<Scalar>* data_;
  std::span<const Fold> folds_;
  std::vector<Id> rows_;
  Probabilities p_;
};

}  // namespace hashcrbm::detail
