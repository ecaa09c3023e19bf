#pragma once

#include <cstdint>
#include <filesystem>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/formats/arff.hpp>
#include <hashcrbm/formats/csv.hpp>
#include <hashcrbm/formats/input_file.hpp>
#include <hashcrbm/formats/libsvm.hpp>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

namespace hashcrbm {

/// Whether a file that has not been read yet starts as a saved model does.
inline bool holds_model(InputFile& file) {
  return file.beginning().starts_with(detail::model_magic);
}

namespace detail {

enum class FileFormat : std::uint8_t { arff, libsvm, csv };

/// By the first line that is no comment, and that has more than the digits and commas which a row
/// of LIBSVM labels shares with CSV.
inline FileFormat format_of_text(std::string_view beginning, const std::string& source) {
  std::istringstream in{std::string(beginning)};
  for (LineReader lines(in, source); lines.next();) {
    const std::string_view line = trim(lines.line());
    if (line.starts_with('@') || line.starts_with('%')) {
      return FileFormat::arff;
    }
    const std::size_t first_other = line.find_first_not_of("0123456789,.+- \t");
    if (first_other != std::string_view::npos && line[first_other] != '#') {
      return line[first_other] == ':' || line.substr(first_other).starts_with("qid:")
                 ? FileFormat::libsvm
                 : FileFormat::csv;
    }
  }
  return FileFormat::csv;
}

inline FileFormat format_of(InputFile& file) {
  const std::string& source = file.name();
  std::filesystem::path path = file.path();
  const auto is = [&](auto... endings) {
    return is_any_word(path.extension().string(), {endings...});
  };
  if (is(".gz")) {
    path = path.stem();
  }
  if (is(".bz2", ".xz", ".zip", ".zst", ".7z", ".rar", ".tar", ".tgz")) {
    throw FileError(source + ": unpack it first; only gzip is read as it is");
  }
  if (is(".xlsx", ".xls", ".ods", ".parquet")) {
    throw FileError(source + ": save it as CSV first");
  }
  if (holds_model(file)) {
    throw FileError(source + ": it is a model, and a data file is needed here");
  }
  if (is(".arff")) {
    return FileFormat::arff;
  }
  if (is(".libsvm", ".svm", ".svmlight")) {
    return FileFormat::libsvm;
  }
  return is(".csv", ".tsv") ? FileFormat::csv : format_of_text(file.beginning(), source);
}

}  // namespace detail

/// Reads ARFF, LIBSVM, CSV or TSV, gzipped or not. The extension tells which, or else the first
/// lines do. See `read_csv` for `labels`. Throws `FileError`.
inline Table read_table(InputFile& file, const std::optional<LabelSelection>& labels = std::nullopt,
                        const Batches& batches = {}) {
  const detail::FileFormat format = detail::format_of(file);
  if (format == detail::FileFormat::csv) {
    return read_csv(file.stream(), file.name(), labels, batches);
  }
  return format == detail::FileFormat::arff ? read_arff(file.stream(), file.name(), batches)
                                            : read_libsvm(file.stream(), file.name(), batches);
}

inline Table read_table(const std::filesystem::path& path,
                        const std::optional<LabelSelection>& labels = std::nullopt,
                        const Batches& batches = {}) {
  InputFile file(path);
  return read_table(file, labels, batches);
}

}  // namespace hashcrbm
