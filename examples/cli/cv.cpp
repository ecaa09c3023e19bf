#include "commands.hpp"
#include "evaluation_report.hpp"
#include "make_model.hpp"
#include "output.hpp"
#include "training_files.hpp"

namespace hashcrbm::cli {

void run(const CrossValidateCommand& command) {
  const TrainingFlags& flags = command.training;
  const Model model = make_model(flags.options);
  const EvaluationOptions options = evaluation_options(command.report);
  if (options.rule.decision == Decision::precision && !flags.options.given.contains("precision")) {
    throw UsageError("--decision precision needs --precision");
  }
  const bool writes = is_first(flags.options.cluster);
  if (writes) {
    check_files(inputs_of(flags), {"-", flags.held_out, command.report.page});
  }
  const TrainingFiles files = read_training_files(flags);
  std::optional<io::Output> held_out(writes ? flags.held_out : std::nullopt);
  const Evaluation result = cross_validate_files(model, files, flags, options, held_out);
  if (!writes) {
    return;
  }
  write_report(
      {result, files.schema.label_names(), {}, "Cross-validation on " + files.table.source()},
      command.report);
  if (held_out) {
    held_out->commit();
  }
}

}  // namespace hashcrbm::cli
