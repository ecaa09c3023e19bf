#pragma once

#include <functional>
#include <hashcrbm/engine/train_restricted.hpp>
#include <hashcrbm/model/checks.hpp>
#include <hashcrbm/model/parts.hpp>
#include <hashcrbm/model/row_predictor.hpp>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

namespace hashcrbm {

/// Predicts whole label sets (Mnih, Larochelle and Hinton 2011). It hashes the input, fetches the
/// label sets stored near that code, and scores them exactly with a conditional RBM:
///
///     u ─ scaler ─┬─ hasher ─ code ─ store ─ candidates ─┐
///                 └─────────────── scorer ◄──────────────┘ ─ posterior ─ decision ─ labels
///
/// Each further template argument replaces the part whose concept it satisfies.
///
/// Rows are examples, and `X` and `Y` are any Eigen matrices, dense or sparse. A call that throws
/// leaves the model as it was. The `const` members may be called from many threads at once.
template <Real Scalar = float, int CodeBits = Dynamic, Part<Scalar, CodeBits>... Parts>
  requires CodeWidth<CodeBits>
class HashCRBM {
 public:
  using RetrieverType = typename detail::Parts<Scalar, CodeBits, Parts...>::Retrieve;
  using ScorerType = typename detail::Parts<Scalar, CodeBits, Parts...>::Score;

  HashCRBM() = default;

  /// Pass `retriever`, or a hasher, only if it has settings of its own.
  explicit HashCRBM(const Options& options, RetrieverType retriever = {}) : options_(options) {
    stages_.retriever = std::move(retriever);
    options.validate();
    if (options.code_bits != 0) {
      detail::code_width<CodeBits>(options.code_bits);
    }
  }

  /// Learns to predict `Y` from `X`, in place of whatever was learned before.
  void fit(const Features<double>& X, const Labels& Y, const ProgressCallback& on_progress = {}) {
    detail::check_training_data(X, Y);
    if (const std::vector<Id> rows = detail::labelled_rows(Y); std::ssize(rows) < Y.rows()) {
      train(X.select(rows), Y.select(rows), on_progress);
    } else {
      train(X, Y, on_progress);
    }
  }

  /// The same, and the model remembers the columns, so that later files can be matched to it.
  void fit(const Dataset& data, const ProgressCallback& on_progress = {}) {
    schema_ = detail::fit_matrices(*this, data, on_progress);
  }

  /// `labels(row, label)` is 0 or 1.
  [[nodiscard]] LabelMatrix predict(const Features<double>& X,
                                    Decision decision = Decision::marginal) const {
    return decide(X, nullptr, decision);
  }

  /// `p(row, label)` is the probability that the label is on.
  [[nodiscard]] Matrix<Scalar> predict_proba(const Features<double>& X) const {
    return probabilities(X, nullptr);
  }

  /// The `count` most probable label sets of the one row of `x`, most probable first.
  [[nodiscard]] std::vector<RankedSet> posterior(const Features<double>& x,
                                                 std::size_t count = all) const {
    return rank(x, nullptr, count);
  }

  /// Calls `visit(row, posterior)` for each row of `X`, from several threads and in any order. The
  /// posterior is a view, valid during the call.
  template <std::invocable<Index, const Posterior<Scalar>&> Visit>
  void for_each_posterior(const Features<double>& X, Visit visit) const {
    for_rows(X, nullptr, [&](Index row, const auto& posterior, auto&) { visit(row, posterior); });
  }

  // The same four, given the labels of each row that are already known. Those stay as they are,
  // and each member of the ensemble is renormalised over the label sets that agree with them.
  // See `Labels::at_least` and `Labels::partly_known`.

  [[nodiscard]] LabelMatrix predict(const Features<double>& X, const Labels& known,
                                    Decision decision = Decision::marginal) const {
    return decide(X, &known, decision);
  }

  [[nodiscard]] Matrix<Scalar> predict_proba(const Features<double>& X, const Labels& known) const {
    return probabilities(X, &known);
  }

  [[nodiscard]] std::vector<RankedSet> posterior(const Features<double>& x, const Labels& known,
                                                 std::size_t count = all) const {
    return rank(x, &known, count);
  }

  template <std::invocable<Index, const Posterior<Scalar>&> Visit>
  void for_each_posterior(const Features<double>& X, const Labels& known, Visit visit) const {
    for_rows(X, &known, [&](Index row, const auto& posterior, auto&) { visit(row, posterior); });
  }

  /// For one row at a time, with no allocation.
  [[nodiscard]] RowPredictor<Scalar, RetrieverType, ScorerType> row_predictor() const& {
    detail::check_fitted(*this);
    return RowPredictor<Scalar, RetrieverType, ScorerType>(stages_);
  }

  void row_predictor() const&& = delete;  // It would outlive the model.

