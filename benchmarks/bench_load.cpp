// Reading generated files of two sizes into a data set, from memory.
#include <benchmark/benchmark.h>

#include <hashcrbm/tables/formats/arff.hpp>
#include <hashcrbm/tables/formats/libsvm.hpp>
#include <hashcrbm/tables/make_dataset.hpp>
#include <sstream>

#include "generated.hpp"

namespace {

using hashcrbm::Id;
using hashcrbm::Index;

// The sizes of imdb: sparse ARFF with the labels first.
void load_arff(benchmark::State& state) {
  constexpr Id labels = 28;
  const auto [X, Y] =
      bench::generate({.rows = state.range(0), .features = 1001, .labels = labels, .words = 20});
  std::ostringstream text;
  for (Index column = 0; column < labels + X.cols(); ++column) {
    text << "@attribute a" << column << " {0,1}\n";
  }
  text << "@data\n";
  for (Index row = 0; row < X.rows(); ++row) {
    const char* separator = "{";
    for (const Id label : Y.on(row)) {
      text << std::exchange(separator, ",") << label << " 1";
    }
    for (const Id word : X.row(row).columns) {
      text << ',' << labels + word << " 1";
    }
    text << "}\n";
  }
  for ([[maybe_unused]] auto iteration : state) {
    std::istringstream in(text.str());
    benchmark::DoNotOptimize(
        make_dataset(hashcrbm::read_arff(in, "generated"), hashcrbm::FirstColumns{labels}));
  }
  state.SetBytesProcessed(state.iterations() * std::ssize(text.view()));
}

// The sizes of rcv1: wide LIBSVM with real values.
void load_libsvm(benchmark::State& state) {
  const auto [X, Y] =
      bench::generate({.rows = state.range(0), .features = 47'236, .labels = 101, .words = 75});
  hashcrbm::Random random(1);
  std::ostringstream text;
  for (Index row = 0; row < X.rows(); ++row) {
    const char* separator = "";
    for (const Id label : Y.on(row)) {
      text << std::exchange(separator, ",") << label;
    }
    for (const Id word : X.row(row).columns) {
      text << ' ' << word << ':' << random.uniform();
    }
    text << '\n';
  }
  for ([[maybe_unused]] auto iteration : state) {
    std::istringstream in(text.str());
    benchmark::DoNotOptimize(
        make_dataset(hashcrbm::read_libsvm(in, "generated"), hashcrbm::libsvm_labels()));
  }
  state.SetBytesProcessed(state.iterations() * std::ssize(text.view()));
}

BENCHMARK(load_arff)
    ->Name("load/hashcrbm/arff")
    ->Arg(12'000)
    ->Arg(120'000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(load_libsvm)
    ->Name("load/hashcrbm/libsvm")
    ->Arg(6000)
    ->Arg(60'000)
    ->Unit(benchmark::kMillisecond);

}  // namespace
