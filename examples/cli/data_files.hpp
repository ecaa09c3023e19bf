#pragma once

#include <filesystem>
#include <hashcrbm/data/dataset.hpp>
#include <hashcrbm/data/label_selection.hpp>

namespace hashcrbm::cli {

Table read_table(const std::filesystem::path& path);

/// Says on standard error what was decided about the columns, where that is not obvious.
void describe_columns(const Schema& schema);

/// Reads a file to train on, and describes its columns.
Dataset read_training_data(const std::filesystem::path& path, const LabelSelection& labels);

/// Reads a file that has the inputs and the labels of `schema`.
Dataset read_test_data(const std::filesystem::path& path, const Schema& schema);

}  // namespace hashcrbm::cli
