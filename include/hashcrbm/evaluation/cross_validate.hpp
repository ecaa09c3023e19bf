#pragma once

#include <algorithm>
#include <concepts>
#include <hashcrbm/evaluation/evaluate.hpp>
#include <hashcrbm/evaluation/stratified_folds.hpp>
#include <hashcrbm/fitting/grouping.hpp>
#include <hashcrbm/tables/make_dataset.hpp>
#include <vector>

namespace hashcrbm {

/// A model whose `fit(X, Y, more...)` replaces whatever it learned before.
template <class M, class... More>
concept TrainableModel =
    EvaluableModel<M> && requires(M& model, const Features<double>& X, const Labels& Y,
                                  const More&... more) { model.fit(X, Y, more...); };

namespace detail {

/// Stratifies the units by the labels of one row of each.
inline std::vector<Id> grouped_folds(const Grouping& grouping, const Labels& Y,
                                     const FoldOptions& options) {
  const Groups units = grouping.units_or_single_rows();
  require(std::cmp_less_equal(options.folds, units.size()) || options.folds > Y.rows(),
          options.folds,
          grouping.are_given ? " folds need as many groups, but there "
                             : " folds need as many distinct inputs, since rows with the same "
                               "inputs stay together, but there ",
          units.size() == 1 ? "is " : "are ", units.size());
  const std::vector<Id> fold_of_unit = stratified_folds(Y.select(units.representatives()), options);
  std::vector<Id> fold_of_row = units.of_row;
  for (Id& entry : fold_of_row) {
    entry = fold_of_unit[entry];
  }
  return fold_of_row;
}

/// Calls `run(training, test, evaluator)` with the rows of each fold. A row of no weight is in
/// none.
template <std::invocable<Ids, Ids, Evaluator&> Run>
Evaluation evaluate_folds(const FeatureView& X, const Labels& Y, const FoldOptions& options,
                          Run run) {
  std::vector<Id> rows = first_ids(to_size(Y.rows()));
  std::erase_if(rows, [&](Id row) { return Y.weight(row) == 0; });
  const Labels labels = Y.select(rows);
  const std::vector<Id> folds =
      grouped_folds(Grouping(X.select(rows), labels.groups()), labels, options);
  Evaluator evaluator(Y.cols(), options.evaluation, labels.rows());
  for (Id fold = 0; fold < to_size(options.folds); ++fold) {
    std::vector<Id> training;
    std::vector<Id> test;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      (folds[i] == fold ? test : training).push_back(rows[i]);
    }
    const auto knows_a_label = [&](Id row) { return std::ssize(Y.unknown(row)) < Y.cols(); };
    require(std::any_of(training.begin(), training.end(), knows_a_label),
            "cross_validate: no row outside fold ", fold + 1, " has a known label to learn from");
    run(training, test, evaluator);
  }
  return evaluator.result();
}

template <class Model, class... More>
void fit_with_validation([[maybe_unused]] Model& model, [[maybe_unused]] const Dataset& training,
                         [[maybe_unused]] const Dataset& validation,
                         [[maybe_unused]] const More&... more) {
  if constexpr (requires { model.fit(training, validation, more...); }) {
    model.fit(training, validation, more...);
  } else {
    throw InvalidInput("only HashCRBM takes validation rows");
  }
}

}  // namespace detail

/// Predicts each of the `stratified_folds` by `model` fitted on the others, and evaluates all the
/// rows together. The rows of one of `Y`'s groups stay in one fold, or without groups, those that
/// have the same inputs. Further arguments, such as a progress callback, go to each `fit`.
template <class Model, class... More>
  requires TrainableModel<Model, More...>
Evaluation cross_validate(Model model, const FeatureView& X, const Labels& Y,
                          const FoldOptions& options = {}, const More&... more) {
  detail::require(X.rows() == Y.rows(), "cross_validate: X has ", X.rows(), " rows but Y has ",
                  Y.rows());
  detail::require(options.validation == nullptr,
                  "cross_validate: a validation table needs a table");
  return detail::evaluate_folds(X, Y, options, [&](Ids training, Ids test, Evaluator& evaluator) {
    model.fit(X.select(training), Y.select(training), more...);
    evaluator.add(model, X.select(test), Y.select(test), test);
  });
}

/// The same for a table. Each column's kind is decided once. Fill values, categories and terms are
/// learned from rows, so each fold gets them from its training rows alone.
template <class Model, class... More>
  requires TrainableModel<Model, More...>
Evaluation cross_validate(Model model, const Table& table, const LabelSelection& labels,
                          const ColumnOptions& columns, const FoldOptions& options,
                          const More&... more) {
  const detail::Examples examples(table, columns);
  const Dataset all = make_dataset(examples.table(), labels, columns);
  return detail::evaluate_folds(
      all.X, all.Y, options, [&](Ids training, Ids test, Evaluator& evaluator) {
        const Table rows = examples.table().select(training);
        Dataset data{.schema = detail::relearn_inputs(rows, all.schema),
                     .X = Features<double>(),
                     .Y = all.Y.select(training)};
        data.X = encode_features(rows, data.schema);
        if (options.validation != nullptr) {
          detail::fit_with_validation(
              model, data, make_validation(*options.validation, data.schema, columns), more...);
        } else if constexpr (requires { model.fit(data, more...); }) {
          model.fit(data, more...);  // Its own decision may depend on the schema.
        } else {
          model.fit(data.X, data.Y, more...);
        }
        evaluator.add(model, encode_features(examples.table().select(test), data.schema),
                      all.Y.select(test), examples.in_whole_table(test));
      });
}

/// The same where every column's kind is left to training.
template <class Model, class... More>
  requires TrainableModel<Model, More...>
Evaluation cross_validate(Model model, const Table& table, const LabelSelection& labels,
                          const FoldOptions& options = {}, const More&... more) {
  return cross_validate(std::move(model), table, labels, ColumnOptions{}, options, more...);
}

}  // namespace hashcrbm
