#pragma once

#include <hashcrbm/data/arff.hpp>
#include <sstream>
#include <string>
#include <vector>

namespace support {

using Rows = std::vector<std::vector<double>>;

/// Reads `text` as the file t.arff.
inline hashcrbm::Table arff(const std::string& text) {
  std::istringstream in(text);
  return hashcrbm::read_arff(in, "t.arff");
}

}  // namespace support
