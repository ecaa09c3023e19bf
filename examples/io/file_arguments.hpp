#pragma once

#include <cerrno>
#include <filesystem>
#include <hashcrbm/core/files/output_file.hpp>
#include <hashcrbm/tables/formats/input_file.hpp>
#include <iostream>
#include <optional>
#include <string>
#include <system_error>

// Files named on a command line, where "-" is standard input or output.
namespace hashcrbm::io {

inline bool is_standard_stream(const std::filesystem::path& argument) { return argument == "-"; }

inline InputFile open_input(const std::filesystem::path& argument) {
  return is_standard_stream(argument) ? InputFile::standard_input() : InputFile(argument);
}

/// Throws `FileError` if anything written to standard output was lost.
inline void flush_standard_output() {
  if (!std::cout.flush()) {
    throw FileError("cannot write to standard output: " + std::generic_category().message(errno));
  }
}

/// An `OutputFile`, or standard output.
class Output {
 public:
  explicit Output(const std::filesystem::path& argument) {
    if (!is_standard_stream(argument)) {
      file_.emplace(argument);
    }
  }

  [[nodiscard]] std::ostream& stream() { return file_ ? file_->stream() : std::cout; }

  void check() const { file_ ? file_->check() : flush_standard_output(); }
  void commit() { file_ ? file_->commit() : flush_standard_output(); }

 private:
  std::optional<OutputFile> file_;
};

/// Whether both are one file on a disk, which may be behind a standard stream.
inline bool is_same_file(const std::filesystem::path& input, const std::filesystem::path& output) {
  const std::filesystem::path read = is_standard_stream(input) ? "/dev/stdin" : input;
  const std::filesystem::path written = is_standard_stream(output) ? "/dev/stdout" : output;
  std::error_code absent;
  return std::filesystem::is_regular_file(written, absent) &&
         std::filesystem::equivalent(read, written, absent);
}

}  // namespace hashcrbm::io
