#include "output.hpp"

#include <system_error>

#include "commands.hpp"
#include "io/file_arguments.hpp"

namespace hashcrbm::cli {

void check_output(const std::filesystem::path& output,
                  std::initializer_list<std::filesystem::path> inputs) {
  if (output.empty()) {
    throw UsageError("--output needs a file name");
  }
  for (const std::filesystem::path& input : inputs) {
    if (io::is_same_file(input, output)) {
      throw UsageError("the output " + output.string() + " would replace the input " +
                       input.string());
    }
  }
  // A named pipe is not tried, because its reader would take the closing for the end.
  if (std::error_code absent; !std::filesystem::is_fifo(output, absent)) {
    const io::Output trial(output);
  }
}

void check_inputs(const std::filesystem::path& model, const std::filesystem::path& data) {
  if (io::is_standard_stream(model) && io::is_standard_stream(data)) {
    throw UsageError("MODEL and DATA cannot both be standard input");
  }
}

}  // namespace hashcrbm::cli
