#include "hashtron_json.hpp"

#include <hashcrbm/hashtron/encoding.hpp>
#include <nlohmann/json.hpp>

namespace hashcrbm::io {
namespace {

std::vector<Delta> read_deltas(const nlohmann::json& steps) {
  if (!steps.is_array()) {
    throw InvalidInput("a program is a list of [salt, modulo] pairs");
  }
  if (!steps.empty() && steps.back().is_string()) {
    throw InvalidInput(
        "it ends in a hex string, a \"quaternary\" filter, and only plain chains are supported");
  }
  const auto is_integer = [](const nlohmann::json& number) {
    return number.is_number_unsigned() ? number.get<std::uint64_t>() <= INT64_MAX
                                       : number.is_number_integer();
  };
  std::vector<Delta> deltas;
  for (const nlohmann::json& step : steps) {
    if (!step.is_array() || step.size() != 2 || !is_integer(step[0]) || !is_integer(step[1])) {
      throw InvalidInput("step " + std::to_string(deltas.size() + 1) +
                         " is not a pair of 32-bit whole numbers");
    }
    deltas.push_back({.salt = step[0], .modulo = step[1]});
  }
  return deltas;
}

}  // namespace

std::string to_json(const Hashtron& program) {
  nlohmann::json steps;
  for (const auto& [salt, modulo] : to_deltas(program, DeltaForm::upstream)) {
    steps.push_back({salt, modulo});
  }
  return steps.dump();
}

Hashtron hashtron_from_json(std::istream& in, const std::string& source, int bits) {
  try {
    return from_deltas(read_deltas(nlohmann::json::parse(in)), DeltaForm::upstream, bits);
  } catch (const nlohmann::json::exception& error) {
    throw FileError(source + ": it is not JSON: " + error.what());
  } catch (const InvalidInput& error) {
    throw FileError(source + ": " + error.what());
  }
}

}  // namespace hashcrbm::io
