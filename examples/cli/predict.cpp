#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <vector>

#include "commands.hpp"
#include "data_files.hpp"
#include "io/file_arguments.hpp"
#include "model.hpp"
#include "output.hpp"
#include "prediction_text.hpp"

namespace hashcrbm::cli {
namespace {

/// A list of tags names those that are on, and says nothing of the others.
Labels known_labels(const Table& table, const Schema& schema) {
  const Labels labels = encode_labels(table, schema, AbsentLabels::unknown);
  return schema.tag_column() ? Labels::at_least(labels) : labels;
}

/// The output for each row of a batch, which begins at row `first` of the file.
std::vector<std::string> predict_batch(const PredictCommand& command, const HashModel& model,
                                       const PredictionText& lines, const Table& batch,
                                       std::size_t first) {
  const Schema& schema = *model.schema();
  const auto known = command.given ? std::optional(known_labels(batch, schema)) : std::nullopt;
  std::vector<std::string> texts(batch.rows());
  const auto write = [&](Index index, const Posterior<float>& posterior) {
    thread_local Decider<float> decide;
    std::string& text = texts[static_cast<std::size_t>(index)];
    const std::size_t row = first + static_cast<std::size_t>(index);
    if (command.top) {
      text = lines.ranked(row, posterior.ranked(static_cast<std::size_t>(*command.top)));
    } else if (command.top_labels) {
      text = lines.ranked(row, decide.top_labels(posterior, model.label_count(),
                                                 static_cast<std::size_t>(*command.top_labels)));
    } else if (command.probabilities) {
      Buffer<float> probabilities(static_cast<std::size_t>(model.label_count()));
      posterior.label_probabilities(probabilities);
      text = numbers_line(probabilities);
    } else {
      text = lines.decided(row, decide(posterior, model.label_count(),
                                       command.decision.value_or(Decision::marginal)));
    }
  };
  const Features<double> X = encode_features(batch, schema);
  known ? model.for_each_posterior(X, *known, write) : model.for_each_posterior(X, write);
  return texts;
}

std::vector<std::string> predict_batch(const PredictCommand& command, const FullModel& model,
                                       const PredictionText& lines, const Table& batch,
                                       std::size_t first) {
  if (command.top || command.given) {
    throw UsageError("--top and --given need a model of --method hash");
  }
  const Features<double> X = encode_features(batch, *model.schema());
  std::vector<std::string> texts;
  if (command.probabilities || command.top_labels) {
    const Matrix<float> p = model.predict_proba(X);
    for (Index row = 0; row < p.rows(); ++row) {
      const std::span<const float> values(p.row(row).data(), static_cast<std::size_t>(p.cols()));
      texts.push_back(
          command.probabilities
              ? numbers_line(values)
              : lines.ranked(first + texts.size(),
                             top_labels(values, static_cast<std::size_t>(*command.top_labels))));
    }
  } else {
    const Labels labels = model.predict(X, command.decision.value_or(Decision::marginal));
    for (Index row = 0; row < labels.rows(); ++row) {
      texts.push_back(lines.decided(first + texts.size(), labels.on(row)));
    }
  }
  return texts;
}

/// As many rows as keep a batch's output to some million cells.
std::size_t batch_rows(const PredictCommand& command, std::size_t labels) {
  const std::size_t cells = command.tags ? 1
                            : command.top_labels
                                ? std::min(labels, static_cast<std::size_t>(*command.top_labels))
                                : labels * static_cast<std::size_t>(command.top.value_or(1));
  // Known labels are listed for every row, as long output is.
  return std::clamp<std::size_t>(2'000'000 / std::max(cells, command.given ? labels : 1), 256,
                                 4096);
}

/// Reads, predicts and writes a batch at a time, so that memory does not grow with the file.
void write_predictions(const PredictCommand& command, const Model& model, io::Output& output) {
  std::ostream& out = output.stream();
  const Schema& schema = schema_of(model);
  const PredictionText lines(command, schema.label_names());
  std::size_t rows = 0;
  const auto write = [&](const Table& batch) {
    const std::vector<std::string> texts = std::visit(
        [&](const auto& held) { return predict_batch(command, held, lines, batch, rows); }, model);
    if (rows == 0) {
      out << lines.header();
    }
    std::ranges::copy(texts, std::ostream_iterator<std::string>(out));
    output.check();
    rows += texts.size();
  };
  write(read_table_for(command.data, schema,
                       {.rows = batch_rows(command, schema.label_names().size()), .take = write}));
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
