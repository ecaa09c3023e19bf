#include "output.hpp"

#include <algorithm>
#include <set>
#include <system_error>

#include "commands.hpp"
#include "io/file_arguments.hpp"

namespace hashcrbm::cli {
namespace {

void check_output(const std::filesystem::path& output,
                  const std::vector<std::filesystem::path>& inputs) {
  if (output.empty()) {
    throw UsageError("an output needs a file name");
  }
  for (const std::filesystem::path& input : inputs) {
    if (io::is_same_file(input, output)) {
      throw UsageError("the output " + output.string() + " would replace the input " +
                       input.string());
    }
  }
  // A named pipe is not opened to test it, because its reader would see the end of the file.
  if (std::error_code absent; !std::filesystem::is_fifo(output, absent)) {
    const io::Output trial(output);
  }
}

}  // namespace

void check_files(const std::vector<std::filesystem::path>& inputs,
                 const std::vector<std::optional<std::string>>& outputs) {
  if (std::ranges::count_if(inputs, io::is_standard_stream) > 1) {
    throw UsageError("two files cannot both be standard input");
  }
  std::set<std::filesystem::path> places;
  for (const std::optional<std::string>& output : outputs) {
    if (output) {
      check_output(*output, inputs);
      std::error_code absent;
      const auto place =
          std::filesystem::weakly_canonical(std::filesystem::absolute(*output), absent);
      if (!places.insert(io::is_standard_stream(*output) ? "-" : place).second) {
        throw UsageError("two outputs would both be written to " +
                         (io::is_standard_stream(*output) ? "standard output" : *output));
      }
    }
  }
}

}  // namespace hashcrbm::cli
