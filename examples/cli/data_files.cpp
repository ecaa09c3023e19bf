#include "data_files.hpp"

#include <hashcrbm/files.hpp>
#include <iostream>

#include "column_report.hpp"
#include "commands.hpp"
#include "io/file_arguments.hpp"
#include "io/text.hpp"
#include "label_spec.hpp"

namespace hashcrbm::cli {
namespace {

/// MEKA counts columns, so a filter that has moved them since leaves its count on the wrong ones.
std::optional<LabelSelection> labels_from_title(const Table& table) {
  std::optional<LabelSelection> labels = meka_labels(table);
  if (labels) {
    std::cerr << "The labels are those that -C gives in @relation.\n";
  }
  if (labels && table.title().find("weka.filters") != std::string::npos) {
    std::cerr
        << "Warning: a filter has been run on the file, and may have moved its columns since. "
           "Check the labels below, and pass --labels if they are wrong.\n";
  }
  return labels;
}

/// The one column that is called tags or labels.
std::optional<LabelSelection> tags_by_name(const Table& table) {
  NamedColumns found;
  for (const Column& column : table.columns()) {
    if (const std::string name = io::to_lower(column.name); name == "tags" || name == "labels") {
      found.names.push_back(column.name);
    }
  }
  return found.names.size() == 1 ? std::optional<LabelSelection>(found) : std::nullopt;
}

}  // namespace

LabelledTable read_labelled_table(InputFile& file, const std::optional<std::string>& spec) {
  std::optional<LabelSelection> labels =
      spec ? std::optional(parse_label_spec(*spec)) : std::nullopt;
  Table table = read_table(file);
  if (table.numbered()) {
    if (spec) {
      throw UsageError(file.name() +
                       " is a LIBSVM file, whose rows begin with their labels: leave out --labels");
    }
    return {std::move(table), libsvm_labels()};
  }
  if (table.columns().front().is_prose) {
    return {std::move(table), labels.value_or(fasttext_labels())};
  }
  if (const auto xml = spec ? std::nullopt : find_xml_beside(file.path())) {
    std::cerr << "The labels are those of " << xml->string() << ".\n";
    labels = read_mulan_labels(*xml);
  }
  labels = labels ? labels : labels_from_title(table);
  labels = labels ? labels : tags_by_name(table);
  if (!labels) {
    throw UsageError(file.name() +
                     " does not say which columns are labels: pass --labels with a Mulan XML file, "
                     "first:N, last:N, or column names with commas between");
  }
  return {std::move(table), *labels};
}

void require_labelled_lines(const Table& table) {
  bool found = !table.columns().front().is_prose;
  for (std::size_t row = 0; !found && row < table.rows(); ++row) {
    found = !table.text(row, 1).empty();
  }
  if (!found) {
    table.fail("no line of it has a __label__");
  }
}

void require_known_label(const Table& table, const Labels& Y) {
  if (Y.unknown_count() == Y.rows() * Y.cols()) {
    table.fail(Y.rows() == 0 ? "it has no rows" : "every label in it is unknown");
  }
}

TestData read_test_data(const std::filesystem::path& path, const Schema& schema,
                        const std::optional<std::string>& weights) {
  InputFile file = io::open_input(path);
  const Table table = read_table(file, schema);
  TestData test{make_dataset(table, schema, {.weights = weights}), unseen_labels(table, schema)};
  require_known_label(table, test.data.Y);
  require_labelled_lines(table);
  std::cerr << unseen_report(unseen_values(table, schema)) << unseen_report(test.unseen);
  return test;
}

}  // namespace hashcrbm::cli
