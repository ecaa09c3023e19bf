#include <hashcrbm/core/output_file.hpp>
#include <iostream>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "commands.hpp"
#include "csv_lines.hpp"
#include "data_files.hpp"
#include "model.hpp"
#include "output.hpp"

namespace hashcrbm::cli {
namespace {

/// Consecutive rows of the data. Prediction takes a block at a time, so that memory does not grow
/// with rows times labels.
using Block = std::vector<Id>;

std::vector<Block> make_blocks(const PredictCommand& command, Index rows) {
  const Index size = std::max(512, 4096 / command.top.value_or(1));
  std::vector<Block> blocks;
  for (Index start = 0; start < rows; start += size) {
    Block& block = blocks.emplace_back(detail::to_size(std::min(size, rows - start)));
    std::iota(block.begin(), block.end(), static_cast<Id>(start));
  }
  return blocks;
}

std::optional<Labels> known_labels(const PredictCommand& command, const Schema& schema,
                                   const Table& table, const Block& block) {
  if (!command.given) {
    return std::nullopt;
  }
  return encode_labels(table.select(block), schema, AbsentLabels::unknown);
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

/// The output for each row of a block.
std::vector<std::string> predict_block(const PredictCommand& command, const Model& model,
                                       const Features<double>& X,
                                       const std::optional<Labels>& known, const Block& block) {
  const std::size_t label_count = detail::to_size(model.label_count());
  std::vector<std::string> texts(block.size());
  for_each_posterior(
      model, X.select(block), known, [&](Index row, const Posterior<float>& posterior) {
        std::string& text = texts[detail::to_size(row)];
        if (command.top) {
          text = ranking_lines(block[detail::to_size(row)],
                               posterior.ranked(detail::to_size(*command.top)), label_count);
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
      });
  return texts;
}

/// It stops once `out` has failed.
void write_predictions(const PredictCommand& command, const Model& model, std::ostream& out) {
  const Schema& schema = *model.schema();
  const Table table = read_table(command.data);
  const Features<double> X = encode_features(table, schema);
  const std::vector<Block> blocks = make_blocks(command, X.rows());
  for (const Block& block : blocks) {
    known_labels(command, schema, table, block);  // A bad label fails before anything is written.
  }

  out << (command.top ? "row,rank,probability," : "") << names_line(schema.label_names());
  for (auto block = blocks.begin(); block != blocks.end() && out; ++block) {
    const std::optional<Labels> known = known_labels(command, schema, table, *block);
    for (const std::string& text : predict_block(command, model, X, known, *block)) {
      out << text;
    }
  }
}

}  // namespace

void run(const PredictCommand& command) {
  if (command.output) {
    check_output(*command.output, {command.model, command.data});
  }
  const Model model = load_model(command.model, command.threads);
  if (command.output) {
    OutputFile file(*command.output);
    write_predictions(command, model, file.stream());
    file.commit();
  } else {
    write_predictions(command, model, std::cout);
  }
}

}  // namespace hashcrbm::cli
