#pragma once

#include <algorithm>
#include <hashcrbm/options/sampling_options.hpp>
#include <hashcrbm/sampling/mean_field.hpp>
#include <hashcrbm/training/backpropagation.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// The objective of CD, PCD and CD-PercLoss: F(v, u) − F(v̂, u), for a sampled v̂ that is held
/// constant. If v̂ were an exact sample, its gradient would be that of −log p(v | u) on average.
///
/// `V` holds the visible vector of each row, and must outlive it.
template <Real Scalar>
class Contrastive {
 public:
  Contrastive(const Features<Scalar>& V, Visible kind, Trainer trainer, int steps,
              std::vector<Id> held_out, Random random)
      : visible_(&V),
        inference_{.kind = kind, .keep_lowest = trainer == Trainer::percloss},
        trainer_(trainer),
        steps_(steps),
        held_out_(std::move(held_out)),
        random_(random) {}

  static void shuffle(std::vector<Id>& rows, Random& random) { random.shuffle(rows); }

  double differentiate(const ConditionalRBM<Scalar>& rbm, Ids rows, Matrix<Scalar>& activations,
                       Matrix<Scalar>& coupling, ThreadPool& pool) {
    const Index count = std::ssize(rows);
    if (trainer_ == Trainer::pcd) {
      persistent_.resize(
          std::max(persistent_.size(), rbm.inputs() > 0 ? to_size(visible_->rows()) : rows.size()));
    }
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
      const GibbsChains<Scalar> data(rbm, inference_.kind, delta,
                                     visible_->select(some).to_dense());
      const GibbsChains<Scalar> model = contrast(rbm, delta, data, some, to_size(begin), random);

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

  /// The mean squared error of the held-out rows' mean-field predictions.
  std::optional<double> held_out_score(const ConditionalRBM<Scalar>& rbm, const Features<Scalar>& X,
                                       ThreadPool& pool) const {
    if (held_out_.empty()) {
      return std::nullopt;
    }
    Vector<Scalar> errors(std::ssize(held_out_));
    for_activations(
        rbm, X.select(held_out_), pool, [&](Index first, const Matrix<Scalar>& activations) {
          const Ids rows = Ids(held_out_).subspan(to_size(first), to_size(activations.rows()));
          const Matrix<Scalar> error =
              inference_(rbm, activations) - visible_->select(rows).to_dense();
          errors.segment(first, error.rows()) = error.rowwise().squaredNorm();
        });
    return static_cast<double>(errors.mean()) / static_cast<double>(rbm.visible());
  }

 private:
  /// Chains at v̂ for `rows`, which begin at position `first` of the batch.
  GibbsChains<Scalar> contrast(const ConditionalRBM<Scalar>& rbm, const Matrix<Scalar>& activations,
                               const GibbsChains<Scalar>& data, Ids rows, std::size_t first,
                               Random& random) {
    const auto step = [&](GibbsChains<Scalar>& chains) { chains.step(random); };
    if (trainer_ == Trainer::percloss) {
      GibbsChains<Scalar> chains = inference_.start(rbm, activations);
      chains.move_to(lowest_visited(chains, steps_, step));
      return chains;
    }
    // Each input has a distribution, and so a chain, of its own. With no input, any chain will do.
    const auto saved = [&](Index i) -> RowVector<Scalar>& {
      return persistent_[rbm.inputs() > 0 ? rows[to_size(i)] : first + to_size(i)];
    };
    GibbsChains<Scalar> chains = data;
    if (trainer_ == Trainer::pcd) {
      Matrix<Scalar> start = data.visible();
      for (Index i = 0; i < start.rows(); ++i) {
        if (saved(i).size() > 0) {
          start.row(i) = saved(i);
        }
      }
      chains.move_to(std::move(start));
    }
    for (int k = 0; k < steps_; ++k) {
      step(chains);
    }
    for (Index i = 0; trainer_ == Trainer::pcd && i < std::ssize(rows); ++i) {
      saved(i) = chains.visible().row(i);
    }
    return chains;
  }

  const Features<Scalar>* visible_;
  MeanField inference_;
  Trainer trainer_;
  int steps_;
  std::vector<Id> held_out_;
  Random random_;
  std::vector<RowVector<Scalar>> persistent_;
  Matrix<Scalar> states_;
  Matrix<Scalar> hidden_;
};

}  // namespace hashcrbm::detail
