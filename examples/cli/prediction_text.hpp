#pragma once

#include <hashcrbm/posterior/decisions/decision.hpp>
#include <hashcrbm/tables/columns/column_finder.hpp>
#include <hashcrbm/tables/values/words.hpp>
#include <span>
#include <string>

#include "commands.hpp"
#include "csv_lines.hpp"

namespace hashcrbm::cli {

/// What the lines of one row begin with.
struct RowStart {
  std::size_t row = 0;  ///< From 0.
  std::string kept;     ///< The fields of `--keep`, each with its comma.
};

/// `first` is the row of the file at which `table` begins.
inline std::vector<RowStart> row_starts(const Table& table, const std::vector<std::string>& keep,
                                        std::size_t first) {
  const std::vector<Id> columns = find_columns(table, keep, "--keep name");
  std::vector<RowStart> starts(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    starts[row].row = first + row;
    for (const Id column : columns) {
      const std::string text = table.text(row, column);
      starts[row].kept += (text.empty() ? "" : csv_field(text)) + ',';
    }
  }
  return starts;
}

inline std::string kept_header(const std::vector<std::string>& keep) {
  std::string fields;
  for (const std::string& name : keep) {
    fields += csv_field(name) + ',';
  }
  return fields;
}

/// The lines that `predict` writes. Rows and ranks are written from 1.
class PredictionText {
 public:
  /// Both must outlive it.
  PredictionText(const PredictCommand& command, std::span<const std::string> names)
      : command_(&command), names_(names) {
    for (const std::string& name : names) {
      if (command.tags && name.find('|') != std::string::npos) {
        throw FileError("--tags joins labels with |, but the label " + excerpt(name) +
                        " has one in its name");
      }
    }
  }

  [[nodiscard]] std::string header() const {
    return kept_header(command_->keep) +
           (command_->tags ? "row,tags\n"
            : command_->top_labels
                ? "row,rank,label,probability\n"
                : (command_->top ? "row,rank,probability," : "") + names_line(names_));
  }

  [[nodiscard]] std::string decided(const RowStart& start, Ids on) const {
    if (!command_->tags) {
      return start.kept + labels_line(on, names_.size());
    }
    std::string tags;
    for (const Id label : on) {
      tags += (label == on.front() ? "" : "|") + names_[label];
    }
    return start.kept + std::to_string(start.row + 1) + ',' + (on.empty() ? "" : csv_field(tags)) +
           '\n';
  }

  [[nodiscard]] std::string ranked(const RowStart& start,
                                   std::span<const RankedLabel> labels) const {
    std::string lines;
    for (std::size_t rank = 0; const auto& [label, probability] : labels) {
      lines += place(start, rank++) + csv_field(names_[label]) + ',' +
               number_field(static_cast<float>(probability)) + '\n';
    }
    return lines;
  }

  [[nodiscard]] std::string ranked(const RowStart& start, std::span<const RankedSet> sets) const {
    std::string lines;
    for (std::size_t rank = 0; const auto& [labels, probability] : sets) {
      lines += place(start, rank++) + number_field(static_cast<float>(probability)) + ',' +
               labels_line(labels, names_.size());
    }
    return lines;
  }

 private:
  static std::string place(const RowStart& start, std::size_t rank) {
    return start.kept + std::to_string(start.row + 1) + ',' + std::to_string(rank + 1) + ',';
  }

  const PredictCommand* command_;
  std::span<const std::string> names_;
};

}  // namespace hashcrbm::cli
