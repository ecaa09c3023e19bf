// Learning and running Hashtrons, and the Hashtron directory beside the hash table.
#include <benchmark/benchmark.h>

#include <hashcrbm/hashtron/hashtron_directory.hpp>
#include <hashcrbm/hashtron/learn_hashtron.hpp>
#include <hashcrbm/hashtron/sharded_hashtron.hpp>
#include <hashcrbm/store/bucket_directory.hpp>

namespace {

using Keys = std::vector<std::uint32_t>;

// Distinct, and in random order.
Keys random_keys(std::int64_t count) {
  hashcrbm::Random random(1);
  Keys keys;
  while (std::ssize(keys) < count) {
    std::generate_n(std::back_inserter(keys), count - std::ssize(keys),
                    [&] { return static_cast<std::uint32_t>(random.bits()); });
    hashcrbm::detail::sort_distinct(keys);
  }
  random.shuffle(keys);
  return keys;
}

hashcrbm::TruthTable halves(std::span<const std::uint32_t> keys) {
  return {keys.first(keys.size() / 2), keys.subspan(keys.size() / 2)};
}

void learn_chain(benchmark::State& state) {
  const auto table = halves(random_keys(state.range(0)));
  for ([[maybe_unused]] auto iteration : state) {
    state.counters["steps"] =
        static_cast<double>(hashcrbm::learn_hashtron(table, {.threads = 1}).steps().size());
  }
}

void learn_shards(benchmark::State& state) {
  const Keys keys = random_keys(state.range(0));
  for ([[maybe_unused]] auto iteration : state) {
    const hashcrbm::ShardedHashtron program(halves(keys), 1);
    state.counters["bits_per_key"] =
        8.0 * static_cast<double>(program.bytes()) / static_cast<double>(keys.size());
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}

template <bool InBatch>
void run_chain(benchmark::State& state) {
  const Keys keys = random_keys(1024);
  const hashcrbm::Hashtron program = hashcrbm::learn_hashtron(halves(keys));
  for ([[maybe_unused]] auto iteration : state) {
    if constexpr (InBatch) {
      benchmark::DoNotOptimize(program(keys));
    } else {
      for (const std::uint32_t key : keys) {
        benchmark::DoNotOptimize(program(key));
      }
    }
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(keys));
}

// A million occupied codes of 32 bits. The argument says whether those looked up are among them.
template <hashcrbm::BucketDirectory<32> Directory>
void look_up(benchmark::State& state) {
  constexpr std::int64_t count = 1'000'000;
  std::vector<hashcrbm::Code<32>> all;
  for (const std::uint32_t key : random_keys(2 * count)) {
    all.push_back({{key}});
  }
  std::vector codes(all.begin(), all.begin() + count);
  Directory directory;
  directory.build(std::span(codes));
  const std::span<const hashcrbm::Code<32>> occupied = codes;
  const auto queries = std::span(all).subspan(state.range(0) == 1 ? 0 : count, count);
  std::size_t next = 0;
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(directory.find(queries[next++ % count], occupied));
  }
  state.counters["bytes_per_bucket"] = static_cast<double>(directory.bytes()) / count;
}

void present_and_absent(benchmark::internal::Benchmark* cases) {
  cases->ArgName("present")->Arg(1)->Arg(0);
}

BENCHMARK(learn_chain)
    ->Name("chain/hashcrbm")
    ->Arg(256)
    ->Arg(1024)
    ->Arg(4096)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(learn_shards)
    ->Name("shards/hashcrbm")
    ->Arg(100'000)
    ->Arg(1'000'000)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(run_chain<true>)->Name("run/hashcrbm/1024");
BENCHMARK(run_chain<false>)->Name("run/one_by_one/1024");
BENCHMARK(look_up<hashcrbm::HashtronDirectory>)
    ->Name("directory/hashcrbm")
    ->Apply(present_and_absent);
BENCHMARK(look_up<hashcrbm::HashDirectory>)
    ->Name("directory/hash_table")
    ->Apply(present_and_absent);

}  // namespace
