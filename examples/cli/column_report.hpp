#pragma once

#include <hashcrbm/tables/columns/encode_labels.hpp>
#include <hashcrbm/tables/columns/input_encoder.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

// What the program and the Python package say of the columns.
namespace hashcrbm::cli {

/// The name and the kind of each column that is no label.
std::vector<std::pair<std::string, std::string>> column_kinds(const Schema& schema);

/// What training decided, in a few lines.
std::string column_report(const Schema& schema);

/// What a later file has that training did not see. Empty if nothing.
std::string unseen_report(std::span<const UnseenValues> inputs);
std::string unseen_report(std::span<const UnseenLabel> labels);

}  // namespace hashcrbm::cli
