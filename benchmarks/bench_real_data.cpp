// What needs the data sets in HASHCRBM_DATA_DIR: one row's prediction, and an RBM's epoch on MNIST.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <hashcrbm/hashcrbm.hpp>

#include "io/idx.hpp"
#include "real_data.hpp"

namespace {

using bench::data_file;
using bench::is_missing;
using bench::Split;
using hashcrbm::Index;

// In seconds.
double fastest(int runs, const std::function<void()>& work) {
  std::chrono::duration<double> least = std::chrono::hours(1);
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

// The default model, on one thread: its fit, a row at a time, and one batch.
void predict(benchmark::State& state, const std::string& name, std::size_t labels) {
  if (is_missing(state, name)) {
    return;
  }
  const Split split(name, labels);
  hashcrbm::HashCRBM<float, hashcrbm::Dynamic> model({.threads = 1});
  const hashcrbm::Features<double>& X = split.test.X;
  state.counters["fit_seconds"] = fastest(3, [&] { model.fit(split.training); });
  state.counters["batch_microseconds"] =
      1e6 * fastest(10, [&] { benchmark::DoNotOptimize(model.predict(X)); }) /
      static_cast<double>(X.rows());

  auto predictor = model.row_predictor();
  for (Index row = 0; [[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(predictor.predict(X.row(row++ % X.rows())));
  }
}

// The second epoch of PCD-1 on the binarised training images, on one thread.
void pcd_epoch(benchmark::State& state) {
  const std::string images = "mnist/train-images-idx3-ubyte.gz";
  if (is_missing(state, images)) {
    return;
  }
  const hashcrbm::Features<double> V = hashcrbm::io::read_binary_images(data_file(images));
  for ([[maybe_unused]] auto iteration : state) {
    hashcrbm::RBM<float> rbm(
        {.hidden_units = 256, .batch_size = 128, .max_epochs = 2, .threads = 1});
    auto last = std::chrono::steady_clock::now();
    std::chrono::duration<double> time{};
    rbm.fit(V, [&](const hashcrbm::Progress& /*progress*/) {
      const auto now = std::chrono::steady_clock::now();
      time = now - std::exchange(last, now);
      return hashcrbm::Control::proceed;
    });
    state.SetIterationTime(time.count());
  }
}

BENCHMARK_CAPTURE(predict, yeast, "yeast", 14)->Name("predict/hashcrbm/yeast")->Iterations(3000);
BENCHMARK_CAPTURE(predict, bibtex, "bibtex", 159)
    ->Name("predict/hashcrbm/bibtex")
    ->Iterations(3000);
BENCHMARK(pcd_epoch)
    ->Name("pcd/hashcrbm/mnist")
    ->Iterations(1)
    ->UseManualTime()
    ->Unit(benchmark::kSecond);

}  // namespace
