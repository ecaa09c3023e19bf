#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <hashcrbm/decision/posterior.hpp>
#include <hashcrbm/scoring/scorer.hpp>
#include <hashcrbm/training/fold.hpp>
#include <hashcrbm/training/gradient.hpp>
#include <hashcrbm/training/held_out.hpp>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace hashcrbm {

/// The paper's objective: −log p(v | u), with p normalised over the support V(u) alone. Its
/// gradient needs no sampling,
///
///     ∇F(v, u) − Σ_{z ∈ V(u)} p(z | u) ∇F(z, u) = −Σ_z w(z) ∇F(z, u),  w(z) = p(z | u) − [z = v]
///
/// and −∇F(z, u) is z for b, σ(a + c) for a, and their outer product for Wᵛʰ.
///
/// A row with unknown labels contributes the total probability of the candidates that agree with
/// its known ones. [z = v] then becomes the posterior among those candidates.
///
/// `data` and `fold` must outlive it.
template <Real Scalar, Scorer<Scalar> S>
class RestrictedLikelihood {
 public:
  RestrictedLikelihood(const TrainingData<Scalar>& data, const Fold& fold, Index hidden)
      : data_(&data), fold_(&fold), scorer_(data.sets.size(), hidden) {}

  double differentiate(const ConditionalRBM<Scalar>& rbm, Ids rows, Matrix<Scalar>& activations,
                       Matrix<Scalar>& coupling, ThreadPool& pool) {
    const Ids needed = cache_candidates(rbm, rows, pool);

    // The parts and the order of their sum depend on the batch alone, not on the threads.
    parts_.resize((rows.size() + part_rows - 1) / part_rows);
    pool.for_ranges(std::ssize(rows), part_rows, [&](Index begin, Index end) {
      Part& part = parts_[detail::to_size(begin) / part_rows];
      part.loss = 0;
      part.coupling.setZero(rbm.visible(), rbm.hidden());
      part.rows_with_set.resize(data_->sets.size());
      for (Index i = begin; i < end; ++i) {
        weigh(rows[detail::to_size(i)], detail::row_span(activations, i), part,
              detail::to_size(i - begin));
      }
      accumulate(part, needed, activations, begin);
    });
    double loss = 0;
    coupling.setZero(rbm.visible(), rbm.hidden());
    for (const Part& part : parts_) {
      loss += part.loss;
      coupling += part.coupling;
    }
    return loss;
  }

  /// The Brier score of the held-out rows. The likelihood itself would not do, being 0 whenever
  /// the true set is no candidate.
  std::optional<double> held_out_score(const ConditionalRBM<Scalar>& rbm, const Features<Scalar>& X,
                                       ThreadPool& pool) {
    if (fold_->held_out.empty()) {
      return std::nullopt;
    }
    return detail::brier_score(held_out_marginals(rbm, X, pool), data_->Y, fold_->held_out);
  }

  /// The label probabilities of each held-out row.
  Matrix<Scalar> held_out_marginals(const ConditionalRBM<Scalar>& rbm, const Features<Scalar>& X,
                                    ThreadPool& pool) {
    const Ids rows = fold_->held_out;
    cache_candidates(rbm, rows, pool);
    Matrix<Scalar> p(std::ssize(rows), rbm.visible());
    pool.for_ranges(p.rows(), 128, [&](Index begin, Index end) {
      const Ids some(rows.begin() + begin, rows.begin() + end);
      Matrix<Scalar> activations = rbm.bias.replicate(end - begin, 1);
      detail::add_product(X.select(some), rbm.input_weights, activations, 0, end - begin);
      Scoring<Scalar, S> scoring;
      for (Index i = 0; const Id row : some) {
        const Ids candidates = fold_->candidates(row);
        scoring.score(scorer_, data_->sets, candidates, detail::row_span(activations, i),
                      rbm.hidden());
        softmax<Scalar>(scoring.scores);
        Posterior<Scalar>{&data_->sets, candidates, scoring.scores}.marginals(
            detail::row_span(p, begin + i++));
      }
    });
    return p;
  }

 private:
  static constexpr std::size_t part_rows = 32;

  /// A few rows of the batch: one thread's work. They share the cost of visiting a label set.
  struct alignas(64) Part {
    double loss = 0;
    Matrix<Scalar> coupling;
    std::array<Scoring<Scalar, S>, part_rows> rows;
    std::vector<std::uint32_t> rows_with_set;  // Bit i: row i gives this label set some weight.
    std::vector<std::size_t> agreeing;
    Buffer<Scalar> targets;  // The posterior among the agreeing candidates.
    Buffer<Scalar> by_drive;
  };

