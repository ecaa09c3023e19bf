// One row of three categories to features, for a number of values in each.
#include <benchmark/benchmark.h>

#include <hashcrbm/tables/columns/row_encoder.hpp>
#include <hashcrbm/tables/make_dataset.hpp>
#include <string>
#include <vector>

namespace {

using hashcrbm::Value;

hashcrbm::Schema schema_with(std::int64_t values) {
  std::vector<std::vector<Value>> rows;
  for (std::int64_t row = 0; row < 2 * values; ++row) {
    const std::string value = "v" + std::to_string(row / 2);
    rows.push_back({value, value, value, row % 2});
  }
  return infer_schema(hashcrbm::make_table({"a", "b", "c", "y"}, rows), hashcrbm::LastColumns{1});
}

void with_row_encoder(benchmark::State& state) {
  hashcrbm::RowEncoder encode(schema_with(state.range(0)));
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(encode({"v1", "v5", "V7"}));
  }
}

void with_make_table(benchmark::State& state) {
  const hashcrbm::Schema schema = schema_with(state.range(0));
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(
        encode_features(hashcrbm::make_table({"a", "b", "c"}, {{"v1", "v5", "V7"}}), schema));
  }
}

BENCHMARK(with_row_encoder)->Name("encode_row/hashcrbm")->Arg(10)->Arg(10'000);
BENCHMARK(with_make_table)->Name("encode_row/make_table")->Arg(10)->Arg(10'000);

}  // namespace
