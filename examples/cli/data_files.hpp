#pragma once

#include <filesystem>
#include <hashcrbm/data/dataset.hpp>
#include <hashcrbm/data/label_selection.hpp>

namespace hashcrbm::cli {

/// Reads a file to train on, and says on standard error what it decided about the columns.
Dataset read_training_data(const std::filesystem::path& path, const LabelSelection& labels);

/// Reads a file that has the inputs and the labels of `schema`.
Dataset read_test_data(const std::filesystem::path& path, const Schema& schema);

/// Reads a file that has the inputs of `schema`.
Features<double> read_inputs(const std::filesystem::path& path, const Schema& schema);

}  // namespace hashcrbm::cli
