#pragma once

#include <filesystem>
#include <hashcrbm/data/label_selection.hpp>
#include <hashcrbm/data/table.hpp>
#include <optional>

namespace hashcrbm::io {

/// Reads ARFF, LIBSVM, CSV or TSV, gzipped or not. The extension tells which, or else the first
/// lines do. See `read_csv` for `labels`. Throws `FileError`.
Table read_table(const std::filesystem::path& path,
                 const std::optional<LabelSelection>& labels = std::nullopt,
                 const Batches& batches = {});

}  // namespace hashcrbm::io
