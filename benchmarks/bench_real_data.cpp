// What needs the data sets in HASHCRBM_DATA_DIR: recall by retriever, one row's prediction, and an
// RBM's epoch on MNIST.
#include <benchmark/benchmark.h>

#include <chrono>
#include <cstdlib>
#include <hashcrbm/hashcrbm.hpp>

#include "io/idx.hpp"

namespace {

using hashcrbm::Index;

std::filesystem::path data_file(const std::string& name) {
  const char* const folder = std::getenv("HASHCRBM_DATA_DIR");
  return std::filesystem::path(folder != nullptr ? folder : "") / name;
}

bool is_missing(benchmark::State& state, const std::string& name) {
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

// The baseline of any retriever: the same commonest label sets for every input.
class MostFrequent {
 public:
  void fit(const hashcrbm::StoredRows<float>& rows, const hashcrbm::RetrievalOptions& options) {
    std::vector<int> counts(rows.sets.size());
    std::ranges::for_each(rows.set_of_row, [&](hashcrbm::Id set) { ++counts[set]; });
    ids_ = hashcrbm::detail::first_ids(counts.size());
    std::ranges::sort(ids_, {}, [&](hashcrbm::Id set) { return std::pair(-counts[set], set); });
    ids_.resize(std::min(ids_.size(), hashcrbm::detail::to_size(options.ball.min_candidates)));
  }

  void retrieve(hashcrbm::FeatureRow<float> /*row*/, hashcrbm::IdSet& found) const {
    found.clear();
    found.insert(ids_);
  }

 private:
  std::vector<hashcrbm::Id> ids_;
};

// The share of bibtex's test rows whose label set is among their candidates.
template <hashcrbm::Retriever<float> Retriever>
void recall(benchmark::State& state) {
  if (is_missing(state, "bibtex")) {
    return;
  }
  const auto [training, test] = Split("bibtex", 159);
  const hashcrbm::FeatureScaler scaler(training.X);
  const auto [sets, set_of_row] = number_sets(training.Y);
  Retriever retriever;
  retriever.fit({scaler.transform<float>(training.X), set_of_row, sets},
                {.ball = {.radius = 0, .min_candidates = static_cast<int>(state.range(0))}});
  const auto X = scaler.transform<float>(test.X);
  hashcrbm::IdSet found;
  double recalled = 0;
  double candidates = 0;
  for ([[maybe_unused]] auto iteration : state) {
    for (Index row = 0; row < X.rows(); ++row) {
      retriever.retrieve(X.row(row), found);
      candidates += static_cast<double>(found.size());
      for (const hashcrbm::Id set : found.unsorted()) {
        recalled += std::ranges::equal(sets[set], test.Y.on(row)) ? 1 : 0;
      }
    }
  }
  state.counters["recall"] = recalled / static_cast<double>(X.rows());
  state.counters["candidates"] = candidates / static_cast<double>(X.rows());
}

// The default model, a row at a time on one thread, and in one batch on two.
void predict(benchmark::State& state, const std::string& name, std::size_t labels) {
  if (is_missing(state, name)) {
    return;
  }
  const auto [training, test] = Split(name, labels);
  hashcrbm::HashCRBM<float, hashcrbm::Dynamic> model({.threads = 2});
  model.fit(training);
  const hashcrbm::Matrix<double> X = test.X.to_dense();
  benchmark::DoNotOptimize(model.predict(test.X));  // Warms the caches.
  const auto start = std::chrono::steady_clock::now();
  benchmark::DoNotOptimize(model.predict(test.X));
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

void sizes(benchmark::internal::Benchmark* cases) {
  cases->RangeMultiplier(2)->Range(8, 1024)->Iterations(1)->Unit(benchmark::kMillisecond);
}

BENCHMARK(recall<hashcrbm::HashRetriever<float, hashcrbm::Dynamic>>)
    ->Name("recall/hashcrbm")
    ->Apply(sizes);
BENCHMARK(recall<hashcrbm::ShortlistRetriever<float>>)->Name("recall/shortlist")->Apply(sizes);
BENCHMARK(recall<MostFrequent>)->Name("recall/most_frequent")->Apply(sizes);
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
