#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hashcrbm::cli {

/// Fails now, before any long work, if two inputs are standard input, or if an output cannot be
/// written or would replace an input or another output. Empty inputs and absent outputs do not
/// count.
void check_files(const std::vector<std::filesystem::path>& inputs,
                 const std::vector<std::optional<std::string>>& outputs);

}  // namespace hashcrbm::cli
