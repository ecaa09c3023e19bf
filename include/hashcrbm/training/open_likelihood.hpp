#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/core/thread_pool.hpp>
#include <hashcrbm/open/open_posterior.hpp>
#include <limits>
#include <optional>
#include <vector>

namespace hashcrbm::detail {

/// Rows to learn the `SetModel` from, with the terms of their candidates.
///
/// A row's likelihood is the posterior of the sets that agree with its known labels:
///
///     (q(known) + Σ_{z agrees} e^s(z)) / Z
///
/// The derivative of its −log by s(z) is w(z) = p(z) − p(z | known), as in the paper's model. A row
/// whose set nobody else has is explained by q alone, and that is how π is learned.
template <Real Scalar>
class SetExamples {
 public:
  struct Candidate {
    typename SetModel<Scalar>::Terms terms = {};
    Id set = 0;
    bool agrees = false;
  };

  /// One row's loss and its derivatives. Reuse it: it keeps its memory.
  struct Outcome {
    Buffer<Scalar> p;      ///< Of each candidate, and last of a new set.
    Buffer<Scalar> given;  ///< The same, given the known labels.
    Scalar weight = 1;
    double loss = 0;  ///< Times the weight, as the slopes are.

    [[nodiscard]] Scalar slope(std::size_t i) const { return weight * (p[i] - given[i]); }
  };

  /// Adds a row whose `posterior` has found its support.
  void add(const OpenPosterior<Scalar>& posterior, const LabelSets& sets, const Labels& Y, Id row) {
    for (const Id set : posterior.candidates()) {
      const bool agrees =
          Y.unknown(row).empty() ? same_ids(Y.on(row), sets[set]) : Y.agrees(row, sets[set]);
      candidates_.add({posterior.terms(set), set, agrees});
    }
    candidates_.end_list();
    log_q_.push_back(static_cast<Scalar>(posterior.independent().log_probability(Y, row)));
    weights_.push_back(static_cast<Scalar>(Y.weight(row)));
  }

  void append(const SetExamples& more) {
    for (std::size_t i = 0; i < more.size(); ++i) {
      candidates_.push_back(more[i]);
      log_q_.push_back(more.log_q_[i]);
      weights_.push_back(more.weights_[i]);
    }
  }

  [[nodiscard]] std::size_t size() const { return log_q_.size(); }
  [[nodiscard]] std::size_t entries() const { return candidates_.joined().size(); }
  [[nodiscard]] std::span<const Candidate> operator[](std::size_t i) const {
    return candidates_[i];
  }

  /// `rbm_shares` is by set, or empty.
  void evaluate(std::size_t i, const std::vector<double>& theta, std::span<const Scalar> rbm_shares,
                Outcome& out) const {
    out.p.clear();
    out.given.clear();
    for (const Candidate& z : candidates_[i]) {
      const auto s = static_cast<Scalar>(SetModel<Scalar>::linear_score(z.terms, theta)) +
                     (rbm_shares.empty() ? 0 : rbm_shares[z.set]);
      out.p.push_back(s);
      out.given.push_back(z.agrees ? s : std::numeric_limits<Scalar>::lowest() / 2);
    }
    out.p.push_back(0);
    out.given.push_back(log_q_[i]);
    out.loss = static_cast<double>(softmax<Scalar>(out.p)) -
               static_cast<double>(softmax<Scalar>(out.given));
    out.weight = weights_[i];
    out.loss *= static_cast<double>(out.weight);
  }

  /// The loss of every `stride`-th row without the RBM, as a `Likelihood` of θ. Its curvature is
  /// that of log Z, the covariance of the terms, which is never negative and bounds the true one.
  double differentiate(std::size_t stride, const std::vector<double>& theta,
                       Derivatives& derivatives) const {
    Outcome out;
    double loss = 0;
    for (std::size_t i = 0; i < size(); i += stride) {
      evaluate(i, theta, {}, out);
      loss += out.loss;
      std::array<double, SetModel<Scalar>::priors.size()> mean{};
      for (std::size_t c = 0; c < candidates_[i].size(); ++c) {
        if (out.p[c] + out.given[c] > negligible) {
          add_moments(candidates_[i][c].terms, out.p[c], out.weight, out.slope(c), mean,
                      derivatives);
        }
      }
      for (std::size_t j = 0; j < mean.size(); ++j) {
        for (std::size_t k = 0; k <= j; ++k) {
          derivatives.curvature(j, k) -= static_cast<double>(out.weight) * mean[j] * mean[k];
        }
      }
    }
    return loss;
  }

 private:
  static constexpr auto negligible = static_cast<Scalar>(1e-6);

  static void add_moments(const auto& terms, double p, double weight, double slope, auto& mean,
                          Derivatives& derivatives) {
    for (std::size_t j = 0; j < terms.size(); ++j) {
      const auto term = static_cast<double>(terms[j]);
      derivatives.gradient[j] += slope * term;
      mean[j] += p * term;
      for (std::size_t k = 0; k <= j; ++k) {
        derivatives.curvature(j, k) += weight * p * term * static_cast<double>(terms[k]);
      }
    }
  }

  Lists<Candidate> candidates_;
  std::vector<Scalar> log_q_;  // Of each row's known labels.
  std::vector<Scalar> weights_;
};

/// The likelihood of `SetExamples` as an `Objective` for the RBM, with θ held fixed. The RBM has no
/// inputs, so a batch sums w(z) for each set, and then visits each set once.
template <Real Scalar>
class OpenLikelihood {
 public:
  /// `units` is from `SetModel::as_visible_units`. All but `scorer`, which may be null, must
  /// outlive it.
  OpenLikelihood(const SetExamples<Scalar>& examples, const std::vector<double>& theta,
                 const LabelSets& units, Ids held_out, const ScorerType<Scalar>* scorer)
      : examples_(&examples),
        theta_(&theta),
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
      for (const auto& candidate : (*examples_)[row]) {
        needed_.insert(candidate.set + 1);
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
      examples_->evaluate(row, *theta_, std::span(shares_).subspan(1), outcome_);
      loss += outcome_.loss;
      for (std::size_t i = 0; const auto& candidate : (*examples_)[row]) {
        slopes_[candidate.set + 1] += outcome_.slope(i);
        slopes_[0] -= outcome_.slope(i++);
      }
    }
    return loss;
  }

  const SetExamples<Scalar>* examples_;
  const std::vector<double>* theta_;
  const LabelSets* units_;
  Ids held_out_;
  SetEnergies<Scalar> energies_;
  IdSet needed_;
  std::vector<Scalar> shares_;  // By list of `units`, as the next is.
  std::vector<Scalar> slopes_;
  typename SetExamples<Scalar>::Outcome outcome_;
  Buffer<Scalar> by_drive_;
};

}  // namespace hashcrbm::detail
