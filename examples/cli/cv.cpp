#include <iostream>

#include "column_report.hpp"
#include "commands.hpp"
#include "data_files.hpp"
#include "evaluation_report.hpp"
#include "io/file_arguments.hpp"
#include "make_model.hpp"
#include "progress_bar.hpp"

namespace hashcrbm::cli {
namespace {

/// One bar spans the fits of all the folds.
Evaluation cross_validate_with_progress(const Table& table, const LabelSelection& labels,
                                        const ColumnOptions& columns, const Model& model,
                                        const FoldOptions& folds) {
  const ProgressBar bar;
  int finished = -1;
  return cross_validate_model(model, table, labels, columns, folds, [&](Progress progress) {
    finished += progress.epoch == 1 ? 1 : 0;
    progress.fraction = (finished + progress.fraction) / folds.folds;
    return bar(progress);
  });
}

}  // namespace

void run(const CrossValidateCommand& command) {
  const Model model = make_model(command.flags);
  const FoldOptions folds{.folds = command.folds.value_or(FoldOptions{}.folds),
                          .seed = command.flags.seed.value_or(0)};
  InputFile file = io::open_input(command.data);
  const auto [table, labels] = read_labelled_table(file, command.columns.labels);

  // Only for the names and the messages: each fold learns its own.
  const Schema schema = infer_schema(table, labels, command.columns.options);
  std::cerr << column_report(schema);

  const Evaluation result =
      cross_validate_with_progress(table, labels, command.columns.options, model, folds);
  std::cout << evaluation_report(result, schema.label_names(), command.report);
}

}  // namespace hashcrbm::cli
