#include <algorithm>
#include <hashcrbm/files.hpp>
#include <hashcrbm/tables/columns/row_encoder.hpp>
#include <iostream>
#include <iterator>
#include <optional>
#include <string>
#include <vector>

#include "column_report.hpp"
#include "commands.hpp"
#include "io/file_arguments.hpp"
#include "make_model.hpp"
#include "output.hpp"
#include "prediction_text.hpp"

namespace hashcrbm::cli {
namespace {

/// A list of tags names those that are on, and says nothing of the others.
Labels known_labels(const Table& table, const Schema& schema) {
  const Labels labels = encode_labels(table, schema, AbsentLabels::unknown);
  return schema.tag_column() ? Labels::at_least(labels) : labels;
}

/// Some rows of the file, encoded.
struct Batch {
  const Table& table;
  Features<double> X;
  std::vector<RowStart> starts;
};

/// The output for each row of a batch.
std::vector<std::string> predict_batch(const PredictCommand& command, const HashModel& model,
                                       const PredictionText& lines, const Batch& batch) {
  const auto known =
      command.given ? std::optional(known_labels(batch.table, *model.schema())) : std::nullopt;
  const DecisionRule rule = rule_of(command.rule).or_else(model.decision());
  std::vector<std::string> texts(batch.starts.size());
  const auto write = [&](Index row, const Posterior<float>& posterior) {
    thread_local Decider<float> decide;
    std::string& text = texts[static_cast<std::size_t>(row)];
    const RowStart& start = batch.starts[static_cast<std::size_t>(row)];
    if (command.top) {
      text = lines.ranked(start, posterior.ranked(static_cast<std::size_t>(*command.top)));
    } else if (command.top_labels) {
      text = lines.ranked(start, decide.top_labels(posterior, model.label_count(),
                                                   static_cast<std::size_t>(*command.top_labels)));
    } else if (command.probabilities) {
      Buffer<float> probabilities(static_cast<std::size_t>(model.label_count()));
      posterior.label_probabilities(probabilities);
      text = start.kept + numbers_line(probabilities);
    } else {
      text = lines.decided(start, decide(posterior, model.label_count(), rule));
    }
  };
  known ? model.for_each_posterior(batch.X, *known, write)
        : model.for_each_posterior(batch.X, write);
  return texts;
}

std::vector<std::string> predict_batch(const PredictCommand& command, const FullModel& model,
                                       const PredictionText& lines, const Batch& batch) {
  if (command.top || command.given) {
    throw UsageError("--top and --given need a model of --method hash");
  }
  std::vector<std::string> texts;
  if (command.probabilities || command.top_labels) {
    const Matrix<float> p = model.predict_proba(batch.X);
    for (Index row = 0; const RowStart& start : batch.starts) {
      const std::span<const float> values(p.row(row++).data(), static_cast<std::size_t>(p.cols()));
      texts.push_back(command.probabilities
                          ? start.kept + numbers_line(values)
                          : lines.ranked(start, top_labels(values, static_cast<std::size_t>(
                                                                       *command.top_labels))));
    }
  } else {
    const Labels labels = model.predict(batch.X, rule_of(command.rule));
    for (Index row = 0; const RowStart& start : batch.starts) {
      texts.push_back(lines.decided(start, labels.on(row++)));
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
  // Known labels take as much memory for a row as output with every label does.
  return std::clamp<std::size_t>(2'000'000 / std::max(cells, command.given ? labels : 1), 256,
                                 4096);
}

/// Reads, predicts and writes a batch at a time, so that memory does not grow with the file.
void write_predictions(const PredictCommand& command, const Model& model, io::Output& output) {
  std::ostream& out = output.stream();
  const Schema& schema = schema_of(model);
  const PredictionText lines(command, schema.label_names());
  std::size_t rows = 0;
  RowEncoder encoder(schema);
  const auto write = [&](const Table& table) {
    const Batch batch{table, encoder.encode(table), row_starts(table, command.keep, rows)};
    const std::vector<std::string> texts = std::visit(
        [&](const auto& held) { return predict_batch(command, held, lines, batch); }, model);
    if (rows == 0 && table.columns().front().is_prose && table.rows() > 0 &&
        table.text(0, 1).empty()) {
      std::cerr << "Each line of " << table.source() << " is read as one text.\n";
    }
    if (rows == 0) {
      out << lines.header();
    }
    std::ranges::copy(texts, std::ostream_iterator<std::string>(out));
    output.check();
    rows += texts.size();
  };
  InputFile file = io::open_input(command.data);
  write(read_table(file, schema,
                   {.rows = batch_rows(command, schema.label_names().size()), .take = write}));
  std::cerr << unseen_report(encoder.unseen());
}

}  // namespace

void run(const PredictCommand& command) {
  const std::string destination = command.output.value_or("-");
  check_files({command.model, command.data}, {destination});
  const Model model = load_model(command.model, command.threads);
  io::Output output(destination);
  write_predictions(command, model, output);
  output.commit();
}

}  // namespace hashcrbm::cli
