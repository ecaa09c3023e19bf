#pragma once

#include <benchmark/benchmark.h>

#include <cstdlib>
#include <hashcrbm/tables/formats/arff.hpp>
#include <hashcrbm/tables/make_dataset.hpp>

// The data sets in HASHCRBM_DATA_DIR.
namespace bench {

inline std::filesystem::path data_file(const std::string& name) {
  const char* const folder = std::getenv("HASHCRBM_DATA_DIR");
  return std::filesystem::path(folder != nullptr ? folder : "") / name;
}

inline bool is_missing(benchmark::State& state, const std::string& name) {
  const bool missing = !exists(data_file(name));
  if (missing) {
    state.SkipWithError(("HASHCRBM_DATA_DIR has no " + name).c_str());
  }
  return missing;
}

struct Split {
  Split(const std::string& name, std::size_t labels)
      : training(make_dataset(hashcrbm::read_arff(data_file(name + "/" + name + "-train.arff")),
                              hashcrbm::LastColumns{labels})),
        test(make_dataset(hashcrbm::read_arff(data_file(name + "/" + name + "-test.arff")),
                          training.schema)) {}

  hashcrbm::Dataset training;
  hashcrbm::Dataset test;
};

}  // namespace bench
