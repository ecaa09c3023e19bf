#pragma once

#include <functional>
#include <istream>
#include <string>

#include "csv_records.hpp"

namespace hashcrbm::io {

/// Reads CSV or TSV as people save it, and calls `visit(record, delimiter)` for the first row,
/// which is usually the header, and then for each other. All have as many fields as the first.
///
/// The delimiter is whichever of tab, semicolon, comma and bar gives the first rows the most
/// regular shape. Titles above the first row and empty rows are passed over. Throws `FileError`.
void read_csv_rows(std::istream& in, const std::string& source,
                   const std::function<void(const Record&, char delimiter)>& visit);

}  // namespace hashcrbm::io
