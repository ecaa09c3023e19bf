#include "label_spec.hpp"

#include <charconv>
#include <filesystem>
#include <iterator>
#include <pugixml.hpp>

#include "commands.hpp"
#include "io/file_arguments.hpp"
#include "io/text.hpp"

namespace hashcrbm::cli {
namespace {

std::size_t count_after_colon(std::string_view spec) {
  const std::string_view digits = spec.substr(spec.find(':') + 1);
  std::size_t count = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), count).ptr !=
          digits.data() + digits.size() ||
      count == 0) {
    throw UsageError(io::concatenate("--labels ", spec, ": the count must be a number from 1"));
  }
  return count;
}

}  // namespace

/// Mulan nests labels to give a hierarchy. Each is a column all the same.
NamedColumns read_mulan_labels(const std::filesystem::path& path) {
  InputFile file(path);
  const std::string text(std::istreambuf_iterator<char>(file.stream()), {});
  pugi::xml_document document;
  if (const auto parsed = document.load_buffer(text.data(), text.size()); !parsed) {
    const std::string before = text.substr(0, static_cast<std::size_t>(parsed.offset));
    throw FileError(io::concatenate(path.string(), ", line ", std::ranges::count(before, '\n') + 1,
                                    ": it is not XML: ", parsed.description()));
  }
  NamedColumns labels;
  for (const pugi::xpath_node& label : document.select_nodes("//*[local-name() = 'label']")) {
    labels.names.emplace_back(label.node().attribute("name").value());
  }
  if (labels.names.empty() || std::ranges::count(labels.names, "") > 0) {
    throw FileError(path.string() + ": it needs a <label name=\"...\"/> for each label");
  }
  return labels;
}

std::optional<std::filesystem::path> find_xml_beside(const std::filesystem::path& data) {
  if (io::is_standard_stream(data)) {
    return std::nullopt;
  }
  std::string name = data.filename().string();
  std::error_code absent;
  for (auto end = name.find_last_of("-_."); end != std::string::npos;
       end = name.find_last_of("-_.")) {
    name.resize(end);
    if (auto xml = data.parent_path() / (name + ".xml");
        std::filesystem::is_regular_file(xml, absent)) {
      return xml;
    }
  }
  return std::nullopt;
}

LabelSelection parse_label_spec(std::string_view spec) {
  if (spec.starts_with("first:")) {
    return FirstColumns{count_after_colon(spec)};
  }
  if (spec.starts_with("last:")) {
    return LastColumns{count_after_colon(spec)};
  }
  const std::filesystem::path path = spec;
  return io::to_lower(path.extension().string()) == ".xml"
             ? read_mulan_labels(path)
             : NamedColumns{split_names(spec, "--labels")};
}

}  // namespace hashcrbm::cli
