#include "fit_summary.hpp"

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

/// A share is of the whole posterior, so that the settings' and the vote's add up to 100%.
std::string trials_table(const FitReport& report) {
  std::vector<TextRow> rows{
      {"Inputs", "Learning rate", "Dropout", "Weight decay", "Best epoch", "Brier", "Share"}};
  for (const TrialReport& trial : report.trials) {
    const Setting& setting = trial.setting;
    rows.push_back({name_of(setting.inputs, inputs_names()), concatenate(setting.learning_rate),
                    concatenate(setting.dropout), concatenate(setting.weight_decay),
                    concatenate(trial.best_epoch, " of ", trial.epochs_run),
                    trial.held_out_score ? decimal(*trial.held_out_score, 5) : "-",
                    trial.weight > 0 ? percent(trial.weight * (1 - report.vote_share)) : "-"});
  }
  return text_table(rows);
}

std::string choice_sentences(const HashModel& model) {
  const FitReport& report = model.report();
  std::string text;
  if (report.vote_share > 0) {
    text += "The nearest training rows' label sets have the other " + percent(report.vote_share) +
            ".\n";
  }
  text += concatenate("Kept ", counted(model.ensemble().members.size(), "model"),
                      ". The smoothing is ", model.smoothing().strength, ".\n");
  if (!report.held_out) {
    return text + "No rows were held out.\n";
  }
  return text + concatenate("On ", report.held_out_rows, " held-out rows: Hamming loss ",
                            percent(report.held_out->hamming_loss), ", log loss ",
                            decimal(report.held_out->log_loss, 4), ", Brier score ",
                            decimal(report.held_out->brier, 5), ".\n");
}

std::string choice_sentences(const FullModel& model) {
  return concatenate(model.report().held_out_rows, " rows were held out.\n");
}

}  // namespace

std::string fit_summary(const Model& model, const Labels& Y, std::chrono::duration<double> time) {
  return std::visit(
      [&](const auto& held) {
        return data_sentences(held, Y, time.count()) + trials_table(held.report()) +
               choice_sentences(held);
      },
      model);
}

}  // namespace hashcrbm::cli
