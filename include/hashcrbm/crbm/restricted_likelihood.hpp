#pragma once

#include <algorithm>
#include <cstdint>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/crbm/any_scorer.hpp>
#include <hashcrbm/crbm/backpropagation.hpp>
#include <hashcrbm/crbm/supports.hpp>
#include <hashcrbm/crbm/thinning.hpp>
#include <hashcrbm/fitting/held_out_scores.hpp>
#include <limits>
#include <optional>
#include <vector>

namespace hashcrbm::detail {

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
/// Most candidates are so improbable that their terms cost far more than they add. Those below
/// `thinning_threshold` are thinned out at random. The loss stays exact, and the gradient
/// is exact on average.
///
/// `data` and `fold` must outlive it.
template <Real Scalar>
class RestrictedLikelihood {
 public:
  /// The noise that this adds to a row's gradient is a small part of that between rows.
  static constexpr Scalar usual_thinning_threshold = Scalar{1} / 32;

  RestrictedLikelihood(const TrainingData<Scalar>& data, const FoldSupports& fold,
                       Scalar thinning_threshold = 0, const ScorerType<Scalar>* scorer = nullptr)
      : data_(&data),
        fold_(&fold),
        scorer_(data.sets.size(), scorer),
        thinning_threshold_(std::max(thinning_threshold, std::numeric_limits<Scalar>::epsilon())) {}

  /// With many label sets, rows picked at random have no candidates in common, and each would fill
  /// its own part of the table. So a few rows that have the same support stay together.
  void shuffle(std::vector<Id>& rows, Random& random) const {
    random.shuffle(rows);
    if (data_->sets.size() > 4096) {
      fold_->gather_by_support(rows, 8, random);
    }
  }

