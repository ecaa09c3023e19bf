#include "data_files.hpp"

#include <hashcrbm/data/arff.hpp>
#include <hashcrbm/data/make_dataset.hpp>
#include <iostream>

namespace hashcrbm::cli {

Table read_table(const std::filesystem::path& path) { return read_arff(path); }

void describe_columns(const Schema& schema) {
  for (const std::string& name : schema.left_out()) {
    std::cerr << "Left out " << detail::excerpt(name)
              << ": it holds text, dates, identifiers or nothing.\n";
  }
  for (std::size_t label = 0; label < schema.label_names().size(); ++label) {
    if (const auto& words = schema.label_words(label)) {
      std::cerr << "The label " << detail::excerpt(schema.label_names()[label]) << " is 1 for "
                << detail::excerpt(words->on) << " and 0 for " << detail::excerpt(words->off)
                << ".\n";
    }
  }
}

Dataset read_training_data(const std::filesystem::path& path, const LabelSelection& labels) {
  Dataset data = make_dataset(read_table(path), labels);
  describe_columns(data.schema);
  return data;
}

Dataset read_test_data(const std::filesystem::path& path, const Schema& schema) {
  const Table table = read_table(path);
  if (table.rows() == 0) {
    table.fail("it has no rows");
  }
  Dataset data = make_dataset(table, schema);
  detail::require_known_label(table, data.Y);
  return data;
}

}  // namespace hashcrbm::cli
