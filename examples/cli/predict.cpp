#include <hashcrbm/core/output_file.hpp>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

#include "commands.hpp"
#include "csv_lines.hpp"
#include "data_files.hpp"
#include "model.hpp"
#include "output.hpp"

namespace hashcrbm::cli {
namespace {

std::string prediction_line(const PredictCommand& command, const Posterior<float>& posterior,
                            Index label_count) {
  if (command.probabilities) {
    Buffer<float> probabilities(detail::to_size(label_count));
    posterior.label_probabilities(probabilities);
    return numbers_line(probabilities);
  }
  Decider<float> decide;
  const Ids on = decide(posterior, label_count, command.decision.value_or(Decision::marginal));
  return labels_line(on, detail::to_size(label_count));
}

/// Works a block of rows at a time, so that memory does not grow with rows times labels. It stops
/// once `out` has failed.
void write_predictions(const PredictCommand& command, const Model& model, const Features<double>& X,
                       std::ostream& out) {
  constexpr Index block = 4096;
  out << names_line(model.schema()->label_names());
  for (Index start = 0; start < X.rows() && out; start += block) {
    std::vector<Id> rows(detail::to_size(std::min(block, X.rows() - start)));
    std::iota(rows.begin(), rows.end(), static_cast<Id>(start));
    std::vector<std::string> lines(rows.size());
    for_each_posterior(model, X.select(rows), [&](Index row, const Posterior<float>& posterior) {
      lines[detail::to_size(row)] = prediction_line(command, posterior, model.label_count());
    });
    for (const std::string& line : lines) {
      out << line;
    }
  }
}

}  // namespace

void run(const PredictCommand& command) {
  if (command.output) {
    check_output(*command.output, {command.model, command.data});
  }
  const Model model = load_model(command.model, command.threads);
  const Features<double> X = read_inputs(command.data, *model.schema());
  if (command.output) {
    OutputFile file(*command.output);
    write_predictions(command, model, X, file.stream());
    file.commit();
  } else {
    write_predictions(command, model, X, std::cout);
  }
}

}  // namespace hashcrbm::cli
