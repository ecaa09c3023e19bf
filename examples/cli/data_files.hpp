#pragma once

#include <filesystem>
#include <hashcrbm/data/dataset.hpp>
#include <hashcrbm/data/encode_labels.hpp>
#include <hashcrbm/data/label_selection.hpp>
#include <hashcrbm/formats/input_file.hpp>
#include <optional>
#include <string>
#include <vector>

#include "commands.hpp"

namespace hashcrbm::cli {

struct LabelledTable {
  Table table;
  LabelSelection labels;
};

/// Reads a file and finds its labels: by `spec`, or else in a Mulan XML file beside it, or else by
/// what the file itself says.
LabelledTable read_labelled_table(InputFile& file, const std::optional<std::string>& spec);

/// Reads a file to train on, and describes its columns.
Dataset read_training_data(const std::filesystem::path& path, const ColumnFlags& flags);

struct TestData {
  Dataset data;
  std::vector<UnseenLabel> unseen;
};

/// Reads a file that has the inputs and the labels of `schema`, and says what in it is new.
TestData read_test_data(const std::filesystem::path& path, const Schema& schema);

}  // namespace hashcrbm::cli
