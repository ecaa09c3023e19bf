#pragma once

#include <filesystem>
#include <initializer_list>

namespace hashcrbm::cli {

/// Fails now, before any long work, if `output` cannot be written or would replace an input.
void check_output(const std::filesystem::path& output,
                  std::initializer_list<std::filesystem::path> inputs);

/// Throws `FileError` if anything written to standard output was lost.
void flush_standard_output();

}  // namespace hashcrbm::cli
