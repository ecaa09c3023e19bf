#pragma once

#include <hashcrbm/tables/formats/arff.hpp>
#include <sstream>
#include <string>
#include <vector>

namespace support {

using Rows = std::vector<std::vector<double>>;

template <class M>
Rows rows_of(const M& matrix) {
  const auto dense = matrix.to_dense();
  Rows rows;
  for (const auto& row : dense.rowwise()) {
    rows.emplace_back(row.begin(), row.end());
  }
  return rows;
}

/// Reads `text` as the file t.arff.
inline hashcrbm::Table arff(const std::string& text) {
  std::istringstream in(text);
  return hashcrbm::read_arff(in, "t.arff");
}

}  // namespace support
