#pragma once

#include <functional>
#include <hashcrbm/engine/checks.hpp>
#include <hashcrbm/engine/train_restricted.hpp>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// What a `HashCRBM`'s template arguments say, as values.
template <Real Scalar>
struct GivenParts {
  int code_bits = 0;                                        ///< 0 for `Dynamic`.
  typename GivenRetriever<Scalar>::Pointer retriever = {};  ///< Null for the library's own.
  const ScorerType<Scalar>* scorer = nullptr;               ///< Null for `ProductScorer`.
};

/// All the work of a `HashCRBM`, compiled once for each scalar type whatever the parts and the code
/// width are. Its members are defined outside the class, so that `extern template` hides them.
template <Real Scalar>
class Engine {
 public:
  /// The outcome of a fit. It never changes, so copies of a model share it.
  struct State {
    FitReport report;
    std::optional<Schema> schema;
    FittedModel<Scalar> model;
  };

  using Visitor = std::function<void(Index row, const Posterior<Scalar>&, Workspace<Scalar>&)>;

  Engine(const Options& options, GivenParts<Scalar> parts);

  /// `schema` may be null.
  void fit(const FeatureView& X, const Labels& Y, const Schema* schema,
           const ProgressCallback& on_progress);

  /// How a batch's posteriors are found.
  struct Query {
    const FeatureView& X;
    const Labels* known = nullptr;
    /// Set with `known`. A program that knows no labels then compiles none of the code for them.
    Posterior<Scalar> (Engine::*infer_given)(FeatureRow<double>, const Labels&, Index,
                                             Workspace<Scalar>&) const = nullptr;
  };

  static Query given(const FeatureView& X, const Labels& known) {
    return {X, &known, &Engine::infer_given};
  }

  void for_each_posterior(const Query& query, const Visitor& visit) const;
  LabelMatrix predict(const Query& query, Decision decision) const;
  Matrix<Scalar> predict_proba(const Query& query) const;
  std::vector<RankedSet> rank(const Query& query, std::size_t count) const;

  // The steps of one row's prediction.
  Posterior<Scalar> infer(FeatureRow<double> x, Workspace<Scalar>& work) const;
  Ids decide(const Posterior<Scalar>& posterior, Decision decision, Workspace<Scalar>& work) const;

  HASHCRBM_COLD void archive(ArchiveWriter& archive) const;
  HASHCRBM_COLD void archive(ArchiveReader& archive);

  /// An empty one before a fit.
  [[nodiscard]] const State& state() const;

  [[nodiscard]] bool fitted() const { return state_ != nullptr; }
  [[nodiscard]] Index feature_count() const { return state().model.scaler.inputs(); }
  [[nodiscard]] Index label_count() const { return static_cast<Index>(state().model.label_count); }
  [[nodiscard]] const GivenParts<Scalar>& parts() const { return parts_; }
  [[nodiscard]] const Options& options() const { return options_; }

  void set_threads(int threads) {
    check_threads(threads);
    options_.threads = threads;
  }

 private:
  Posterior<Scalar> infer_given(FeatureRow<double> x, const Labels& known, Index row,
                                Workspace<Scalar>& work) const;
  State train(const FeatureView& X, const Labels& Y, const ProgressCallback& on_progress) const;
  void adopt(State&& state);
  static void archive_state(auto& options, auto& state, Archive auto& archive);

  Options options_;
  GivenParts<Scalar> parts_;
  std::shared_ptr<const State> state_;
};

template <Real Scalar>
Engine<Scalar>::Engine(const Options& options, GivenParts<Scalar> parts)
    : options_(options), parts_(std::move(parts)) {
  options.validate();
  require_same_width(options.code_bits, parts_.code_bits);
}

/// The paper's steps, in order.
template <Real Scalar>
auto Engine<Scalar>::train(const FeatureView& X, const Labels& Y,
                           const ProgressCallback& on_progress) const -> State {
  State state;
  FittedModel<Scalar>& model = state.model;
  model.label_count = Y.cols();

  // Scale the inputs, and number the distinct label sets.
  model.scaler = options_.scale_features ? FeatureScaler(X) : FeatureScaler::identity(X);
  auto [sets, set_of_row] = number_sets(Y);
  TrainingData<Scalar> data{model.scaler.template transform<Scalar>(X), Y, std::move(sets),
                            std::move(set_of_row)};

  // Hash the inputs, and store each row's label set under its code.
  RetrievalOptions retrieval = options_.retrieval(X.rows(), data.sets.size());
  retrieval.hash.code_bits = std::max(options_.code_bits, parts_.code_bits);
  const AnyRetriever<Scalar> unfitted(options_.retriever, parts_.retriever);
  model.retriever = unfitted;
  model.retriever.fit({data.X, data.set_of_row, data.sets}, retrieval);

  // Maximise each row's likelihood among the label sets stored near its code.
  state.report = RestrictedTraining<Scalar>(data, options_, unfitted, retrieval, parts_.scorer)
                     .run(on_progress, model);
  model.sets = std::move(data.sets);
  return state;
}

template <Real Scalar>
void Engine<Scalar>::fit(const FeatureView& X, const Labels& Y, const Schema* schema,
                         const ProgressCallback& on_progress) {
  check_training_data(X, Y, schema);
  const std::vector<Id> rows = labelled_rows(Y);
  State state = std::ssize(rows) == Y.rows() ? train(X, Y, on_progress)
                                             : train(X.select(rows), Y.select(rows), on_progress);
  if (schema != nullptr) {
    state.schema = *schema;
  }
  adopt(std::move(state));
}

