// Radius-1 queries of random codes, beside FAISS's IndexBinaryHash where that is installed.
#include <benchmark/benchmark.h>

#include <hashcrbm/store/hamming_ball_store.hpp>

#ifdef HASHCRBM_HAS_FAISS
#include <faiss/IndexBinaryHash.h>
#include <faiss/impl/AuxIndexStructures.h>
#include <omp.h>
#endif

namespace {

constexpr std::size_t query_count = 20'000;

template <int Bits>
std::vector<hashcrbm::Code<Bits>> random_codes(std::size_t count, std::uint64_t seed) {
  hashcrbm::Random random(seed);
  std::vector<hashcrbm::Code<Bits>> codes(count);
  for (auto& code : codes) {
    code.words[0] = random.below(std::size_t{1} << unsigned{Bits});
  }
  return codes;
}

template <int Bits, std::size_t Count>
hashcrbm::HammingBallStore<Bits> make_store() {
  return {random_codes<Bits>(Count, 1), hashcrbm::detail::first_ids(Count)};
}

// Both sides gather every query's ids, in no particular order.
template <int Bits, std::size_t Count>
void ball(benchmark::State& state) {
  const auto store = make_store<Bits, Count>();
  const auto queries = random_codes<Bits>(query_count, 2);
  hashcrbm::IdSet found;
  std::vector<hashcrbm::Id> results;
  for ([[maybe_unused]] auto iteration : state) {
    results.clear();
    for (const auto& query : queries) {
      store.query(query, {.radius = 1}, found);
      results.insert(results.end(), found.unsorted().begin(), found.unsorted().end());
    }
    benchmark::DoNotOptimize(results.data());
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(queries));
}

BENCHMARK(ball<16, 100'000>)->Name("ball/hashcrbm/16");
BENCHMARK(ball<24, 1'000'000>)->Name("ball/hashcrbm/24");

#ifdef HASHCRBM_HAS_FAISS

template <int Bits>
std::vector<std::uint8_t> bytes_of(const std::vector<hashcrbm::Code<Bits>>& codes) {
  std::vector<std::uint8_t> bytes;
  for (const auto& code : codes) {
    for (int shift = 0; shift < Bits; shift += 8) {
      bytes.push_back(static_cast<std::uint8_t>(code.words[0] >> shift));
    }
  }
  return bytes;
}

// One batch on one thread. FAISS's radius is strict, so 2 means a distance of at most 1.
template <int Bits, std::size_t Count>
void faiss_ball(benchmark::State& state) {
  omp_set_num_threads(1);
  faiss::IndexBinaryHash index(Bits, Bits);
  index.nflip = 1;
  index.add(Count, bytes_of(random_codes<Bits>(Count, 1)).data());
  const auto queries = random_codes<Bits>(query_count, 2);
  const std::vector<std::uint8_t> bytes = bytes_of(queries);

  faiss::RangeSearchResult theirs(query_count);
  index.range_search(query_count, bytes.data(), 2, &theirs);
  const auto store = make_store<Bits, Count>();
  for (std::size_t i = 0; i < query_count; ++i) {
    std::vector<hashcrbm::Id> ids(theirs.labels + theirs.lims[i],
                                  theirs.labels + theirs.lims[i + 1]);
    std::ranges::sort(ids);
    if (ids != store.query(queries[i], {.radius = 1})) {
      state.SkipWithError("FAISS and hashcrbm find different ids");
      return;
    }
  }
  for ([[maybe_unused]] auto iteration : state) {
    faiss::RangeSearchResult results(query_count);
    index.range_search(query_count, bytes.data(), 2, &results);
    benchmark::DoNotOptimize(results.labels);
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(queries));
}

BENCHMARK(faiss_ball<16, 100'000>)->Name("ball/faiss/16");
BENCHMARK(faiss_ball<24, 1'000'000>)->Name("ball/faiss/24");

#endif

}  // namespace
