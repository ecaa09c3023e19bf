#pragma once

#include <concepts>
#include <hashcrbm/model/engine.hpp>
#include <span>

namespace hashcrbm {

/// An Eigen matrix of one row, or a row of `Features`.
template <class M>
concept InputRow = InputMatrix<M> || std::same_as<M, FeatureRow<double>>;

/// Predicts one row at a time, as the `HashCRBM` did when its `row_predictor()` was called. Get one
/// for each thread.
///
/// It keeps its scratch space, so once warm it allocates nothing for a dense row, or a row of a
/// row-major sparse matrix, unless the retriever does. What it returns is valid until its next
/// call.
template <Real Scalar>
class RowPredictor {
 public:
  explicit RowPredictor(const detail::Engine<Scalar>& engine)
      : engine_(engine),
        work_(engine.state().model.workspace()),
        input_(engine.feature_count()),
        probabilities_(detail::to_size(engine.label_count())) {}

  template <InputMatrix M>
  Posterior<Scalar> posterior(const M& x) {
    detail::require(x.rows() == 1, "x must be one row, but has ", x.rows());
    input_.clear();
    input_.append(x);
    return engine_.infer(input_.row(0), work_);
  }

  /// For a row of `Features`, such as `encode_features` gives.
  Posterior<Scalar> posterior(FeatureRow<double> x) {
    x.require_within(input_.cols());
    return engine_.infer(x, work_);
  }

  /// The labels that are on, ascending.
  template <InputRow M>
  Ids predict(const M& x, DecisionRule rule = {}) {
    return engine_.decide(posterior(x), rule, work_);
  }

  /// The `count` most probable labels, most probable first.
  template <InputRow M>
  std::span<const RankedLabel> top_labels(const M& x, std::size_t count) {
    return work_.decide.top_labels(posterior(x), engine_.label_count(), count);
  }

  template <InputRow M>
  std::span<const Scalar> predict_proba(const M& x) {
    posterior(x).label_probabilities(probabilities_);
    return probabilities_;
  }

 private:
  detail::Engine<Scalar> engine_;
  detail::Workspace<Scalar> work_;
  Features<double> input_;
  Buffer<Scalar> probabilities_;
};

}  // namespace hashcrbm
