#pragma once

#include <fstream>
#include <hashcrbm/model/model_file.hpp>
#include <sstream>
#include <string>

#include "support/catch.hpp"

namespace support {

template <hashcrbm::SavedModel Model>
std::string saved_bytes(const Model& model) {
  std::ostringstream out;
  hashcrbm::save(model, out);
  return out.str();
}

template <hashcrbm::SavedModel Model>
Model from_bytes(const std::string& bytes) {
  std::istringstream in(bytes);
  return hashcrbm::load<Model>(in);
}

/// Saves `model`, and loads it as a `Loaded`.
template <hashcrbm::SavedModel Loaded, hashcrbm::SavedModel Model>
Loaded round_trip(const Model& model) {
  return from_bytes<Loaded>(saved_bytes(model));
}

/// Whether both save the same bytes. A failed check of this does not print them.
template <hashcrbm::SavedModel A, hashcrbm::SavedModel B>
bool same_bytes(const A& a, const B& b) {
  return saved_bytes(a) == saved_bytes(b);
}

/// The file of a model that a release saved. `name` is such as `version_1/hash`.
inline std::string released_bytes(const std::string& name) {
  std::ostringstream bytes;
  bytes << std::ifstream(HASHCRBM_TESTS_DIR "/model/" + name + ".model", std::ios::binary).rdbuf();
  return bytes.str();
}

/// That model, after it has been saved again in today's format and loaded from there.
template <hashcrbm::SavedModel Model>
Model released(const std::string& name) {
  const auto model = from_bytes<Model>(released_bytes(name));
  auto again = round_trip<Model>(model);
  CHECK(same_bytes(again, model));
  return again;
}

}  // namespace support
