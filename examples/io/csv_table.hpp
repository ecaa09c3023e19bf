#pragma once

#include <hashcrbm/data/label_selection.hpp>
#include <hashcrbm/data/table.hpp>
#include <istream>
#include <optional>
#include <string>

namespace hashcrbm::io {

/// Reads CSV or TSV. A column is numeric if all that it holds are numbers, and otherwise nominal.
///
/// If `labels` chooses a single column, that one is kept as written: "3,17" there is two tags, not
/// a number with a decimal comma. Throws `FileError`.
Table read_csv(std::istream& in, const std::string& source,
               const std::optional<LabelSelection>& labels = std::nullopt,
               const Batches& batches = {});

}  // namespace hashcrbm::io
