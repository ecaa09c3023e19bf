#include "data_file.hpp"

#include <hashcrbm/formats/arff.hpp>
#include <hashcrbm/formats/libsvm.hpp>
#include <sstream>

#include "csv_table.hpp"
#include "input_file.hpp"

namespace hashcrbm::io {
namespace {

enum class Format : std::uint8_t { arff, libsvm, csv };

/// By the first line that is no comment, and that has more than the digits and commas which a row
/// of LIBSVM labels shares with CSV.
Format format_of_text(std::string_view beginning, const std::string& source) {
  std::istringstream in{std::string(beginning)};
  for (detail::LineReader lines(in, source); lines.next();) {
    const std::string_view line = detail::trim(lines.line());
    if (line.starts_with('@') || line.starts_with('%')) {
      return Format::arff;
    }
    const std::size_t telling = line.find_first_not_of("0123456789,.+- \t");
    if (telling != std::string_view::npos && line[telling] != '#') {
      return line[telling] == ':' || line.substr(telling).starts_with("qid:") ? Format::libsvm
                                                                              : Format::csv;
    }
  }
  return Format::csv;
}

Format format_of(std::filesystem::path path, std::string_view beginning) {
  const std::string source = path.string();
  const auto is = [&](auto... endings) {
    return (detail::is_word(path.extension().string(), endings) || ...);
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
  if (beginning.starts_with("HashCRBM")) {
    throw FileError(source + ": it is a model, and a data file is needed here");
  }
  if (is(".arff")) {
    return Format::arff;
  }
  if (is(".libsvm", ".svm", ".svmlight")) {
    return Format::libsvm;
  }
  return is(".csv", ".tsv") ? Format::csv : format_of_text(beginning, source);
}

}  // namespace

Table read_table(const std::filesystem::path& path, const std::optional<LabelSelection>& labels,
                 const Batches& batches) {
  InputFile file(path);
  const Format format = format_of(path, file.beginning());
  if (format == Format::csv) {
    return read_csv(file.stream(), path.string(), labels, batches);
  }
  return format == Format::arff ? read_arff(file.stream(), path.string(), batches)
                                : read_libsvm(file.stream(), path.string(), batches);
}

}  // namespace hashcrbm::io
