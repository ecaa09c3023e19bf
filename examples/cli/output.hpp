#pragma once

#include <filesystem>
#include <initializer_list>

namespace hashcrbm::cli {

/// Fails now, before any long work, if `output` cannot be written or would replace an input.
void check_output(const std::filesystem::path& output,
                  std::initializer_list<std::filesystem::path> inputs);

/// Throws `UsageError` if both are to be read from standard input.
void check_inputs(const std::filesystem::path& model, const std::filesystem::path& data);

}  // namespace hashcrbm::cli
