#pragma once

#include <algorithm>
#include <hashcrbm/data/dataset.hpp>
#include <hashcrbm/decision/decision.hpp>
#include <hashcrbm/model/parts.hpp>
#include <hashcrbm/scaling/feature_scaler.hpp>
#include <hashcrbm/scoring/ensemble.hpp>
#include <hashcrbm/training/train_restricted.hpp>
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
  explicit HashCRBM(const Options& options, RetrieverType retriever = {})
      : options_(options), retriever_(std::move(retriever)) {
    options.validate();
    if (options.code_bits != 0) {
      detail::code_width<CodeBits>(options.code_bits);
    }
  }

  /// Learns to predict `Y` from `X`, in place of whatever was learned before.
  void fit(const Features<double>& X, const Labels& Y, const ProgressCallback& on_progress = {}) {
    detail::require(X.rows() == Y.rows(), "fit: X has ", X.rows(), " rows but Y has ", Y.rows());
    detail::require(X.rows() > 0, "fit: there are no rows");
    detail::require(X.cols() > 0, "fit: X has no columns");
    detail::require(Y.cols() > 0, "fit: Y has no columns");
    HashCRBM fitted(options_, retriever_);
    fitted.label_count_ = Y.cols();

    // Scale the inputs, and number the distinct label sets.
    fitted.scaler_ = options_.scale_features ? FeatureScaler(X) : FeatureScaler::identity(X);
    auto [sets, set_of_row] = number_sets(Y);
    TrainingData<Scalar> data{fitted.scaler_.template transform<Scalar>(X), Y, std::move(sets),
                              std::move(set_of_row)};

    // Hash the inputs, and store each row's label set under its code.
    fitted.retriever_.fit(StoredRows<Scalar>{data.X, data.set_of_row, data.sets},
                          options_.retrieval());

    // Maximise each row's likelihood among the label sets stored near its code.
    const FoldMaker folds = fold_maker(data, retriever_, options_.retrieval());
    auto trained = train_restricted<Scalar, ScorerType>(data, folds, options_, on_progress);

    fitted.ensemble_ = {std::move(trained.members), data.sets};
    fitted.sets_ = std::move(data.sets);
    fitted.report_ = std::move(trained.report);
    *this = std::move(fitted);
  }

  /// The same, and the model remembers the columns, so that later files can be matched to it.
  void fit(const Dataset& data, const ProgressCallback& on_progress = {}) {
    detail::require(data.schema.feature_count() == data.X.cols() &&
                        std::ssize(data.schema.label_names()) == data.Y.cols(),
                    "fit: the data set's schema does not describe its X and Y");
    Schema schema = data.schema;
    fit(data.X, data.Y, on_progress);
    schema_ = std::move(schema);
  }

  /// `labels(row, label)` is 0 or 1.
  [[nodiscard]] LabelMatrix predict(const Features<double>& X,
                                    Decision decision = Decision::marginal) const {
    LabelMatrix labels = LabelMatrix::Zero(X.rows(), label_count_);
    for_rows(X, [&](Index row, const Posterior<Scalar>& posterior, Workspace& workspace) {
      for (const Id label : workspace.decide(posterior, label_count_, decision)) {
        labels(row, label) = 1;
      }
    });
    return labels;
  }

  /// `p(row, label)` is the probability that the label is on.
  [[nodiscard]] Matrix<Scalar> predict_proba(const Features<double>& X) const {
    Matrix<Scalar> p(X.rows(), label_count_);
    for_rows(X, [&](Index row, const Posterior<Scalar>& posterior, Workspace&) {
      posterior.marginals(detail::row_span(p, row));
    });
    return p;
  }

  /// The `count` most probable label sets of the one row of `x`, most probable first.
  [[nodiscard]] std::vector<RankedSet> posterior(
      const Features<double>& x,
      std::size_t count = std::numeric_limits<std::size_t>::max()) const {
    detail::require(x.rows() == 1, "posterior: x must be one row, but has ", x.rows());
    std::vector<RankedSet> ranking;
    for_rows(x, [&](Index, const Posterior<Scalar>& posterior, Workspace&) {
      ranking = posterior.ranked(count);
    });
    return ranking;
  }

  /// Calls `visit(row, posterior)` for each row of `X`, from several threads and in any order. The
  /// posterior is a view, valid during the call.
  template <std::invocable<Index, const Posterior<Scalar>&> Visit>
  void for_each_posterior(const Features<double>& X, Visit visit) const {
    for_rows(X, [&](Index row, const Posterior<Scalar>& posterior, Workspace&) {
      visit(row, posterior);
    });
  }

  [[nodiscard]] bool fitted() const { return !ensemble_.members().empty(); }
  [[nodiscard]] Index feature_count() const { return scaler_.inputs(); }
  [[nodiscard]] Index label_count() const { return label_count_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const FitReport& report() const { return report_; }
  [[nodiscard]] const LabelSets& label_sets() const { return sets_; }
  [[nodiscard]] const RetrieverType& retriever() const { return retriever_; }
  [[nodiscard]] const Ensemble<Scalar, ScorerType>& ensemble() const { return ensemble_; }

  /// The columns and label names, if the model was fitted on a `Dataset`.
  [[nodiscard]] const std::optional<Schema>& schema() const { return schema_; }

  /// Sets the threads for batch prediction, as after `load`. 0 means one for each core.
  void set_threads(int threads) {
    Options{.threads = threads}.validate();
    options_.threads = threads;
  }

  template <Archive A>
  static void fields(auto& self, A& archive)
    requires Serializable<RetrieverType>
  {
    archive.require(A::loading || self.fitted(), "it has not been fitted");
    archive.expect("kind", "HashCRBM");
    archive.expect("scalar type", detail::scalar_name<Scalar>);
    archive(self.options_, self.report_, self.schema_, self.label_count_, self.sets_, self.scaler_,
            self.retriever_, self.ensemble_);
    archive.require(self.is_consistent(), "its parts do not fit together");
    if constexpr (A::loading) {
      self.options_.validate();
      self.ensemble_.cache(self.sets_);
    }
  }

 private:
  /// Scratch space for one thread.
  struct Workspace {
    Features<Scalar> scaled;
    IdSet found = {};
    typename Ensemble<Scalar, ScorerType>::Workspace scoring = {};
    Decider<Scalar> decide = {};
  };

  Posterior<Scalar> infer(FeatureRow<double> x, Workspace& workspace) const {
    workspace.scaled.clear();
    scaler_.append(x, workspace.scaled);
    const FeatureRow<Scalar> u = workspace.scaled.row(0);
    retriever_.retrieve(u, workspace.found);
    const Ids candidates = detail::checked_support(workspace.found, sets_);
    return {&sets_, candidates, ensemble_.posterior(u, sets_, candidates, workspace.scoring)};
  }

  template <class Visit>
  void for_rows(const Features<double>& X, Visit visit) const {
    detail::require(fitted(), "the model has not been fitted: call fit or load first");
    detail::require(X.cols() == feature_count(), "X has ", X.cols(),
                    " columns, but the model was fitted on ", feature_count());
    constexpr Index range = 128;
    ThreadPool pool(X.rows() > range ? options_.threads : 1);
    pool.for_ranges(X.rows(), range, [&](Index begin, Index end) {
      Workspace workspace{.scaled = scaler_.empty_output<Scalar>()};
      for (Index row = begin; row < end; ++row) {
        visit(row, infer(X.row(row), workspace), workspace);
      }
    });
  }

  [[nodiscard]] bool is_consistent() const {
    if constexpr (requires { retriever_.accepts(Index{}, std::size_t{}); }) {
      if (!retriever_.accepts(scaler_.outputs(), sets_.size())) {
        return false;
      }
    }
    return ensemble_.accepts(scaler_.outputs(), label_count_) && sets_.size() > 0 &&
           sets_.all_below(detail::to_size(label_count_)) &&
           (!schema_ || (schema_->feature_count() == feature_count() &&
                         std::ssize(schema_->label_names()) == label_count_));
  }

  Options options_;
  FitReport report_;
  std::optional<Schema> schema_;
  std::int64_t label_count_ = 0;
  LabelSets sets_;
  FeatureScaler scaler_;
  RetrieverType retriever_;
  Ensemble<Scalar, ScorerType> ensemble_;
};

}  // namespace hashcrbm
