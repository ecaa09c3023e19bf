#pragma once

#include <hashcrbm/data/label_selection.hpp>
#include <string_view>

namespace hashcrbm::cli {

/// Reads `--labels`: a Mulan XML file, `first:N`, `last:N`, or names with commas between.
LabelSelection parse_label_spec(std::string_view spec);

}  // namespace hashcrbm::cli