  double differentiate(const ConditionalRBM<Scalar>& rbm, Ids rows, Matrix<Scalar>& activations,
                       Matrix<Scalar>& coupling, ThreadPool& pool) {
    cache_candidates(rbm, rows, pool);
    ++batches_;

    // The parts and the order of their sum depend on the batch alone, not on the threads.
    parts_.resize((rows.size() + part_rows - 1) / part_rows);
    pool.for_ranges(std::ssize(rows), part_rows, [&](Index begin, Index end) {
      Part& part = parts_[to_size(begin) / part_rows];
      const Ids some(rows.begin() + begin, rows.begin() + end);
      score_rows(some, activations, begin, rbm.hidden(), part.rows);
      part.loss = 0;
      part.coupling.setZero(rbm.visible(), rbm.hidden());
      for (Index i = 0; const Id row : some) {
        differentiate_row(row, part.rows[to_size(i)], row_span(activations, begin + i), part);
        ++i;
      }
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
    const Matrix<Scalar> p = held_out_marginals(rbm, X, pool);
    return brier_score(entries_of(p), data_->Y, fold_->held_out);
  }

  /// The label probabilities of each held-out row.
  Matrix<Scalar> held_out_marginals(const ConditionalRBM<Scalar>& rbm, const Features<Scalar>& X,
                                    ThreadPool& pool) {
    const Ids rows = fold_->held_out;
    cache_candidates(rbm, rows, pool);
    Matrix<Scalar> p = Matrix<Scalar>::Zero(std::ssize(rows), rbm.visible());
    pool.for_ranges(p.rows(), 2 * part_rows, [&](Index begin, Index end) {
      const Ids some(rows.begin() + begin, rows.begin() + end);
      Matrix<Scalar> activations = rbm.bias.replicate(end - begin, 1);
      add_product(X.select(some), rbm.input_weights, activations, 0, end - begin);
      std::vector<Scored> scored;
      score_rows(some, activations, 0, rbm.hidden(), scored);
      for (Index i = begin; Scored & row : scored) {
        softmax<Scalar>(row.scores);
        for (std::size_t c = 0; c < row.candidates.size(); ++c) {
          for (const Id label : data_->sets[row.candidates[c]]) {
            p(i, label) = std::min(p(i, label) + row.scores[c], Scalar{1});
          }
        }
        ++i;
      }
    });
    return p;
  }

 private:
  using Scored = Scoring<Scalar, AnyScorer<Scalar>>;

  static constexpr std::size_t part_rows = 32;

  /// A few rows of the batch: one thread's work.
  struct alignas(64) Part {
    double loss = 0;
    Matrix<Scalar> coupling;
    std::vector<Scored> rows;
    std::vector<Id> agreeing;
    Buffer<Scalar> targets;  // The posterior among the agreeing candidates.
    Buffer<Scalar> by_drive;
  };

  /// The weights have moved, so the table is stale. Only the rows that this batch reads are redone.
  void cache_candidates(const ConditionalRBM<Scalar>& rbm, Ids rows, ThreadPool& pool) {
    scorer_.set_coupling(rbm.coupling);
    const Ids sets = candidates_of(rows);
    pool.for_ranges(std::ssize(sets), 256, [&](Index begin, Index end) {
      for (const Id set : Ids(sets.begin() + begin, sets.begin() + end)) {
        scorer_.cache(set, data_->sets[set]);
      }
    });
  }

  /// Ascending. Where they cover the label sets many times over, it is cheaper to take them all.
  Ids candidates_of(Ids rows) {
    supports_.clear();
    for (const Id row : rows) {
      supports_.insert(fold_->support_of_row[row]);
    }
    std::size_t total = 0;
    for (const Id support : supports_.unsorted()) {
      total += fold_->supports[support].size();
    }
    needed_.clear();
    if (total > 8 * data_->sets.size()) {
      needed_.insert(first_ids(data_->sets.size()));
    } else {
      for (const Id support : supports_.unsorted()) {
        needed_.insert(fold_->supports[support]);
      }
    }
    return needed_.sorted();
  }

  /// The activations of `rows` are those from row `first` on.
  void score_rows(Ids rows, const Matrix<Scalar>& activations, Index first, Index hidden,
                  std::vector<Scored>& scored) const {
    scored.resize(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      scored[i].candidates = fold_->candidates(rows[i]);
      scored[i].activations = row_span(activations, first++);
    }
    score(scorer_, data_->sets, hidden, std::span(scored));
  }

  /// Lists the candidates that agree with the row's known labels, and their scores.
  void find_agreeing(Id row, const Scored& scored, Part& part) const {
    const Ids candidates = scored.candidates;
    const auto own =
        to_size(std::lower_bound(candidates.begin(), candidates.end(), data_->set_of_row[row]) -
                candidates.begin());
    // Any others have more labels than the row's own set, and so come after it.
    const std::size_t end = data_->Y.unknown(row).empty() ? own + 1 : candidates.size();
    part.agreeing.clear();
    part.targets.clear();
    for (std::size_t i = own; i < end; ++i) {
      if (i == own || data_->Y.agrees(row, data_->sets[candidates[i]])) {
        part.agreeing.push_back(candidates[i]);
        part.targets.push_back(scored.scores[i]);
      }
    }
  }

  /// Adds the row's loss and its derivative by the coupling to `part`, and writes its derivative by
  /// the activations to `delta`.
  void differentiate_row(Id row, Scored& scored, std::span<Scalar> delta, Part& part) const {
    find_agreeing(row, scored, part);
    const double row_weight = data_->Y.weight(row);
    part.loss += row_weight * static_cast<double>(softmax<Scalar>(scored.scores) -
                                                  softmax<Scalar>(part.targets));

    const std::size_t hidden = to_size(part.coupling.cols());
    std::fill(delta.begin(), delta.end(), Scalar{0});
    const auto add_term = [&](Id set, Scalar probability) {
      const Scalar weight = static_cast<Scalar>(row_weight) * probability;
      part.by_drive.assign(hidden, 0);
      scorer_.add_gradient(scored.query, set, weight, delta.first(hidden), part.by_drive);
      for (const Id label : data_->sets[set]) {
        delta[hidden + label] += weight;
        part.coupling.row(label).array() += as_array(part.by_drive);
      }
    };
    const auto offset = static_cast<Scalar>(Random(batches_, row).uniform());
    for_each_thinned<Scalar>(scored.scores, thinning_threshold_, offset,
                             [&](std::size_t i, Scalar p) { add_term(scored.candidates[i], p); });
    for_each_thinned<Scalar>(part.targets, thinning_threshold_, offset,
                             [&](std::size_t i, Scalar p) { add_term(part.agreeing[i], -p); });
  }

  const TrainingData<Scalar>* data_;
  const FoldSupports* fold_;
  AnyScorer<Scalar> scorer_;
  Scalar thinning_threshold_;
  std::uint64_t batches_ = 0;
  IdSet supports_;
  IdSet needed_;
  std::vector<Part> parts_;
};

}  // namespace hashcrbm::detail
