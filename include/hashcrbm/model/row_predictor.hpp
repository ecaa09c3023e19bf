#pragma once

#include <concepts>
#include <hashcrbm/prediction/fitted_model.hpp>
#include <span>

namespace hashcrbm {

/// An Eigen matrix of one row, or a row of `Features`.
template <class M>
concept InputRow = InputMatrix<M> || std::same_as<M, FeatureRow<double>>;

/// Predicts one row at a time for a `HashCRBM`, which must outlive it and not be moved or fitted
/// again. Get one for each thread from `row_predictor()`.
///
/// It keeps its scratch space, so once warm it allocates nothing for a dense row, or a row of a
/// row-major sparse matrix, unless the retriever does. What it returns is valid until its next
/// call.
template <Real Scalar, Retriever<Scalar> R, Scorer<Scalar> S>
class RowPredictor {
 public:
  explicit RowPredictor(const detail::Predictor<Scalar, R, S>& stages)
      : stages_(&stages),
        work_(stages.workspace()),
        input_(stages.scaler.inputs()),
        probabilities_(detail::to_size(stages.label_count)) {}

  template <InputMatrix M>
  Posterior<Scalar> posterior(const M& x) {
    detail::require(x.rows() == 1, "x must be one row, but has ", x.rows());
    input_.clear();
    input_.append(x);
    return stages_->infer(input_.row(0), work_);
  }

  /// For a row of `Features`, such as `encode_features` gives.
  Posterior<Scalar> posterior(FeatureRow<double> x) {
    detail::require(x.size() == 0 || x.columns.back() < input_.cols(), "x is wider than the ",
                    input_.cols(), " features that the model was fitted on");
    return stages_->infer(x, work_);
  }

  /// The labels that are on, ascending.
  template <InputRow M>
  Ids predict(const M& x, Decision decision = Decision::marginal) {
    return work_.decide(posterior(x), stages_->label_count, decision);
  }

  template <InputRow M>
  std::span<const Scalar> predict_proba(const M& x) {
    posterior(x).label_probabilities(probabilities_);
    return probabilities_;
  }

 private:
  const detail::Predictor<Scalar, R, S>* stages_;
  typename detail::Predictor<Scalar, R, S>::Workspace work_;
  Features<double> input_;
  Buffer<Scalar> probabilities_;
};

}  // namespace hashcrbm
