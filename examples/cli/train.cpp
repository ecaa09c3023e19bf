#include <chrono>
#include <functional>
#include <iomanip>
#include <iostream>

#include "commands.hpp"
#include "data_files.hpp"
#include "label_spec.hpp"
#include "model.hpp"
#include "options.hpp"
#include "output.hpp"
#include "progress_bar.hpp"

namespace hashcrbm::cli {
namespace {

Model fit_with_progress(const Dataset& data, const Options& options) {
  const ProgressBar bar;
  return fit_model(data, options, std::cref(bar));
}

void summarise(const Model& model, Index rows, std::chrono::duration<double> time) {
  const TrialReport& chosen = model.report().chosen;
  std::cerr << "Trained on " << rows << " rows in " << std::fixed << std::setprecision(2)
            << time.count() << " s: " << model.feature_count() << " features, "
            << model.label_count() << " labels, " << model.label_sets().size()
            << " distinct label sets.\n"
            << std::defaultfloat << std::setprecision(4) << "Kept epoch " << chosen.best_epoch
            << " of " << chosen.epochs_run << ", at learning rate " << chosen.setting.learning_rate
            << ", dropout " << chosen.setting.dropout << ", weight decay "
            << chosen.setting.weight_decay << " and batch size " << chosen.setting.batch_size
            << ".\n";
  if (chosen.held_out_score) {
    std::cerr << "The Brier score on held-out rows is " << *chosen.held_out_score << ".\n";
  }
}

}  // namespace

void run(const TrainCommand& command) {
  const Options options = make_options(command.flags);
  const LabelSelection labels = parse_label_spec(command.labels);
  check_output(command.model, {command.data, command.labels});
  const Dataset data = read_training_data(command.data, labels);

  const auto start = std::chrono::steady_clock::now();
  const Model model = fit_with_progress(data, options);
  summarise(model, data.X.rows(), std::chrono::steady_clock::now() - start);

  save_model(model, command.model);
  std::cerr << "Saved " << command.model << ".\n";
}

}  // namespace hashcrbm::cli
