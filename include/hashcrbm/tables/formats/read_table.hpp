#pragma once

#include <cstdint>
#include <filesystem>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/tables/formats/arff.hpp>
#include <hashcrbm/tables/formats/csv.hpp>
#include <hashcrbm/tables/formats/fasttext.hpp>
#include <hashcrbm/tables/formats/input_file.hpp>
#include <hashcrbm/tables/formats/libsvm.hpp>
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

enum class FileFormat : std::uint8_t { arff, libsvm, csv, fasttext };

/// Infers the format from the first line that is no comment. Lines of only digits and commas are
/// skipped, since they fit both LIBSVM and CSV.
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

/// Whether a label is in the first line, or starts another. A label with a comma inside is taken
/// for cells of CSV.
inline bool has_fasttext_labels(std::string_view text) {
  text = trim(text);
  const std::size_t at = find_label(text);
  const std::string_view label = text.substr(at, end_of_label(text, at) - at);
  return !label.empty() && label.find_first_of(",;") >= label.size() - 1 &&
         (at < text.find_first_of("\r\n") || has("\r\n", text[at - 1]));
}

/// Nothing if neither the extension nor a label tells.
inline std::optional<FileFormat> stated_format(InputFile& file) {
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
  const std::string_view text =
      file.beginning().substr(file.beginning().starts_with("\xEF\xBB\xBF") ? 3 : 0);
  const bool is_table = is(".csv", ".tsv");
  if (has_fasttext_labels(text) && (!is_table || text.starts_with(label_prefix))) {
    return FileFormat::fasttext;
  }
  return is_table ? std::optional(FileFormat::csv) : std::nullopt;
}

/// For a model whose one input is text, every line is a text, unless the first that is no comment
/// is a header: it names a column of the training file, and has no blank after a comma.
inline FileFormat format_for_text(InputFile& file, const Schema& schema) {
  if (lower_case(file.beginning()).find("@attribute") != std::string::npos &&
      format_of_text(file.beginning(), file.name()) == FileFormat::arff) {
    return FileFormat::arff;
  }
  std::istringstream in{std::string(file.beginning())};
  std::string first;
  for (LineReader lines(in, file.name());
       (first.empty() || first.starts_with("# ")) && lines.next();) {
    first = lines.line();
  }
  const auto is_named = [&](const std::string& name) {
    return layout_by_names({&first, 1}, {&name, 1}).has_value();
  };
  const bool is_header =
      is_named(schema.inputs().front().name) || std::ranges::any_of(schema.left_out(), is_named);
  return is_header && first.find(", ") == std::string::npos ? FileFormat::csv
                                                            : FileFormat::fasttext;
}

inline Table read_as(FileFormat format, InputFile& file, const ExpectedHeader& header,
                     const Batches& batches) {
  switch (format) {
    case FileFormat::arff:
      return read_arff(file.stream(), file.name(), batches);
    case FileFormat::libsvm:
      return read_libsvm(file.stream(), file.name(), batches);
    case FileFormat::fasttext:
      return read_fasttext(file.stream(), file.name(), batches);
    default:
      return read_csv_table(file.stream(), file.name(), header, batches);
  }
}

}  // namespace detail

/// Reads ARFF, LIBSVM, CSV, TSV or fastText's format, gzipped or not. The extension tells which, or
/// else the first lines do. Throws `FileError`.
inline Table read_table(InputFile& file, const Batches& batches = {}) {
  const auto stated = detail::stated_format(file);
  return detail::read_as(stated ? *stated : detail::format_of_text(file.beginning(), file.name()),
                         file, {}, batches);
}

/// The same for a model that has `schema`. The header is the line that names its inputs. If its one
/// input is text, the file may also be just a text on each line.
inline Table read_table(InputFile& file, const Schema& schema, const Batches& batches = {}) {
  using detail::FileFormat;
  detail::ExpectedHeader header{.may_lack_row_names =
                                    std::ranges::count(schema.left_out(), "Unnamed: 1") > 0};
  std::vector<std::string>& names = header.names;
  for (const InputColumn& input : schema.inputs()) {
    names.push_back(input.name);
    header.may_lack_row_names = header.may_lack_row_names || input.name == "Unnamed: 1";
  }
  const bool reads_text = names.size() == 1 && schema.inputs().front().encoding == Encoding::text;
  const auto stated = detail::stated_format(file);
  const FileFormat format = stated       ? *stated
                            : reads_text ? detail::format_for_text(file, schema)
                            : schema.numbered_features().count > 0
                                ? FileFormat::libsvm
                                : detail::format_of_text(file.beginning(), file.name());
  if (format == FileFormat::fasttext && reads_text) {
    const auto& tags = schema.tag_column();
    return detail::read_text_lines(
        file.stream(), file.name(),
        {names.front(), tags ? tags->name : std::string(detail::label_prefix)}, batches);
  }
  return detail::read_as(format, file, header, batches);
}

inline Table read_table(const std::filesystem::path& path) {
  InputFile file(path);
  return read_table(file);
}

inline Table read_table(const std::filesystem::path& path, const Schema& schema) {
  InputFile file(path);
  return read_table(file, schema);
}

}  // namespace hashcrbm
