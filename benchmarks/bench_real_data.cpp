// What needs the data sets in HASHCRBM_DATA_DIR: one row's prediction, and an RBM's epoch on MNIST.
#include <benchmark/benchmark.h>

#include <chrono>
#include <hashcrbm/hashcrbm.hpp>

#include "io/idx.hpp"
#include "real_data.hpp"

namespace {

using bench::data_file;
using bench::is_missing;
using bench::Split;
using hashcrbm::Index;

// The default model, on one thread: a row at a time, and in one batch.
void predict(benchmark::State& state, const std::string& name, std::size_t labels) {
  if (is_missing(state, name)) {
    return;
  }
  const auto [training, test] = Split(name, labels);
  hashcrbm::HashCRBM<float, hashcrbm::Dynamic> model({.threads = 1});
  model.fit(training);
  const hashcrbm::Features<double>& X = test.X;
  benchmark::DoNotOptimize(model.predict(X));  // Warms the caches.
  const auto start = std::chrono::steady_clock::now();
  benchmark::DoNotOptimize(model.predict(X));
  const std::chrono::duration<double, std::micro> batch = std::chrono::steady_clock::now() - start;
  state.counters["batch_microseconds"] = batch.count() / static_cast<double>(X.rows());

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
