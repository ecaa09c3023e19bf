#include <algorithm>
#include <hashcrbm/data/row_encoder.hpp>
#include <hashcrbm/files.hpp>
#include <iostream>
#include <iterator>
#include <optional>
#include <string>
#include <vector>

#include "column_report.hpp"
#include "commands.hpp"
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

/// Some rows of the file, encoded.
struct Batch {
  const Table& table;
  Features<double> X;
  std::vector<RowStart> starts;
};

/// `first` is the row of the file at which `table` begins.
std::vector<RowStart> row_starts(const Table& table, const std::vector<std::string>& keep,
                                 std::size_t first) {
  const std::vector<Id> columns = find_columns(table, keep, "--keep name");
  std::vector<RowStart> starts(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    starts[row].row = first + row;
    for (const Id column : columns) {
      const std::string text = table.text(row, column);
      starts[row].kept += (text.empty() ? "" : csv_field(text)) + ',';
    }
  }
  return starts;
}

/// The output for each row of a batch.
std::vector<std::string> predict_batch(const PredictCommand& command, const HashModel& model,
                                       const PredictionText& lines, const Batch& batch) {
  const auto known =
      command.given ? std::optional(known_labels(batch.table, *model.schema())) : std::nullopt;
  const Decision decision = command.decision.value_or(model.decision());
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
      text = lines.decided(start, decide(posterior, model.label_count(), decision));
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
    const Labels labels = model.predict(batch.X, command.decision);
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
  const std::filesystem::path destination = command.output.value_or("-");
  check_inputs(command.model, command.data);
  check_output(destination, {command.model, command.data});
  const Model model = load_model(command.model, command.threads);
  io::Output output(destination);
  write_predictions(command, model, output);
  output.commit();
}

}  // namespace hashcrbm::cli