  /// The weights have moved, so the table is stale. Only the rows that this batch reads are redone.
  Ids cache_candidates(const ConditionalRBM<Scalar>& rbm, Ids rows, ThreadPool& pool) {
    supports_.clear();
    for (const Id row : rows) {
      supports_.insert(fold_->support_of_row[row]);
    }
    // Supports overlap heavily, so marking bytes is cheaper than inserting into a set.
    is_needed_.assign(data_->sets.size(), 0);
    std::uint8_t* const marks = is_needed_.data();
    for (const Id support : supports_.unsorted()) {
      for (const Id set : fold_->supports[support]) {
        marks[set] = 1;
      }
    }
    needed_.resize(is_needed_.size());
    std::size_t count = 0;
    for (Id set = 0; set < needed_.size(); ++set) {
      needed_[count] = set;
      count += marks[set];
    }
    const Ids ids = Ids(needed_).first(count);
    pool.for_ranges(std::ssize(ids), 128, [&](Index begin, Index end) {
      cache_drives(rbm, data_->sets, Ids(ids.begin() + begin, ids.begin() + end), scorer_);
    });
    return ids;
  }

  /// Calls `visit(i)` for each candidate that agrees with the row's known labels.
  void for_each_agreeing(Id row, Ids candidates, const auto& visit) const {
    const auto own = std::ranges::lower_bound(candidates, data_->set_of_row[row]);
    const auto first = detail::to_size(own - candidates.begin());
    visit(first);
    if (!data_->Y.unknown(row).empty()) {
      // The others have more labels than the row's own set, and so come after it.
      for (std::size_t i = first + 1; i < candidates.size(); ++i) {
        if (data_->Y.agrees(row, data_->sets[candidates[i]])) {
          visit(i);
        }
      }
    }
  }

  /// Leaves w(z) of the candidates that matter at the front of the row's scores, and marks them.
  void weigh(Id row, std::span<Scalar> activations, Part& part, std::size_t slot) const {
    const Ids candidates = fold_->candidates(row);
    Scoring<Scalar, S>& scoring = part.rows[slot];
    scoring.score(scorer_, data_->sets, candidates, activations, part.coupling.cols());
    std::ranges::fill(activations, Scalar{0});

    const std::span<Scalar> weights = scoring.scores;
    part.agreeing.clear();
    part.targets.clear();
    for_each_agreeing(row, candidates, [&](std::size_t i) {
      part.agreeing.push_back(i);
      part.targets.push_back(weights[i]);
    });
    part.loss += static_cast<double>(softmax(weights) - softmax<Scalar>(part.targets));
    for (std::size_t i = 0; i < part.agreeing.size(); ++i) {
      weights[part.agreeing[i]] -= part.targets[i];
    }

    std::size_t kept = 0;
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      // Probabilities sum to 1, so a smaller weight than this is lost in their rounding.
      const bool matters = std::abs(weights[i]) > std::numeric_limits<Scalar>::epsilon();
      part.rows_with_set[candidates[i]] |= static_cast<std::uint32_t>(matters) << slot;
      weights[kept] = weights[i];
      kept += static_cast<std::size_t>(matters);
    }
  }

  /// Sums −w(z) ∇F(z, u) one label set at a time, so that the set's table row is read once, and
  /// its labels' rows of the coupling are written once, for all the rows that have it.
  void accumulate(Part& part, Ids sets, Matrix<Scalar>& delta, Index first_row) const {
    const std::size_t hidden = detail::to_size(part.coupling.cols());
    std::array<std::size_t, part_rows> next{};
    part.by_drive.assign(hidden, 0);
    for (const Id set : sets) {
      std::uint32_t rows = std::exchange(part.rows_with_set[set], 0);
      if (rows == 0) {
        continue;
      }
      const Ids labels = data_->sets[set];
      for (; rows != 0; rows &= rows - 1) {
        const auto slot = detail::to_size(std::countr_zero(rows));
        const Scalar weight = part.rows[slot].scores[next[slot]++];
        const auto by_activation = detail::row_span(delta, first_row + static_cast<Index>(slot));
        scorer_.add_gradient(part.rows[slot].query, set, weight, by_activation.first(hidden),
                             part.by_drive);
        for (const Id label : labels) {
          by_activation[hidden + label] += weight;
        }
      }
      move_to_labels(part, labels);
    }
  }

  /// Adds `by_drive` to the coupling's row of each label, and leaves it 0.
  static void move_to_labels(Part& part, Ids labels) {
    Scalar* const from = part.by_drive.data();
    Scalar* const to = part.coupling.data();
    const std::size_t hidden = part.by_drive.size();
    std::size_t j = 0;
    const auto move_blocks = [&]<int Width>(std::integral_constant<int, Width> /*width*/) {
      using Block = Eigen::Array<Scalar, 1, Width>;
      for (; j + Width <= hidden; j += Width) {
        const Block block = Block::Map(from + j);
        Block::Map(from + j).setZero();
        for (const Id label : labels) {
          Block::Map(to + label * hidden + j) += block;
        }
      }
    };
    move_blocks(std::integral_constant<int, 32>{});
    move_blocks(std::integral_constant<int, 1>{});
  }

  const TrainingData<Scalar>* data_;
  const Fold* fold_;
  S scorer_;
  IdSet supports_;
  std::vector<std::uint8_t> is_needed_;
  std::vector<Id> needed_;
  std::vector<Part> parts_;
};

}  // namespace hashcrbm
