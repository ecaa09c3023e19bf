#include "output.hpp"

#include <cerrno>
#include <hashcrbm/files/output_file.hpp>
#include <iostream>
#include <system_error>

#include "commands.hpp"

namespace hashcrbm::cli {

void check_output(const std::filesystem::path& output,
                  std::initializer_list<std::filesystem::path> inputs) {
  if (output.empty()) {
    throw UsageError("--output needs a file name");
  }
  std::error_code absent;
  for (const std::filesystem::path& input : inputs) {
    if (std::filesystem::equivalent(output, input, absent)) {
      throw UsageError("the output " + output.string() + " would replace the input " +
                       input.string());
    }
  }
  // The trial is closed at once, so that an interrupted run leaves no draft behind. A pipe gets
  // none, because its reader would take the closing for the end.
  if (!std::filesystem::is_fifo(output, absent)) {
    const OutputFile trial(output);
  }
}

void flush_standard_output() {
  if (!std::cout.flush()) {
    throw FileError("cannot write to standard output: " + std::generic_category().message(errno));
  }
}

}  // namespace hashcrbm::cli
