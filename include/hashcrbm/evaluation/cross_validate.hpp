#pragma once

#include <algorithm>
#include <concepts>
#include <hashcrbm/evaluation/evaluate.hpp>
#include <hashcrbm/evaluation/stratified_folds.hpp>
#include <hashcrbm/fitting/row_groups.hpp>
#include <hashcrbm/tables/make_dataset.hpp>
#include <vector>

namespace hashcrbm {

/// A model whose `fit(X, Y, more...)` replaces whatever it learned before.
template <class M, class... More>
concept TrainableModel =
    EvaluableModel<M> && requires(M& model, const Features<double>& X, const Labels& Y,
                                  const More&... more) { model.fit(X, Y, more...); };

namespace detail {

/// The rows of each fold. Groups are stratified by the labels of one row of each.
inline Lists<Id> grouped_folds(const RowGroups& groups, const Labels& Y,
                               const FoldOptions& options) {
  std::vector<Id> firsts(groups.groups().size());
  require(
      std::cmp_less_equal(options.folds, firsts.size()) || options.folds > Y.rows(), options.folds,
      groups.has_given_groups() ? " folds need as many groups, but there "
                                : " folds need as many distinct inputs, since rows with the same "
                                  "inputs stay together, but there ",
      firsts.size() == 1 ? "is " : "are ", firsts.size());
  for (std::size_t group = 0; group < firsts.size(); ++group) {
    firsts[group] = RowGroups::representative(groups.groups(), group);
  }
  const std::vector<Id> fold_of_group = stratified_folds(Y.select(firsts), options);
  return Lists<Id>::grouped(to_size(options.folds), [&](auto put) {
    for (Id row = 0; row < groups.rows(); ++row) {
      put(fold_of_group[groups.group(row)], row);
    }
  });
}

/// Calls `run(training, test, evaluator)` until every row that has a weight has been tested once.
/// No training row shares a group or its inputs with a test row.
template <std::invocable<Ids, Ids, Evaluator&> Run>
Evaluation evaluate_folds(const FeatureView& X, const Labels& Y, const FoldOptions& options,
                          Run run) {
  std::vector<Id> rows = first_ids(to_size(Y.rows()));
  std::erase_if(rows, [&](Id row) { return Y.weight(row) == 0; });
  const Labels labels = Y.select(rows);
  RowGroups groups(X.select(rows), labels.groups());
  groups.ignore_inputs_if_few();
  const Lists<Id> folds = grouped_folds(groups, labels, options);
  const auto in_whole = [&](std::vector<Id> some) {
    std::transform(some.begin(), some.end(), some.begin(), [&](Id i) { return rows[i]; });
    return some;
  };
  Evaluator evaluator(Y.cols(), options.evaluation, labels.rows());
  for (std::size_t fold = 0; fold < folds.size(); ++fold) {
    std::vector<Id> others = first_ids(rows.size());
    std::erase_if(others, [&](Id row) { return has_id(folds[fold], row); });
    // If the fold's copies are most of the other rows, its inputs are cut into folds of their own.
    const std::size_t batches =
        2 * groups.unrelated(others, folds[fold]).size() < others.size() ? folds.size() : 1;
    for (std::size_t batch = 0; batch < batches; ++batch) {
      std::vector<Id> test(folds[fold].begin(), folds[fold].end());
      std::erase_if(test,
                    [&](Id row) { return Random(groups.input(row)).below(batches) != batch; });
      const std::vector<Id> training = in_whole(groups.unrelated(others, test));
      const auto knows_a_label = [&](Id row) { return std::ssize(Y.unknown(row)) < Y.cols(); };
      require(std::any_of(training.begin(), training.end(), knows_a_label),
              "cross_validate: no row outside fold ", fold + 1, " has a known label to learn from",
              training.empty() ? ", since all are copies of its rows" : "");
      if (!test.empty()) {
        run(training, in_whole(test), evaluator);
      }
    }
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
/// rows together. No row is predicted by a model that trained on one of its group, nor, given 30
/// distinct inputs or more, on one that has the same inputs. Further arguments, such as a progress
/// callback, go to each `fit`.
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
