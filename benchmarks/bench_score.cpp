// One input against a table of candidates: the product form beside plain softplus.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/crbm/product_scorer.hpp>
#include <hashcrbm/crbm/softplus_scorer.hpp>
#include <vector>

namespace {

template <hashcrbm::Scorer<float> Scorer>
void score(benchmark::State& state) {
  constexpr hashcrbm::Id candidates = 256;
  hashcrbm::Random random(1);
  const auto draw = [&](hashcrbm::Index rows) {
    hashcrbm::Matrix<float> values(rows, state.range(0));
    std::generate_n(values.data(), values.size(),
                    [&] { return static_cast<float>(2 * random.centred()); });
    return values;
  };

  Scorer scorer(candidates);
  scorer.set_coupling(draw(candidates));
  const std::vector<hashcrbm::Id> ids = hashcrbm::detail::first_ids(candidates);
  for (const hashcrbm::Id& id : ids) {
    scorer.cache(id, hashcrbm::Ids(&id, 1));
  }
  const hashcrbm::Matrix<float> input = draw(1);
  const std::span<const float> a = hashcrbm::detail::row_span(input, 0);
  typename Scorer::Query query;
  std::vector<float> terms(candidates);
  for ([[maybe_unused]] auto iteration : state) {
    scorer.prepare(a, query);
    scorer.hidden_terms(query, ids, terms);
    benchmark::DoNotOptimize(terms.data());
    benchmark::ClobberMemory();
  }
  state.SetItemsProcessed(state.iterations() * candidates * state.range(0));
}

// This core's multiply-add peak under the same flags: twelve independent chains in registers. A
// hidden unit costs the kernel two such operations, a multiply-add and a multiply.
void multiply_add(benchmark::State& state) {
  using Packet = Eigen::internal::packet_traits<float>::type;
  using Eigen::internal::pset1;
  constexpr int rounds = 1000;
  float factor = 0.5F;
  benchmark::DoNotOptimize(factor);
  const auto run = [&](auto... chains) {
    const Packet half = pset1<Packet>(factor);
    for (int round = 0; round < rounds; ++round) {
      ((chains = Eigen::internal::pmadd(chains, half, half)), ...);
    }
    return (Eigen::internal::pfirst(chains) + ...);
  };
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize([&]<std::size_t... I>(std::index_sequence<I...>) {
      return run(pset1<Packet>(factor + I)...);
    }(std::make_index_sequence<12>{}));
    benchmark::DoNotOptimize(factor);
  }
  state.SetItemsProcessed(state.iterations() * rounds * 12 *
                          Eigen::internal::packet_traits<float>::size);
}

void hidden_units(benchmark::internal::Benchmark* cases) { cases->Arg(64)->Arg(128)->Arg(256); }

BENCHMARK(score<hashcrbm::ProductScorer<float>>)->Name("score/hashcrbm")->Apply(hidden_units);
BENCHMARK(score<hashcrbm::SoftplusScorer<float>>)->Name("score/softplus")->Apply(hidden_units);
BENCHMARK(multiply_add)->Name("peak/multiply_add");

}  // namespace