/// Caches each label set's share of the work of scoring it, and replaces the model.
template <Real Scalar>
void Engine<Scalar>::adopt(State&& state) {
  FittedModel<Scalar>& model = state.model;
  model.scorer = {model.ensemble, model.sets, parts_.scorer};
  state_ = std::make_shared<const State>(std::move(state));
  parts_.retriever = state_->model.retriever.given();
}

template <Real Scalar>
auto Engine<Scalar>::state() const -> const State& {
  static const State unfitted;
  return state_ ? *state_ : unfitted;
}

template <Real Scalar>
void Engine<Scalar>::for_each_posterior(const Query& query, const Visitor& visit) const {
  const FeatureView& X = query.X;
  const Labels* const known = query.known;
  check_prediction_data(*this, X);
  if (known != nullptr) {
    require(known->rows() == X.rows() && known->cols() == label_count(),
            "the known labels must be ", X.rows(), " by ", label_count(), ", but are ",
            known->rows(), " by ", known->cols());
  }
  constexpr Index rows_per_task = 128;
  const FittedModel<Scalar>& model = state_->model;
  ThreadPool pool(X.rows() > rows_per_task ? options_.threads : 1);
  pool.for_ranges(X.rows(), rows_per_task, [&](Index begin, Index end) {
    Workspace<Scalar> work = model.workspace();
    FeatureView::Scratch scratch;
    for (Index row = begin; row < end; ++row) {
      const FeatureRow<double> x = X.row(row, scratch);
      visit(row,
            known != nullptr ? (this->*query.infer_given)(x, *known, row, work) : infer(x, work),
            work);
    }
  });
}

template <Real Scalar>
Posterior<Scalar> Engine<Scalar>::infer(FeatureRow<double> x, Workspace<Scalar>& work) const {
  return state_->model.infer(x, work);
}

template <Real Scalar>
Posterior<Scalar> Engine<Scalar>::infer_given(FeatureRow<double> x, const Labels& known, Index row,
                                              Workspace<Scalar>& work) const {
  const std::size_t min_candidates = to_size(options_.retrieval(0, 0).ball.min_candidates);
  return state_->model.infer(x, known, row, min_candidates, work);
}

template <Real Scalar>
Ids Engine<Scalar>::decide(const Posterior<Scalar>& posterior, Decision decision,
                           Workspace<Scalar>& work) const {
  return work.decide(posterior, label_count(), decision);
}

template <Real Scalar>
LabelMatrix Engine<Scalar>::predict(const Query& query, Decision decision) const {
  LabelMatrix labels(query.X.rows(), label_count());
  for_each_posterior(query, [&](Index row, const auto& posterior, Workspace<Scalar>& work) {
    const std::span<int> out = row_span(labels, row);
    std::fill(out.begin(), out.end(), 0);
    for (const Id label : decide(posterior, decision, work)) {
      out[label] = 1;
    }
  });
  return labels;
}

template <Real Scalar>
Matrix<Scalar> Engine<Scalar>::predict_proba(const Query& query) const {
  Matrix<Scalar> p(query.X.rows(), label_count());
  for_each_posterior(query, [&](Index row, const auto& posterior, Workspace<Scalar>&) {
    posterior.label_probabilities(row_span(p, row));
    if (query.known != nullptr) {
      query.known->overwrite(row, row_span(p, row));
    }
  });
  return p;
}

template <Real Scalar>
std::vector<RankedSet> Engine<Scalar>::rank(const Query& query, std::size_t count) const {
  require(query.X.rows() == 1, "posterior: x must be one row, but has ", query.X.rows());
  std::vector<RankedSet> ranking;
  for_each_posterior(query, [&](Index, const auto& posterior, Workspace<Scalar>&) {
    ranking = posterior.ranked(count);
  });
  return ranking;
}

template <Real Scalar>
void Engine<Scalar>::archive_state(auto& options, auto& state, Archive auto& archive) {
  archive.sections("HashCRBM", [&](auto section) {
    section("options", options);
    section("report", state.report);
    section("schema", state.schema);
    FittedModel<Scalar>::list_sections(state.model, section);
  });
  options.validate();
  const FittedModel<Scalar>& model = state.model;
  archive.require(model.is_consistent() && !state.report.trials.empty(),
                  "its parts do not fit together");
  archive.require(
      !state.schema || describes(*state.schema, model.scaler.inputs(), model.label_count),
      "its columns do not fit its weights");
}

template <Real Scalar>
void Engine<Scalar>::archive(ArchiveWriter& archive) const {
  archive_model<Scalar>("HashCRBM", *this, archive);
  archive_state(options_, *state_, archive);
}

template <Real Scalar>
void Engine<Scalar>::archive(ArchiveReader& archive) {
  archive_model<Scalar>("HashCRBM", *this, archive);
  State state;
  AnyRetriever<Scalar>& retriever = state.model.retriever;
  retriever = AnyRetriever<Scalar>(Retrieval::hash, parts_.retriever);
  archive_state(options_, state, archive);
  if (!parts_.retriever) {
    options_.retriever = retriever.kind();
    if (retriever.kind() == Retrieval::hash) {
      require_saved_width(retriever.hash().code_bits(), parts_.code_bits);
    }
  }
  adopt(std::move(state));
}

#ifdef HASHCRBM_SHARED_FLOAT
extern template class Engine<float>;
#endif
#ifdef HASHCRBM_SHARED_DOUBLE
extern template class Engine<double>;
#endif

}  // namespace hashcrbm::detail
