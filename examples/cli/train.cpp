#include <chrono>
#include <functional>
#include <iostream>

#include "commands.hpp"
#include "data_files.hpp"
#include "fit_summary.hpp"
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

}  // namespace

void run(const TrainCommand& command) {
  const Options options = make_options(command.flags);
  check_output(command.model, {command.data, command.labels.value_or(""),
                               find_xml_beside(command.data).value_or("")});
  const Dataset data = read_training_data(command.data, command.labels);

  const auto start = std::chrono::steady_clock::now();
  const Model model = fit_with_progress(data, options);
  std::cerr << fit_summary(model, data.Y, std::chrono::steady_clock::now() - start);

  save_model(model, command.model);
  std::cerr << "Saved " << command.model << ".\n";
}

}  // namespace hashcrbm::cli
