#pragma once

#include <hashcrbm/model/engine.hpp>
#include <hashcrbm/model/parts.hpp>
#include <hashcrbm/model/row_predictor.hpp>
#include <limits>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

namespace hashcrbm {

/// Predicts whole label sets, after Mnih, Larochelle and Hinton (2011). It fetches the label sets
/// that are stored near an input, and scores them exactly with a conditional RBM. By default one
/// more candidate stands for all the sets that were never stored:
///
///     u ─ scaler ─┬─ label models ─ log-odds ┬─ the sets that hold those labels ─┐
///                 └─ hasher ─ Hamming ball ──┴─ its sets and votes ─ RBM ◄───────┘ ─ posterior
///
/// Each further template argument replaces the part whose concept it satisfies. There may be
/// several label models, among which `LabelTree` stands for the library's own. The class only wires
/// those parts to an engine, whose `train` has the steps of a fit.
///
/// Rows are examples, and `X` and `Y` are any Eigen matrices, dense or sparse. A call that throws
/// leaves the model as it was. The `const` members may be called from many threads at once.
template <Real Scalar = float, int CodeBits = Dynamic, Part<Scalar, CodeBits>... Parts>
  requires CodeWidth<CodeBits>
class HashCRBM {
  using Engine = detail::Engine<Scalar>;
  using Chosen = detail::Parts<Scalar, CodeBits, Parts...>;

 public:
  using RetrieverType = typename Chosen::Retrieve;
  using ScorerType = typename Chosen::Score;

  HashCRBM() : HashCRBM(Options{}) {}
  explicit HashCRBM(const Options& options) : engine_(options, given_parts({}, {})) {}

  /// For a retriever, or a hasher, that has settings of its own.
  HashCRBM(const Options& options, RetrieverType retriever)
    requires(Chosen::gives_retriever)
      : engine_(options, given_parts(std::move(retriever), {})) {}

  /// For label models that have settings of their own: all of yours, in the type's order.
  template <LabelModel<Scalar>... Models>
    requires(sizeof...(Models) > 0 &&
             std::same_as<std::tuple<Models...>, typename Chosen::LabelModels>)
  HashCRBM(const Options& options, Models... label_models)
      : engine_(options, given_parts({}, {std::move(label_models)...})) {}

  /// Learns to predict `Y` from `X`, in place of whatever was learned before.
  void fit(const FeatureView& X, const Labels& Y, const ProgressCallback& on_progress = {}) {
    engine_.fit({X, Y}, nullptr, nullptr, on_progress);
  }

  /// The same, and the model remembers the columns, so that later files can be matched to it.
  void fit(const Dataset& data, const ProgressCallback& on_progress = {}) {
    engine_.fit({data.X, data.Y}, nullptr, &data.schema, on_progress);
  }

  /// The same two with validation rows of your own, such as the latest. They alone make every
  /// choice, calibrate the probabilities and set the thresholds, and nothing else learns from them.
  void fit(const FeatureView& X, const Labels& Y, const FeatureView& X_validation,
           const Labels& Y_validation, const ProgressCallback& on_progress = {}) {
    const detail::RowsView validation{X_validation, Y_validation};
    engine_.fit({X, Y}, &validation, nullptr, on_progress);
  }

  void fit(const Dataset& data, const Dataset& validation,
           const ProgressCallback& on_progress = {}) {
    const FeatureView X_validation = validation.X;
    const detail::RowsView rows{X_validation, validation.Y};
    engine_.fit({data.X, data.Y}, &rows, &data.schema, on_progress);
  }

  /// `labels(row, label)` is 0 or 1, by the model's own `decision()` unless another is given.
  [[nodiscard]] LabelMatrix predict(const FeatureView& X, DecisionRule rule = {}) const {
    return engine_.predict({X}, rule);
  }

  /// The same as lists: `sets[row]` has the labels that are on, ascending.
  [[nodiscard]] IdLists predict_sets(const FeatureView& X, DecisionRule rule = {}) const {
    return engine_.predict_sets({X}, rule);
  }

  /// The `count` most probable labels of each row, most probable first.
  [[nodiscard]] std::vector<std::vector<RankedLabel>> top_labels(const FeatureView& X,
                                                                 std::size_t count) const {
    return engine_.top_labels({X}, count);
  }

  /// `p(row, label)` is the probability that the label is on.
  [[nodiscard]] Matrix<Scalar> predict_proba(const FeatureView& X) const {
    return engine_.predict_proba({X});
  }

  /// The `count` most probable label sets of the one row of `x`, most probable first. See
  /// `Posterior::ranked`.
  [[nodiscard]] std::vector<RankedSet> posterior(const FeatureView& x,
                                                 std::size_t count = all) const {
    return engine_.rank({x}, count);
  }

  /// Calls `visit(row, posterior)` for each row of `X`, from several threads and in any order. The
  /// posterior is a view, valid during the call.
  template <std::invocable<Index, const Posterior<Scalar>&> Visit>
  void for_each_posterior(const FeatureView& X, Visit visit) const {
    visit_posteriors({X}, visit);
  }

  // The same six, given the labels of each row that are already known. Those stay as they are, and
  // the posterior is renormalised over the label sets that agree with them.
  // See `Labels::at_least` and `Labels::partly_known`.

