#pragma once

#include <algorithm>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/cluster.hpp>
#include <hashcrbm/core/quantile.hpp>
#include <hashcrbm/core/thread_pool.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace hashcrbm {

/// The threads of this process, and the other processes if there is a `Cluster`. Every process runs
/// the whole of a `for_each(count, step)`, which calls `step(0)` to `step(count - 1)` on its
/// threads, and its share of a `map`.
class Workers : public detail::ThreadPool {
 public:
  /// `cluster` may be null, and otherwise must outlive it.
  explicit Workers(int threads = 1, Cluster* cluster = nullptr)
      : ThreadPool(threads), cluster_(cluster) {}

  [[nodiscard]] bool has_cluster() const { return cluster_ != nullptr; }

  /// The results of `task(0)`, `task(1)`, ..., one for each of the `costs`, of which only the
  /// ratios matter. A task changes nothing else, and does not call `map`.
  template <std::invocable<std::size_t> Task>
  auto map(std::span<const double> costs, Task task) {
    std::vector<std::invoke_result_t<Task&, std::size_t>> results(costs.size());
    const std::vector<std::vector<Id>> shares = deal(costs);
    const std::size_t own = cluster_ != nullptr ? cluster_->rank() : 0;
    for_each(shares[own].size(),
             [&](std::size_t i) { results[shares[own][i]] = task(shares[own][i]); });
    if (shares.size() > 1) {
      ArchiveWriter writer;
      for (const Id index : shares[own]) {
        writer(results[index]);
      }
      std::vector<std::string> all = cluster_->exchange(std::move(writer).bytes());
      std::string().swap(all[own]);  // Frees them before the others' results need the memory.
      for (std::size_t rank = 0; rank < shares.size(); ++rank) {
        ArchiveReader reader(all[rank]);
        for (const Id index : rank != own ? Ids(shares[rank]) : Ids()) {
          reader(results[index]);
        }
      }
    }
    return results;
  }

  /// The results of `task(first, last)` on consecutive ranges of some hundred rows, from `begin` to
  /// `end`.
  template <std::invocable<std::size_t, std::size_t> Task>
  auto map_ranges(std::size_t begin, std::size_t end, Task task) {
    const std::size_t rows = end - begin;
    const std::size_t count = std::min<std::size_t>((rows + 255) / 256, 64);
    const auto start = [&](std::uint64_t i) {
      return begin + static_cast<std::size_t>(rows * i / count);
    };
    return map(std::vector<double>(count, 1),
               [&](std::size_t i) { return task(start(i), start(i + 1)); });
  }

 private:
  /// The tasks of each process. The costliest come first, each to whoever has the least so far.
  [[nodiscard]] HASHCRBM_COLD std::vector<std::vector<Id>> deal(
      std::span<const double> costs) const {
    std::vector<std::vector<Id>> shares(cluster_ != nullptr ? cluster_->size() : 1);
    std::vector<double> loads(shares.size());
    for (const Id task : detail::largest_first(costs)) {
      const auto idlest = std::min_element(loads.begin(), loads.end());
      *idlest += costs[task];
      shares[detail::to_size(idlest - loads.begin())].push_back(task);
    }
    return shares;
  }

  Cluster* cluster_;
};

}  // namespace hashcrbm
