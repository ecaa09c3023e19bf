// The share of new rows whose label set is among their stored candidates: in the open model,
// and under each retriever of the closed one.
#include <benchmark/benchmark.h>

#include <hashcrbm/evaluation/evaluate.hpp>
#include <hashcrbm/instances.hpp>
#include <hashcrbm/model/hash_crbm.hpp>
#include <hashcrbm/store/hash_retriever.hpp>
#include <hashcrbm/store/shortlist_retriever.hpp>
#include <hashcrbm/tables/scaling/feature_scaler.hpp>

#include "generated.hpp"
#include "real_data.hpp"

namespace {

using bench::Documents;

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

template <hashcrbm::Retriever<float> Retriever>
void closed(benchmark::State& state, const Documents& training, const Documents& test) {
  const hashcrbm::detail::FeatureScaler scaler(training.X);
  const auto [sets, set_of_row] = number_sets(training.Y);
  Retriever retriever;
  retriever.fit({scaler.transform<float>(training.X), set_of_row, sets},
                {.ball = {.radius = 0, .min_candidates = static_cast<int>(state.range(0))}});
  const auto X = scaler.transform<float>(test.X);
  hashcrbm::IdSet found;
  double recalled = 0;
  double candidates = 0;
  for ([[maybe_unused]] auto iteration : state) {
    for (hashcrbm::Index row = 0; row < X.rows(); ++row) {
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

// A plain fit, since the open model's support depends on its label tree.
template <hashcrbm::Retrieval Source>
void open_model(benchmark::State& state, const Documents& training, const Documents& test) {
  hashcrbm::HashCRBM<float, hashcrbm::Dynamic> model(
      {.min_candidates = static_cast<int>(state.range(0)),
       .tune = false,
       .hidden_units = 0,
       .threads = 1,
       .retriever = Source});
  model.fit(training.X, training.Y);
  for ([[maybe_unused]] auto iteration : state) {
    const hashcrbm::Evaluation evaluation = evaluate(model, test.X, test.Y);
    state.counters["recall"] = evaluation.candidate_recall;
    state.counters["candidates"] = evaluation.mean_candidates;
  }
}

template <auto Measure>
void bibtex(benchmark::State& state) {
  if (!bench::is_missing(state, "bibtex")) {
    const auto [training, test] = bench::Split("bibtex", 159);
    Measure(state, {training.X, training.Y}, {test.X, test.Y});
  }
}

// 100,000 rows to store, and 2,000 new ones.
template <auto Measure>
void generated(benchmark::State& state) {
  const auto [X, Y] = bench::generate(bench::many_labels(102'000));
  const std::vector<hashcrbm::Id> rows = hashcrbm::detail::first_ids(102'000);
  const hashcrbm::Ids training = hashcrbm::Ids(rows).first(100'000);
  const hashcrbm::Ids test = hashcrbm::Ids(rows).subspan(training.size());
  Measure(state, {X.select(training), Y.select(training)}, {X.select(test), Y.select(test)});
}

void sizes(benchmark::internal::Benchmark* cases) {
  cases->RangeMultiplier(2)->Range(8, 1024)->Iterations(1)->Unit(benchmark::kMillisecond);
}

using Hash = hashcrbm::HashRetriever<float, hashcrbm::Dynamic>;
using Shortlist = hashcrbm::ShortlistRetriever<float>;
using hashcrbm::Retrieval;

BENCHMARK(bibtex<open_model<Retrieval::both>>)->Name("recall/hashcrbm")->Apply(sizes);
BENCHMARK(bibtex<open_model<Retrieval::hash>>)->Name("recall/ball")->Apply(sizes);
BENCHMARK(bibtex<closed<Hash>>)->Name("recall/closed_hash")->Apply(sizes);
BENCHMARK(bibtex<closed<Shortlist>>)->Name("recall/closed_shortlist")->Apply(sizes);
BENCHMARK(bibtex<closed<MostFrequent>>)->Name("recall/most_frequent")->Apply(sizes);
BENCHMARK(generated<open_model<Retrieval::both>>)
    ->Name("recall_at_scale/hashcrbm")
    ->Arg(32)
    ->Iterations(1);
BENCHMARK(generated<closed<Hash>>)->Name("recall_at_scale/closed_hash")->Arg(512)->Iterations(1);

}  // namespace
