#include "commands.hpp"
#include "data_files.hpp"
#include "evaluation_report.hpp"
#include "model.hpp"
#include "output.hpp"

namespace hashcrbm::cli {

void run(const EvaluateCommand& command) {
  const EvaluationOptions options = evaluation_options(command.report);
  check_files({command.model, command.data}, {"-", command.report.page});
  const Model model = load_model(command.model, command.threads);
  const auto [data, unseen] = read_test_data(command.data, schema_of(model), command.weights);
  const Evaluation result = evaluate_model(model, data, options);
  write_report({result, data.schema.label_names(), unseen, command.model + " on " + command.data},
               command.report);
}

}  // namespace hashcrbm::cli
