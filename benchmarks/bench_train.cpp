// An epoch of the closed model under each scorer, and a fit of the open one as the rows and the
// labels grow.
#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <hashcrbm/crbm/softplus_scorer.hpp>
#include <hashcrbm/instances.hpp>
#include <hashcrbm/model/hash_crbm.hpp>

#include "generated.hpp"

namespace {

using hashcrbm::Id;
namespace detail = hashcrbm::detail;

// The first three epochs, on one thread.
template <hashcrbm::Scorer<float> Scorer>
void epoch(benchmark::State& state) {
  const auto [X, Y] = bench::generate(bench::like_bibtex);
  auto [sets, set_of_row] = hashcrbm::number_sets(Y);
  const detail::TrainingData<float> data{detail::FeatureScaler(X).transform<float>(X), Y,
                                         std::move(sets), std::move(set_of_row)};
  const hashcrbm::Options options{.hidden_units = 128, .open = false};
  const std::vector<Id> rows = detail::first_ids(data.set_of_row.size());
  detail::ThreadPool pool(1);
  const detail::FoldSupports fold =
      find_supports(data, {rows, {}}, detail::AnyRetriever<float>(),
                    options.retrieval(X.rows(), data.sets.size()), pool);
  hashcrbm::Random random(1);
  auto start =
      detail::initial_rbm<float>(data.X.cols(), options.hidden_units, Y.frequencies(rows), random);
  using Likelihood = detail::RestrictedLikelihood<float>;
  Likelihood loss(data, fold, Likelihood::usual_thinning_threshold,
                  &detail::ScorerType<float>::of<Scorer>());
  const hashcrbm::Setting setting{.dropout = 0.2, .weight_decay = 0.3};
  detail::Learner learner(detail::TrainableRBM(data.X, std::move(loss), std::move(start), setting),
                          rows, setting, random);
  for ([[maybe_unused]] auto iteration : state) {
    state.counters["loss"] = learner.run_epoch(pool);
  }
  state.counters["label_sets"] = static_cast<double>(data.sets.size());
}

// A whole default fit on one thread. The peak is the whole process's, so run each size by itself.
void scale(benchmark::State& state) {
  const auto [X, Y] = bench::generate(bench::many_labels(state.range(0), state.range(1)));
  for ([[maybe_unused]] auto iteration : state) {
    hashcrbm::HashCRBM<float, hashcrbm::Dynamic> model({.threads = 1});
    model.fit(X, Y);
    state.counters["label_sets"] = static_cast<double>(model.label_sets().size());
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_megabytes"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

void once(benchmark::internal::Benchmark* cases) {
  cases->Iterations(1)->Unit(benchmark::kSecond)->UseRealTime();
}

BENCHMARK(epoch<hashcrbm::ProductScorer<float>>)
    ->Name("epoch/hashcrbm/bibtex")
    ->Iterations(3)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(epoch<hashcrbm::SoftplusScorer<float>>)
    ->Name("epoch/softplus/bibtex")
    ->Iterations(3)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(scale)
    ->Name("scale/hashcrbm")
    ->Args({1'000'000, 1000})
    ->Args({10'000'000, 1000})
    ->Args({1'000'000, 10'000})
    ->Args({1'000'000, 100'000})
    ->Apply(once);

}  // namespace
