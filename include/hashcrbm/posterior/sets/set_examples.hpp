#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <hashcrbm/posterior/open_posterior.hpp>
#include <limits>
#include <utility>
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
      const auto terms = posterior.terms(set);
      terms_.insert(terms_.end(), terms.begin(), terms.end());
      const bool agrees =
          Y.unknown(row).empty() ? same_ids(Y.on(row), sets[set]) : Y.agrees(row, sets[set]);
      agrees_.push_back(agrees ? 1 : 0);
    }
    candidates_.push_back(posterior.candidates());
    log_q_.push_back(static_cast<Scalar>(posterior.independent().log_probability(Y, row)));
    weights_.push_back(static_cast<Scalar>(Y.weight(row)));
  }

  /// θ must be fixed in both or in neither.
  void append(const SetExamples& more) {
    const auto join = [](auto& to, const auto& from) {
      to.insert(to.end(), from.begin(), from.end());
    };
    for (std::size_t i = 0; i < more.size(); ++i) {
      candidates_.push_back(more.candidates_[i]);
    }
    join(terms_, more.terms_);
    join(scores_, more.scores_);
    join(agrees_, more.agrees_);
    join(log_q_, more.log_q_);
    join(weights_, more.weights_);
  }

  [[nodiscard]] std::size_t size() const { return log_q_.size(); }
  [[nodiscard]] Ids candidates(std::size_t i) const { return candidates_[i]; }

  /// The loss without the RBM, as a `Likelihood` of θ. Its curvature is that of log Z, the
  /// covariance of the terms, which is never negative and bounds the true one.
  double differentiate(const std::vector<double>& theta, Derivatives& derivatives) const {
    Outcome out;
    double loss = 0;
    for (std::size_t i = 0; i < size(); ++i) {
      evaluate_under(theta, i, out);
      loss += out.loss;
      std::array<double, term_count> mean{};
      for (std::size_t c = 0; c < candidates_[i].size(); ++c) {
        add_moments(terms_of(candidates_.start(i) + c), out, c, mean, derivatives);
      }
      for (std::size_t j = 0; j < term_count; ++j) {
        for (std::size_t k = 0; k <= j; ++k) {
          derivatives.curvature(j, k) -= static_cast<double>(out.weight) * mean[j] * mean[k];
        }
      }
    }
    return loss;
  }

  /// Replaces each candidate's terms with their score under θ. Of the wrong candidates that are
  /// then less probable than `least`, one stands for several. Were all dropped, a rare set would be
  /// seen only where it is right, and the RBM would raise it without limit.
  void fix(const std::vector<double>& theta, double least = negligible) {
    SetExamples fixed;
    Outcome out;
    for (std::size_t i = 0; i < size(); ++i) {
      evaluate_under(theta, i, out);
      for (std::size_t c = 0, at = candidates_.start(i); c < candidates_[i].size(); ++c, ++at) {
        const Id set = candidates_[i][c];
        const bool is_thinned = agrees_[at] == 0 && static_cast<double>(out.p[c]) < least;
        if (!is_thinned || (i + set) % thinning == 0) {
          fixed.candidates_.add(set);
          fixed.scores_.push_back(score_under(theta, at) +
                                  (is_thinned ? std::log(Scalar{thinning}) : 0));
          fixed.agrees_.push_back(agrees_[at]);
        }
      }
      fixed.candidates_.end_list();
    }
    fixed.log_q_ = std::move(log_q_);
    fixed.weights_ = std::move(weights_);
    *this = std::move(fixed);
  }

  /// Once θ is fixed. `rbm_shares` is by set.
  void evaluate(std::size_t i, std::span<const Scalar> rbm_shares, Outcome& out) const {
    evaluate(i, out,
             [&](std::size_t at) { return scores_[at] + rbm_shares[candidates_.joined()[at]]; });
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.candidates_, self.terms_, self.scores_, self.agrees_, self.log_q_, self.weights_);
  }

 private:
  static constexpr std::size_t term_count = SetModel<Scalar>::priors.size();
  static constexpr double negligible = 1e-4;
  static constexpr std::size_t thinning = 16;

  [[nodiscard]] std::span<const Scalar, term_count> terms_of(std::size_t at) const {
    return std::span<const Scalar, term_count>(&terms_[at * term_count], term_count);
  }

  [[nodiscard]] Scalar score_under(const std::vector<double>& theta, std::size_t at) const {
    return static_cast<Scalar>(SetModel<Scalar>::linear_score(terms_of(at), theta));
  }

  void evaluate_under(const std::vector<double>& theta, std::size_t i, Outcome& out) const {
    evaluate(i, out, [&](std::size_t at) { return score_under(theta, at); });
  }

  /// `score(at)` is s(z) of a candidate, by its place among those of all rows.
  void evaluate(std::size_t i, Outcome& out, auto score) const {
    const std::size_t count = candidates_[i].size();
    out.p.resize(count + 1);
    out.given.resize(count + 1);
    for (std::size_t c = 0, at = candidates_.start(i); c < count; ++c, ++at) {
      out.p[c] = score(at);
      out.given[c] = agrees_[at] != 0 ? out.p[c] : std::numeric_limits<Scalar>::lowest() / 2;
    }
    out.p.back() = 0;
    out.given.back() = log_q_[i];
    out.loss = static_cast<double>(softmax<Scalar>(out.p)) -
               static_cast<double>(softmax<Scalar>(out.given));
    out.weight = weights_[i];
    out.loss *= static_cast<double>(out.weight);
  }

  /// The gradient is exact. The curvature only guides the steps, and leaves out what is improbable.
  static void add_moments(std::span<const Scalar, term_count> terms, const Outcome& out,
                          std::size_t c, std::array<double, term_count>& mean,
                          Derivatives& derivatives) {
    for (std::size_t j = 0; j < term_count; ++j) {
      derivatives.gradient[j] += static_cast<double>(out.slope(c) * terms[j]);
    }
    const auto p = static_cast<double>(out.p[c]);
    for (std::size_t j = 0; j < term_count && p > 10 * negligible; ++j) {
      const double moment = p * static_cast<double>(terms[j]);
      mean[j] += moment;
      for (std::size_t k = 0; k <= j; ++k) {
        derivatives.curvature(j, k) += moment * static_cast<double>(out.weight * terms[k]);
      }
    }
  }

  Lists<Id> candidates_;
  // These three describe each candidate of each row, in the order of `candidates_`.
  std::vector<Scalar> terms_;
  std::vector<Scalar> scores_;
  std::vector<std::uint8_t> agrees_;
  std::vector<Scalar> log_q_;  // Of each row's known labels.
  std::vector<Scalar> weights_;
};

}  // namespace hashcrbm::detail