  [[nodiscard]] LabelMatrix predict(const FeatureView& X, const Labels& known,
                                    DecisionRule rule = {}) const {
    return engine_.predict(Engine::knowing(X, known), rule);
  }

  [[nodiscard]] IdLists predict_sets(const FeatureView& X, const Labels& known,
                                     DecisionRule rule = {}) const {
    return engine_.predict_sets(Engine::knowing(X, known), rule);
  }

  [[nodiscard]] std::vector<std::vector<RankedLabel>> top_labels(const FeatureView& X,
                                                                 const Labels& known,
                                                                 std::size_t count) const {
    return engine_.top_labels(Engine::knowing(X, known), count);
  }

  [[nodiscard]] Matrix<Scalar> predict_proba(const FeatureView& X, const Labels& known) const {
    return engine_.predict_proba(Engine::knowing(X, known));
  }

  [[nodiscard]] std::vector<RankedSet> posterior(const FeatureView& x, const Labels& known,
                                                 std::size_t count = all) const {
    return engine_.rank(Engine::knowing(x, known), count);
  }

  template <std::invocable<Index, const Posterior<Scalar>&> Visit>
  void for_each_posterior(const FeatureView& X, const Labels& known, Visit visit) const {
    visit_posteriors(Engine::knowing(X, known), visit);
  }

  /// For one row at a time, with no allocation.
  [[nodiscard]] RowPredictor<Scalar> row_predictor() const {
    detail::check_fitted(*this);
    return RowPredictor<Scalar>(engine_);
  }

  [[nodiscard]] bool fitted() const { return engine_.fitted(); }
  /// Whether the fitted model is the open one, which predicts label sets that it never stored.
  [[nodiscard]] bool is_open() const { return engine_.state().model.open() != nullptr; }
  [[nodiscard]] Index feature_count() const { return engine_.feature_count(); }
  [[nodiscard]] Index label_count() const { return engine_.label_count(); }
  [[nodiscard]] const Options& options() const { return engine_.options(); }
  [[nodiscard]] const FitReport& report() const { return engine_.state().report; }
  [[nodiscard]] const LabelSets& label_sets() const { return engine_.state().model.sets; }
  [[nodiscard]] const Smoothing& smoothing() const { return engine_.state().model.smoothing; }

  /// The RBMs of a closed model. An open one has none here.
  [[nodiscard]] const Ensemble<Scalar>& ensemble() const {
    static const Ensemble<Scalar> none;
    return is_open() ? none : engine_.state().model.closed()->ensemble;
  }

  /// Valid until the next fit. An open model's ball holds training rows, not label sets. Throws
  /// `InvalidInput` if `options().retriever` chose to have no ball.
  [[nodiscard]] const RetrieverType& retriever() const {
    if constexpr (Chosen::gives_retriever) {
      return static_cast<const Given&>(*engine_.parts().retriever).get();
    } else {
      const detail::AnyRetriever<Scalar>* const own = engine_.state().model.retriever();
      detail::require(own != nullptr && own->kind() == Retrieval::hash,
                      "the model's candidates do not come from a HashRetriever");
      return own->hash();
    }
  }

  /// The columns and label names, if the model was fitted on a `Dataset`.
  [[nodiscard]] const std::optional<Schema>& schema() const { return engine_.state().schema; }

  /// `precision` if it was fitted with a target, `f1` if on lists of tags, and otherwise
  /// `marginal`.
  [[nodiscard]] Decision decision() const { return engine_.decision(); }

  [[nodiscard]] const OperatingPoints& operating_points() const {
    return engine_.state().model.points;
  }

  /// Sets the threads for batch prediction, as after `load`. 0 means one for each core.
  void set_threads(int threads) { engine_.set_threads(threads); }

  static void fields(auto& self, Archive auto& archive)
    requires(Serializable<RetrieverType> && Chosen::can_save_label_models)
  {
    self.engine_.archive(archive);
  }

 private:
  using Given = detail::GivenRetrieverOf<Scalar, RetrieverType>;

  static constexpr std::size_t all = std::numeric_limits<std::size_t>::max();

  static detail::GivenParts<Scalar> given_parts([[maybe_unused]] RetrieverType&& retriever,
                                                typename Chosen::LabelModels label_models) {
    detail::GivenParts<Scalar> parts;
    parts.code_bits = detail::fixed_width<CodeBits>;
    if constexpr (Chosen::gives_retriever) {
      parts.retriever = std::make_shared<Given>(std::move(retriever));
      parts.kind = Chosen::retrieval;
      parts.has_hasher = !std::same_as<typename Chosen::Hash, SpectralHash<Scalar, CodeBits>>;
    }
    parts.has_library_models = Chosen::has_library_models;
    std::apply(
        [&](auto&... model) {
          (parts.label_models.push_back(
               detail::AnyLabelModel<Scalar>::of(std::move(model), parts.label_models.size() + 1)),
           ...);
        },
        label_models);
    if constexpr (Chosen::scorers > 0) {
      parts.scorer = &detail::ScorerType<Scalar>::template of<ScorerType>();
    }
    return parts;
  }

  void visit_posteriors(const typename Engine::Query& query, auto& visit) const {
    engine_.for_each_posterior(query, [&](Index row, const Posterior<Scalar>& posterior,
                                          detail::Workspace<Scalar>&) { visit(row, posterior); });
  }

  Engine engine_;
};

}  // namespace hashcrbm
