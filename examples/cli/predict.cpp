#include <iterator>
#include <optional>
#include <string>
#include <vector>

#include "commands.hpp"
#include "csv_lines.hpp"
#include "data_files.hpp"
#include "io/file_arguments.hpp"
#include "model.hpp"
#include "output.hpp"

namespace hashcrbm::cli {
namespace {

/// A list of tags names those that are on, and says nothing of the others.
Labels known_labels(const Table& table, const Schema& schema) {
  const Labels labels = encode_labels(table, schema, AbsentLabels::unknown);
  return schema.tag_column() ? Labels::at_least(labels) : labels;
}

/// Rows and ranks count from 1.
std::string ranking_lines(std::size_t row, const std::vector<RankedSet>& ranking,
                          std::size_t label_count) {
  std::string lines;
  for (std::size_t rank = 0; rank < ranking.size(); ++rank) {
    lines += std::to_string(row + 1) + ',' + std::to_string(rank + 1) + ',' +
             number_field(static_cast<float>(ranking[rank].probability)) + ',' +
             labels_line(ranking[rank].labels, label_count);
  }
  return lines;
}

/// The output for each row of a batch, which begins at row `first` of the file.
std::vector<std::string> predict_batch(const PredictCommand& command, const HashModel& model,
                                       const Schema& schema, const Table& batch,
                                       std::size_t first) {
  const auto label_count = static_cast<std::size_t>(model.label_count());
  const auto known = command.given ? std::optional(known_labels(batch, schema)) : std::nullopt;
  std::vector<std::string> texts(batch.rows());
  const auto write = [&](Index row, const Posterior<float>& posterior) {
    std::string& text = texts[static_cast<std::size_t>(row)];
    if (command.top) {
      text = ranking_lines(first + static_cast<std::size_t>(row),
                           posterior.ranked(static_cast<std::size_t>(*command.top)), label_count);
    } else if (command.probabilities) {
      Buffer<float> probabilities(label_count);
      posterior.label_probabilities(probabilities);
      if (known) {
        known->overwrite<float>(row, probabilities);
      }
      text = numbers_line(probabilities);
    } else {
      const Decision decision = command.decision.value_or(Decision::marginal);
      Decider<float> decide;
      text = labels_line(decide(posterior, model.label_count(), decision), label_count);
    }
  };
  const Features<double> X = encode_features(batch, schema);
  known ? model.for_each_posterior(X, *known, write) : model.for_each_posterior(X, write);
  return texts;
}

std::vector<std::string> predict_batch(const PredictCommand& command, const FullModel& model,
                                       const Schema& schema, const Table& batch,
                                       std::size_t /*first*/) {
  if (command.top || command.given) {
    throw UsageError("--top and --given need a model of --method hash");
  }
  const Features<double> X = encode_features(batch, schema);
  std::vector<std::string> texts(batch.rows());
  if (command.probabilities) {
    const Matrix<float> p = model.predict_proba(X);
    for (Index row = 0; std::string & text : texts) {
      text = numbers_line({p.row(row++).data(), static_cast<std::size_t>(p.cols())});
    }
  } else {
    const Labels labels = model.predict(X, command.decision.value_or(Decision::marginal));
    for (Index row = 0; std::string & text : texts) {
      text = labels_line(labels.on(row++), static_cast<std::size_t>(labels.cols()));
    }
  }
  return texts;
}

/// Reads, predicts and writes a batch at a time, so that memory does not grow with the file.
void write_predictions(const PredictCommand& command, const Model& model, io::Output& output) {
  std::ostream& out = output.stream();
  const Schema& schema = schema_of(model);
  std::size_t rows = 0;
  const auto write = [&](const Table& batch) {
    const std::vector<std::string> texts = std::visit(
        [&](const auto& held) { return predict_batch(command, held, schema, batch, rows); }, model);
    if (rows == 0) {
      out << (command.top ? "row,rank,probability," : "") << names_line(schema.label_names());
    }
    std::ranges::copy(texts, std::ostream_iterator<std::string>(out));
    output.check();
    rows += texts.size();
  };
  const auto batch_rows = static_cast<std::size_t>(std::max(512, 4096 / command.top.value_or(1)));
  write(read_table_for(command.data, schema, {.rows = batch_rows, .take = write}));
}

}  // namespace

void run(const PredictCommand& command) {
  const std::filesystem::path destination = command.output.value_or("-");
  check_inputs(command.model, command.data);
  check_output(destination, {command.model, command.data});
  const Model model = load_model(command.model, command.threads);
  io::Output output(destination);
  write_predictions(command, model, output);
  output.commit();
}

}  // namespace hashcrbm::cli
