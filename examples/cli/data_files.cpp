#include "data_files.hpp"

#include <hashcrbm/data/make_dataset.hpp>
#include <hashcrbm/formats/libsvm.hpp>
#include <iostream>
#include <map>

#include "commands.hpp"
#include "io/data_file.hpp"
#include "label_spec.hpp"

namespace hashcrbm::cli {
namespace {

/// Tags are often typed by hand, and each spelling becomes a label.
void describe_lookalikes(const std::vector<std::string>& tags) {
  std::map<std::string, std::string_view> first_spelling;
  for (const std::string& tag : tags) {
    std::string key = detail::lower_case(tag);
    key.resize(key.find_last_not_of('.') + 1);
    if (const auto [first, is_new] = first_spelling.emplace(key, tag); !is_new) {
      std::cerr << "The tags " << detail::excerpt(first->second) << " and " << detail::excerpt(tag)
                << " look alike, but are two labels.\n";
    }
  }
}

}  // namespace

LabelledTable read_labelled_table(const std::filesystem::path& path,
                                  const std::optional<std::string>& spec) {
  std::optional<LabelSelection> labels =
      spec ? std::optional(parse_label_spec(*spec)) : std::nullopt;
  Table table = io::read_table(path, labels);
  if (table.numbered()) {
    if (spec) {
      throw UsageError(path.string() +
                       " is a LIBSVM file, whose rows begin with their labels: leave out --labels");
    }
    return {std::move(table), libsvm_labels()};
  }
  if (const auto xml = spec ? std::nullopt : find_xml_beside(path)) {
    std::cerr << "The labels are those of " << xml->string() << ".\n";
    labels = read_mulan_labels(*xml);
  }
  labels = labels ? labels : meka_labels(table);
  if (!labels) {
    throw UsageError(path.string() +
                     " does not say which columns are labels: pass --labels with a Mulan XML file, "
                     "first:N, last:N, or column names with commas between");
  }
  return {std::move(table), *labels};
}

Table read_table_for(const std::filesystem::path& path, const Schema& schema,
                     const Batches& batches) {
  const auto& tags = schema.tag_column();
  return io::read_table(
      path, tags ? std::optional<LabelSelection>(NamedColumns{{tags->name}}) : std::nullopt,
      batches);
}

void describe_columns(const Schema& schema) {
  for (const std::string& name : schema.left_out()) {
    std::cerr << "Left out " << detail::excerpt(name)
              << ": it holds text, dates, identifiers or nothing.\n";
  }
  if (const auto& tags = schema.tag_column(); tags && schema.numbered_features().count == 0) {
    std::cerr << "The column " << detail::excerpt(tags->name) << " lists "
              << schema.label_names().size() << " labels, with " << detail::excerpt(tags->separator)
              << " between.\n";
    describe_lookalikes(schema.label_names());
  }
  for (std::size_t label = 0; label < schema.label_names().size(); ++label) {
    if (const auto& words = schema.label_words(label)) {
      std::cerr << "The label " << detail::excerpt(schema.label_names()[label]) << " is 1 for "
                << detail::excerpt(words->on) << " and 0 for " << detail::excerpt(words->off)
                << ".\n";
    }
  }
}

Dataset read_training_data(const std::filesystem::path& path,
                           const std::optional<std::string>& spec) {
  const auto [table, labels] = read_labelled_table(path, spec);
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
  detail::require_known_label(table, data.Y);
  if (const std::size_t unseen = count_unseen_labels(table, schema); unseen > 0) {
    std::cerr << "Labels that training did not see occur " << unseen
              << " times. The measures leave them out.\n";
  }
  return data;
}

}  // namespace hashcrbm::cli
