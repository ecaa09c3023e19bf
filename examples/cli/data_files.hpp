#pragma once

#include <filesystem>
#include <hashcrbm/tables/columns/encode_labels.hpp>
#include <hashcrbm/tables/columns/label_selection.hpp>
#include <hashcrbm/tables/dataset.hpp>
#include <hashcrbm/tables/formats/input_file.hpp>
#include <optional>
#include <string>
#include <vector>

namespace hashcrbm::cli {

struct LabelledTable {
  Table table;
  LabelSelection labels;
};

/// Reads a file and finds its labels: by `spec`, or else in a Mulan XML file beside it, or else by
/// what the file itself says.
LabelledTable read_labelled_table(InputFile& file, const std::optional<std::string>& spec);

/// Throws `FileError` for lines of text none of which has a label.
void require_labelled_lines(const Table& table);

/// The same for the labels `Y` of a table, if all are unknown.
void require_known_label(const Table& table, const Labels& Y);

struct TestData {
  Dataset data;
  std::vector<UnseenLabel> unseen;
};

/// Reads a file that has the inputs and the labels of `schema`, and says what in it is new.
TestData read_test_data(const std::filesystem::path& path, const Schema& schema,
                        const std::optional<std::string>& weights);

}  // namespace hashcrbm::cli
