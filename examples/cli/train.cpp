#include <chrono>
#include <functional>
#include <iostream>

#include "commands.hpp"
#include "data_files.hpp"
#include "fit_summary.hpp"
#include "io/file_arguments.hpp"
#include "label_spec.hpp"
#include "make_model.hpp"
#include "output.hpp"
#include "progress_bar.hpp"

namespace hashcrbm::cli {
namespace {

void fit_with_progress(Model& model, const Dataset& data) {
  const ProgressBar bar;
  fit_model(model, data, std::cref(bar));
}

}  // namespace

void run(const TrainCommand& command) {
  Model model = make_model(command.flags);
  check_output(command.model, {command.data, command.columns.labels.value_or(""),
                               find_xml_beside(command.data).value_or("")});
  const Dataset data = read_training_data(command.data, command.columns);

  const auto start = std::chrono::steady_clock::now();
  fit_with_progress(model, data);
  std::cerr << fit_summary(model, data.Y, std::chrono::steady_clock::now() - start);

  save_model(model, command.model);
  if (!io::is_standard_stream(command.model)) {
    std::cerr << "Saved " << command.model << ".\n";
  }
}

}  // namespace hashcrbm::cli
