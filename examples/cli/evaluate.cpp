#include <iostream>

#include "commands.hpp"
#include "data_files.hpp"
#include "evaluation_report.hpp"
#include "model.hpp"
#include "output.hpp"

namespace hashcrbm::cli {

void run(const EvaluateCommand& command) {
  check_inputs(command.model, command.data);
  const Model model = load_model(command.model, command.threads);
  const auto [data, unseen] = read_test_data(command.data, schema_of(model));
  std::cout << evaluation_report(evaluate_model(model, data), data.schema.label_names(),
                                 command.report, unseen);
}

}  // namespace hashcrbm::cli