  [[nodiscard]] bool fitted() const { return !ensemble().members.empty(); }
  [[nodiscard]] Index feature_count() const { return stages_.scaler.inputs(); }
  [[nodiscard]] Index label_count() const { return stages_.label_count; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const FitReport& report() const { return report_; }
  [[nodiscard]] const LabelSets& label_sets() const { return stages_.sets; }
  [[nodiscard]] const RetrieverType& retriever() const { return stages_.retriever; }
  [[nodiscard]] const Ensemble<Scalar>& ensemble() const { return stages_.ensemble; }
  [[nodiscard]] const Smoothing& smoothing() const { return stages_.smoothing; }

  /// The columns and label names, if the model was fitted on a `Dataset`.
  [[nodiscard]] const std::optional<Schema>& schema() const { return schema_; }

  /// Sets the threads for batch prediction, as after `load`. 0 means one for each core.
  void set_threads(int threads) {
    detail::check_threads(threads);
    options_.threads = threads;
  }

  static void fields(auto& self, Archive auto& archive)
    requires Serializable<RetrieverType>
  {
    detail::archive_model<Scalar>("HashCRBM", self, archive);
    archive(self.options_, self.report_, self.schema_, self.stages_);
    self.options_.validate();
    archive.require(
        !self.schema_ || detail::describes(*self.schema_, self.feature_count(), self.label_count()),
        "its columns do not fit its weights");
  }

 private:
  using Stages = detail::Predictor<Scalar, RetrieverType, ScorerType>;
  using Workspace = typename Stages::Workspace;
  using Visitor = std::function<void(Index, const Posterior<Scalar>&, Workspace&)>;

  static constexpr std::size_t all = std::numeric_limits<std::size_t>::max();

  /// The paper's steps, in order.
  void train(const Features<double>& X, const Labels& Y, const ProgressCallback& on_progress) {
    Stages stages;
    stages.label_count = Y.cols();

    // Scale the inputs, and number the distinct label sets.
    stages.scaler = options_.scale_features ? FeatureScaler(X) : FeatureScaler::identity(X);
    auto [sets, set_of_row] = number_sets(Y);
    TrainingData<Scalar> data{stages.scaler.template transform<Scalar>(X), Y, std::move(sets),
                              std::move(set_of_row)};

    // Hash the inputs, and store each row's label set under its code.
    const RetrievalOptions retrieval = options_.retrieval(X.rows(), data.sets.size());
    stages.retriever = stages_.retriever;
    stages.retriever.fit(StoredRows<Scalar>{data.X, data.set_of_row, data.sets}, retrieval);

    // Maximise each row's likelihood among the label sets stored near its code.
    const FoldMaker folds = fold_maker(data, stages_.retriever, retrieval);
    auto trained = train_restricted<Scalar, ScorerType>(data, folds, options_, on_progress);

    // Cache each label set's share of the work of scoring it.
    stages.scorer = {trained.ensemble, data.sets};
    stages.ensemble = std::move(trained.ensemble);
    stages.smoothing = std::move(trained.smoothing);
    stages.sets = std::move(data.sets);

    stages_ = std::move(stages);
    report_ = std::move(trained.report);
    schema_.reset();
  }

  void for_rows(const Features<double>& X, const Labels* known, const Visitor& visit) const {
    detail::check_prediction_data(*this, X);
    if (known != nullptr) {
      detail::require(known->rows() == X.rows() && known->cols() == label_count(),
                      "the known labels must be ", X.rows(), " by ", label_count(), ", but are ",
                      known->rows(), " by ", known->cols());
    }
    constexpr Index range = 128;
    const std::size_t enough = detail::to_size(options_.retrieval(0, 0).ball.min_candidates);
    ThreadPool pool(X.rows() > range ? options_.threads : 1);
    pool.for_ranges(X.rows(), range, [&](Index begin, Index end) {
      Workspace work = stages_.workspace();
      for (Index row = begin; row < end; ++row) {
        visit(row,
              known != nullptr ? stages_.infer(X.row(row), *known, row, enough, work)
                               : stages_.infer(X.row(row), work),
              work);
      }
    });
  }

  LabelMatrix decide(const Features<double>& X, const Labels* known, Decision decision) const {
    LabelMatrix labels = LabelMatrix::Zero(X.rows(), label_count());
    for_rows(X, known, [&](Index row, const Posterior<Scalar>& posterior, Workspace& work) {
      for (const Id label : work.decide(posterior, label_count(), decision)) {
        labels(row, label) = 1;
      }
    });
    return labels;
  }

  Matrix<Scalar> probabilities(const Features<double>& X, const Labels* known) const {
    Matrix<Scalar> p(X.rows(), label_count());
    for_rows(X, known, [&](Index row, const Posterior<Scalar>& posterior, Workspace&) {
      posterior.label_probabilities(detail::row_span(p, row));
      if (known != nullptr) {
        known->overwrite(row, detail::row_span(p, row));
      }
    });
    return p;
  }

  std::vector<RankedSet> rank(const Features<double>& x, const Labels* known,
                              std::size_t count) const {
    detail::require(x.rows() == 1, "posterior: x must be one row, but has ", x.rows());
    std::vector<RankedSet> ranking;
    for_rows(x, known, [&](Index, const Posterior<Scalar>& posterior, Workspace&) {
      ranking = posterior.ranked(count);
    });
    return ranking;
  }

  Options options_;
  FitReport report_;
  std::optional<Schema> schema_;
  Stages stages_;
};

}  // namespace hashcrbm
