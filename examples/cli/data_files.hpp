#pragma once

#include <filesystem>
#include <hashcrbm/data/dataset.hpp>
#include <hashcrbm/data/label_selection.hpp>
#include <hashcrbm/formats/input_file.hpp>
#include <optional>
#include <string>

namespace hashcrbm::cli {

struct LabelledTable {
  Table table;
  LabelSelection labels;
};

/// Reads a file and finds its labels: by `spec`, or else in a Mulan XML file beside it, or else by
/// what the file itself says.
LabelledTable read_labelled_table(InputFile& file, const std::optional<std::string>& spec);

/// Reads a file for a model that has `schema`.
Table read_table_for(const std::filesystem::path& path, const Schema& schema,
                     const Batches& batches = {});

/// Says on standard error what was decided about the columns, where that is not obvious.
void describe_columns(const Schema& schema);

/// Reads a file to train on, and describes its columns.
Dataset read_training_data(const std::filesystem::path& path,
                           const std::optional<std::string>& spec);

/// Reads a file that has the inputs and the labels of `schema`.
Dataset read_test_data(const std::filesystem::path& path, const Schema& schema);

}  // namespace hashcrbm::cli
