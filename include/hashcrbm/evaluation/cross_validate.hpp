#pragma once

#include <algorithm>
#include <concepts>
#include <hashcrbm/core/groups.hpp>
#include <hashcrbm/data/make_dataset.hpp>
#include <hashcrbm/evaluation/evaluate.hpp>
#include <hashcrbm/evaluation/stratified_folds.hpp>
#include <vector>

namespace hashcrbm {

/// A model whose `fit(X, Y, more...)` replaces whatever it learned before.
template <class M, class... More>
concept TrainableModel =
    EvaluableModel<M> && requires(M& model, const Features<double>& X, const Labels& Y,
                                  const More&... more) { model.fit(X, Y, more...); };

namespace detail {

/// Stratifies the groups by the labels of their first rows.
inline std::vector<Id> grouped_folds(const Groups& groups, const Labels& Y,
                                     const FoldOptions& options) {
  require(std::cmp_less_equal(options.folds, groups.size()) || options.folds > Y.rows(),
          options.folds,
          " folds need as many distinct inputs, since rows with the same inputs stay together, but "
          "there ",
          groups.size() == 1 ? "is " : "are ", groups.size());
  const std::vector<Id> fold_of_group = stratified_folds(Y.select(groups.first_rows()), options);
  std::vector<Id> fold_of_row = groups.of_row;
  for (Id& entry : fold_of_row) {
    entry = fold_of_group[entry];
  }
  return fold_of_row;
}

/// Calls `run(training, test, evaluator)` with the rows of each fold.
template <std::invocable<Ids, Ids, Evaluator&> Run>
Evaluation evaluate_folds(const Groups& groups, const Labels& Y, const FoldOptions& options,
                          Run run) {
  const std::vector<Id> fold_of_row = grouped_folds(groups.or_single_rows(), Y, options);
  Evaluator evaluator(Y.cols());
  for (Id fold = 0; fold < to_size(options.folds); ++fold) {
    std::vector<Id> training;
    std::vector<Id> test;
    for (Id row = 0; row < fold_of_row.size(); ++row) {
      (fold_of_row[row] == fold ? test : training).push_back(row);
    }
    const auto knows_a_label = [&](Id row) { return std::ssize(Y.unknown(row)) < Y.cols(); };
    require(std::any_of(training.begin(), training.end(), knows_a_label),
            "cross_validate: no row outside fold ", fold + 1, " has a known label to learn from");
    run(training, test, evaluator);
  }
  return evaluator.result();
}

}  // namespace detail

/// Predicts each of the `stratified_folds` by `model` fitted on the others, and evaluates all the
/// rows together. Rows with the same inputs stay in one fold. Further arguments, such as a progress
/// callback, go to each `fit`.
template <class Model, class... More>
  requires TrainableModel<Model, More...>
Evaluation cross_validate(Model model, const FeatureView& X, const Labels& Y,
                          const FoldOptions& options = {}, const More&... more) {
  detail::require(X.rows() == Y.rows(), "cross_validate: X has ", X.rows(), " rows but Y has ",
                  Y.rows());
  return detail::evaluate_folds(detail::Groups::of_inputs(X), Y, options,
                                [&](Ids training, Ids test, Evaluator& evaluator) {
                                  model.fit(X.select(training), Y.select(training), more...);
                                  evaluator.add(model, X.select(test), Y.select(test));
                                });
}

/// The same for a table. Each column's kind is decided once. Fill values, categories and terms are
/// learned from rows, so each fold gets them from its training rows alone.
template <class Model, class... More>
  requires TrainableModel<Model, More...>
Evaluation cross_validate(Model model, const Table& table, const LabelSelection& labels,
                          const ColumnOptions& columns, const FoldOptions& options,
                          const More&... more) {
  const detail::Examples examples(table);
  const Dataset all = make_dataset(examples.table(), labels, columns);
  return detail::evaluate_folds(
      detail::Groups::of_inputs(all.X), all.Y, options,
      [&](Ids training, Ids test, Evaluator& evaluator) {
        const Table rows = examples.table().select(training);
        const Schema schema = detail::relearn_inputs(rows, all.schema);
        model.fit(encode_features(rows, schema), all.Y.select(training), more...);
        evaluator.add(model, encode_features(examples.table().select(test), schema),
                      all.Y.select(test));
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
