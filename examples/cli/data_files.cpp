#include "data_files.hpp"

#include <hashcrbm/files.hpp>
#include <iostream>
#include <map>

#include "commands.hpp"
#include "io/file_arguments.hpp"
#include "io/text.hpp"
#include "label_spec.hpp"

namespace hashcrbm::cli {
namespace {

/// Tags are often typed by hand, and each spelling becomes a label.
void describe_lookalikes(const std::vector<std::string>& tags) {
  std::map<std::string, std::string_view> first_spelling;
  for (const std::string& tag : tags) {
    std::string key = io::to_lower(tag);
    key.resize(key.find_last_not_of('.') + 1);
    if (const auto [first, is_new] = first_spelling.emplace(key, tag); !is_new) {
      std::cerr << "The tags " << excerpt(first->second) << " and " << excerpt(tag)
                << " look alike, but are two labels.\n";
    }
  }
}

}  // namespace

LabelledTable read_labelled_table(InputFile& file, const std::optional<std::string>& spec) {
  std::optional<LabelSelection> labels =
      spec ? std::optional(parse_label_spec(*spec)) : std::nullopt;
  Table table = read_table(file, labels);
  if (table.numbered()) {
    if (spec) {
      throw UsageError(file.name() +
                       " is a LIBSVM file, whose rows begin with their labels: leave out --labels");
    }
    return {std::move(table), libsvm_labels()};
  }
  if (const auto xml = spec ? std::nullopt : find_xml_beside(file.path())) {
    std::cerr << "The labels are those of " << xml->string() << ".\n";
    labels = read_mulan_labels(*xml);
  }
  labels = labels ? labels : meka_labels(table);
  if (!labels) {
    throw UsageError(file.name() +
                     " does not say which columns are labels: pass --labels with a Mulan XML file, "
                     "first:N, last:N, or column names with commas between");
  }
  return {std::move(table), *labels};
}

Table read_table_for(const std::filesystem::path& path, const Schema& schema,
                     const Batches& batches) {
  const auto& tags = schema.tag_column();
  InputFile file = io::open_input(path);
  return read_table(file,
                    tags ? std::optional<LabelSelection>(NamedColumns{{tags->name}}) : std::nullopt,
                    batches);
}

void describe_columns(const Schema& schema) {
  for (const std::string& name : schema.left_out()) {
    std::cerr << "Left out " << excerpt(name)
              << ": it holds text, dates, identifiers or nothing.\n";
  }
  if (const auto& tags = schema.tag_column(); tags && schema.numbered_features().count == 0) {
    std::cerr << "The column " << excerpt(tags->name) << " lists " << schema.label_names().size()
              << " labels, with " << excerpt(tags->separator) << " between.\n";
    describe_lookalikes(schema.label_names());
  }
  for (std::size_t label = 0; label < schema.label_names().size(); ++label) {
    if (const auto& words = schema.label_words(label)) {
      std::cerr << "The label " << excerpt(schema.label_names()[label]) << " is 1 for "
                << excerpt(words->on) << " and 0 for " << excerpt(words->off) << ".\n";
    }
  }
}

Dataset read_training_data(const std::filesystem::path& path,
                           const std::optional<std::string>& spec) {
  InputFile file = io::open_input(path);
  const auto [table, labels] = read_labelled_table(file, spec);
  Dataset data = make_dataset(table, labels);
  describe_columns(data.schema);
  return data;
}

Dataset read_test_data(const std::filesystem::path& path, const Schema& schema) {
  const Table table = read_table_for(path, schema);
  if (table.rows() == 0) {
    table.fail("it has no rows");
  }
  Dataset data = make_dataset(table, schema);
  if (data.Y.unknown_count() == data.Y.rows() * data.Y.cols()) {
    table.fail("every label in it is unknown");
  }
  if (const std::size_t unseen = count_unseen_labels(table, schema); unseen > 0) {
    std::cerr << "Labels that training did not see occur " << unseen
              << " times. The measures leave them out.\n";
  }
  return data;
}

}  // namespace hashcrbm::cli
