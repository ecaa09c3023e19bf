#include "fit_summary.hpp"

#include <algorithm>
#include <concepts>
#include <vector>

#include "io/text.hpp"
#include "names.hpp"
#include "text_table.hpp"

namespace hashcrbm::cli {
namespace {

using io::concatenate;

std::string counted(std::integral auto count, const char* noun) {
  return concatenate(count, ' ', noun, count == 1 ? "" : "s");
}

std::string data_sentences(const auto& model, const Labels& Y, double seconds) {
  std::string text =
      concatenate("Trained on ", counted(Y.rows(), "row"), " in ", decimal(seconds, 2),
                  " s: ", counted(model.feature_count(), "feature"), ", ",
                  counted(model.label_count(), "label"), ", ",
                  counted(number_sets(Y).sets.size(), "distinct label set"), ".\n");
  if (Y.unknown_count() > 0) {
    text += concatenate("Unknown labels: ", Y.unknown_count(), " of ", Y.rows() * Y.cols(),
                        ". An empty cell or a ? is unknown, not 0.\n");
  }
  return text;
}

std::string held_out_cell(const TrialReport& trial) {
  return trial.held_out_score ? decimal(*trial.held_out_score, 5) : "-";
}

std::string descent_table(const FitReport& report) {
  std::vector<TextRow> rows{{"Learning rate", "Dropout", "Weight decay", "Best epoch", "Brier"}};
  for (const TrialReport& trial : report.trials) {
    const Setting& setting = trial.setting;
    rows.push_back({concatenate(setting.learning_rate), concatenate(setting.dropout),
                    concatenate(setting.weight_decay),
                    concatenate(trial.best_epoch, " of ", trial.epochs_run), held_out_cell(trial)});
  }
  return text_table(rows);
}

/// The settings that some of a label model's classifiers took.
std::string settings_cell(const FitReport& report, const std::string& label_model) {
  std::string text;
  for (const TrialReport& trial : report.trials) {
    if (trial.label_model == label_model && trial.weight > 0 &&
        trial.setting.inputs != Inputs::tables) {
      text += concatenate(text.empty() ? "" : ", ", decimal(trial.setting.weight_decay, 3),
                          trial.setting.selects_inputs ? " with selection" : "");
    }
  }
  return text.empty() ? "-" : text;
}

/// What each label model added to those above it, and what became of the RBM.
std::string open_choices(const FitReport& report) {
  std::vector<TextRow> rows{
      {"Label model", "Lowers the remaining loss by", "Kept", "Weight decay"}};
  for (const auto& [name, gain, is_kept] : report.label_models) {
    const char* const if_not_kept = rows.size() == 1 ? "replaced" : "no";
    rows.push_back({name, percent(std::max(gain, 0.0)), is_kept ? "yes" : if_not_kept,
                    settings_cell(report, name)});
  }
  const TrialReport& first = report.trials.front();
  return (rows.size() > 1 ? text_table(rows) : "") +
         (first.best_epoch > 0 ? concatenate("The RBM was best at epoch ", first.best_epoch, " of ",
                                             first.epochs_run, ".\n")
                               : "The model does without the RBM's weights.\n");
}

/// Those that `read_training_files` has not written before the fit.
std::string new_warning_lines(std::vector<FitWarning> warnings) {
  using enum FitWarning::Kind;
  std::erase_if(warnings, [](const FitWarning& warning) {
    return warning.kind == lookalike_tags || warning.kind == few_validation_rows ||
           warning.kind == unvalidated_labels;
  });
  return warning_lines(warnings);
}

std::string precision_sentence(const HashModel& model) {
  const FitReport& report = model.report();
  const std::optional<double> target = model.options().precision;
  if (!target || !report.held_out_predictions) {
    return "";
  }
  const std::string start = "For a precision of " + percent(*target) + ", held-out rows got " +
                            counted(*report.held_out_predictions, "prediction");
  if (!report.held_out_precision || !report.precision_lower_bound) {
    return start + ": too few to say what new rows will get.\n";
  }
  return start + ": " + percent(*report.held_out_precision) + " right, at a recall of " +
         percent(report.held_out_recall.value_or(0)) + ".\nNew rows like them get at least " +
         percent(*report.precision_lower_bound) + " right, with 95% confidence.\n";
}

std::string choice_sentences(const HashModel& model) {
  const FitReport& report = model.report();
  const std::size_t members = model.ensemble().members.size();
  const std::string text =
      model.is_open() ? open_choices(report)
                      : concatenate(descent_table(report), "Kept ", counted(members, "model"),
                                    ". The smoothing is ", model.smoothing().strength, ".\n");
  if (!report.held_out) {
    return text + "No rows were held out.\n" + new_warning_lines(report.warnings);
  }
  return text + new_warning_lines(report.warnings) + precision_sentence(model) +
         concatenate("On ", report.held_out_rows, " held-out rows: Hamming loss ",
                     percent(report.held_out->hamming_loss), ", log loss ",
                     decimal(report.held_out->log_loss, 4), ", Brier score ",
                     decimal(report.held_out->brier, 5), ".\n");
}

std::string choice_sentences(const FullModel& model) {
  return concatenate(descent_table(model.report()), model.report().held_out_rows,
                     " rows were held out.\n");
}

}  // namespace

std::string warning_lines(const std::vector<FitWarning>& warnings) {
  std::string text;
  for (const FitWarning& warning : warnings) {
    text += "Warning: " + warning.message + ".\n";
  }
  return text;
}

std::string fit_summary(const Model& model, const Labels& Y, std::chrono::duration<double> time) {
  return std::visit(
      [&](const auto& held) {
        return data_sentences(held, Y, time.count()) + choice_sentences(held);
      },
      model);
}

}  // namespace hashcrbm::cli
