#pragma once

#include <cstdint>
#include <hashcrbm/boltzmann/sampling/partition.hpp>
#include <hashcrbm/boltzmann/training/contrast.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// The mean of each unit over the rows, kept off 0 and 1 if they are binary. Gaussian units are
/// standardised.
template <Real Scalar>
RowVector<Scalar> unit_means(const Features<Scalar>& V, Visible kind) {
  if (kind == Visible::gaussian) {
    return RowVector<Scalar>::Zero(V.cols());
  }
  RowVector<Double<Scalar>> sums = RowVector<Double<Scalar>>::Constant(V.cols(), 0.5);
  V.for_each_non_zero([&](Id, Id unit, Scalar value) { sums(unit) += static_cast<double>(value); });
  const double margin = 1e-6;  // A float can tell 1 − margin from 1.
  return (sums / static_cast<double>(V.rows() + 1)).cwiseMin(1 - margin).template cast<Scalar>();
}

/// The biases that give independent units these means.
template <Real Scalar>
RowVector<Scalar> biases_for(const RowVector<Scalar>& means, Visible kind) {
  if (kind == Visible::gaussian) {
    return means;
  }
  return (means.array() / (1 - means.array())).log();
}

/// The validation loss, as a mean over the visible units.
enum class HeldOutLoss : std::uint8_t {
  squared_error,  ///< Of the mean-field prediction.
  log_loss,       ///< −log p(v) of a model with no input, which costs far more.
};

/// The objective of CD, PCD and CD-PercLoss: F(v, u) − F(v̂, u), for a sampled v̂ that is held
/// constant. If v̂ were an exact sample, its gradient would be that of −log p(v | u) on average.
///
/// `V` holds the visible vector of each row, and must outlive it. If the model has more visible
/// units, those are latent, and the mean-field bound replaces the likelihood.
template <Real Scalar>
class Contrastive {
 public:
  Contrastive(const Features<Scalar>& V, Visible kind, const SamplingOptions& options,
              std::vector<Id> held_out, HeldOutLoss loss = HeldOutLoss::squared_error)
      : visible_(&V),
        contrast_(options, kind, to_size(V.rows())),
        held_out_(std::move(held_out)),
        held_out_loss_(loss),
        random_(options.seed, 2) {}

  static void shuffle(std::vector<Id>& rows, Random& random) { random.shuffle(rows); }

  double differentiate(const ConditionalRBM<Scalar>& rbm, Ids rows, Matrix<Scalar>& activations,
                       Matrix<Scalar>& coupling, ThreadPool& pool) {
    const Index count = std::ssize(rows);
    // Each input has a distribution, and so a chain, of its own. With no input, any chain will do.
    const std::vector<Id> places = first_ids(rows.size());
    const Ids chains = rbm.inputs() > 0 ? rows : Ids(places);
    // With v̂ and −v stacked in one matrix, and the hidden means in another, one product gives Wᵛʰ's
    // gradient.
    states_.resize(2 * count, rbm.visible());
    hidden_.resize(2 * count, rbm.hidden());
    Vector<Scalar> losses(count);
    const std::uint64_t seed = random_.bits();
    pool.for_ranges(count, 64, [&](Index begin, Index end) {
      const Index size = end - begin;
      const Ids some = rows.subspan(to_size(begin), to_size(size));
      auto delta = activations.middleRows(begin, size);
      Random random(seed, static_cast<std::uint64_t>(begin));
      const GibbsChains<Scalar> data =
          chains_given<Scalar>(rbm, kind(), delta, visible_->select(some).to_dense());
      const GibbsChains<Scalar> model =
          contrast_(rbm, delta, data, chains.subspan(to_size(begin), to_size(size)), random);

      losses.segment(begin, size) = data.free_energy() - model.free_energy();
      states_.middleRows(begin, size) = model.visible();
      states_.middleRows(count + begin, size) = -data.visible();
      hidden_.middleRows(begin, size) = model.hidden_means();
      hidden_.middleRows(count + begin, size) = data.hidden_means();
      delta.leftCols(rbm.hidden()) =
          hidden_.middleRows(begin, size) - hidden_.middleRows(count + begin, size);
      delta.rightCols(rbm.visible()) = model.visible() - data.visible();
    });
    coupling.resize(rbm.visible(), rbm.hidden());
    pool.for_ranges(rbm.visible(), 112, [&](Index begin, Index end) {
      Matrix<Scalar> sum = Matrix<Scalar>::Zero(end - begin, rbm.hidden());
      add_state_product<Scalar>(states_.middleCols(begin, end - begin).transpose(), hidden_, sum);
      coupling.middleRows(begin, end - begin) = sum;
    });
    return static_cast<double>(losses.sum());
  }

  std::optional<double> held_out_score(const ConditionalRBM<Scalar>& rbm, const Features<Scalar>& X,
                                       ThreadPool& pool) const {
    if (held_out_.empty()) {
      return std::nullopt;
    }
    if (held_out_loss_ == HeldOutLoss::log_loss) {
      return held_out_log_loss(rbm) / static_cast<double>(rbm.visible());
    }
    Vector<Scalar> errors(std::ssize(held_out_));
    for_activations(
        rbm, X.select(held_out_), pool, [&](Index first, const Matrix<Scalar>& activations) {
          const Ids rows = Ids(held_out_).subspan(to_size(first), to_size(activations.rows()));
          const Matrix<Scalar> error =
              contrast_.inference()(rbm, activations) - visible_->select(rows).to_dense();
          errors.segment(first, error.rows()) = error.rowwise().squaredNorm();
        });
    return static_cast<double>(errors.mean()) / static_cast<double>(rbm.visible());
  }

 private:
  [[nodiscard]] Visible kind() const { return contrast_.inference().kind; }

  [[nodiscard]] double held_out_log_loss(const ConditionalRBM<Scalar>& rbm) const {
    const GibbsChains<Scalar> chains(rbm, kind(), visible_->select(held_out_).to_dense());
    const LogPartition log_z = annealed_log_partition(
        rbm, kind(), biases_for(unit_means(*visible_, kind()), kind()), rough_annealing);
    return static_cast<double>(chains.free_energy().mean()) + log_z.value;
  }

  const Features<Scalar>* visible_;
  Contrast<Scalar> contrast_;
  std::vector<Id> held_out_;
  HeldOutLoss held_out_loss_;
  Random random_;
  Matrix<Scalar> states_;
  Matrix<Scalar> hidden_;
};

}  // namespace hashcrbm::detail
