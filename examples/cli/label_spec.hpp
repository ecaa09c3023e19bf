#pragma once

#include <filesystem>
#include <hashcrbm/tables/columns/label_selection.hpp>
#include <optional>
#include <string_view>

namespace hashcrbm::cli {

/// Reads `--labels`: a Mulan XML file, `first:N`, `last:N`, or names with commas between.
LabelSelection parse_label_spec(std::string_view spec);

NamedColumns read_mulan_labels(const std::filesystem::path& path);

/// The XML file with the longest beginning of a data file's name: yeast.xml for yeast-train.arff.
std::optional<std::filesystem::path> find_xml_beside(const std::filesystem::path& data);

}  // namespace hashcrbm::cli
