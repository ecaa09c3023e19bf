#pragma once

#include <concepts>
#include <cstddef>
#include <exception>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/core/types.hpp>
#include <new>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hashcrbm {

/// Processes that share the work of a fit. Each has all the data and makes the same calls, and each
/// ends with the model that one process would. `MpiCluster` is one; for another transport,
/// implement the three pure members.
class Cluster {
 public:
  Cluster() = default;
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  virtual ~Cluster() = default;

  [[nodiscard]] virtual std::size_t size() const = 0;

  /// Of this process, from 0.
  [[nodiscard]] virtual std::size_t rank() const = 0;

  /// Runs `work`. If it throws in any process it throws in all, so that none waits for one that has
  /// given up. Where it did not fail, the `Error` has the other's rank and message. To go on after
  /// a failure, catch it outside every call of this.
  template <std::invocable Work>
  void together(Work work) {
    knows_of_failure_ = false;
    try {
      work();
    } catch (const std::bad_alloc&) {
      announce("there is not enough memory");
      throw;
    } catch (const std::exception& error) {
      announce(error.what());
      throw;
    } catch (...) {
      announce("it failed");
      throw;
    }
    exchange({});
  }

  /// Gives each process the bytes of all, by rank. Call it within `together`.
  HASHCRBM_COLD std::vector<std::string> exchange(std::string bytes) {
    bytes += succeeded;
    std::vector<std::string> all = all_gather(std::move(bytes));
    for (std::size_t sender = 0; sender < all.size(); ++sender) {
      knows_of_failure_ = all[sender].back() == failed;
      all[sender].pop_back();
      if (knows_of_failure_) {
        detail::throw_error<Error>({"rank ", sender, ": ", all[sender]});
      }
    }
    return all;
  }

 private:
  // The last byte of every message.
  static constexpr char succeeded = 0;
  static constexpr char failed = 1;

  /// Waits until every process has called it, and returns the bytes of each, by rank.
  virtual std::vector<std::string> all_gather(std::string bytes) = 0;

  /// Sends the failure as this process's part of the exchange that the others are waiting in.
  void announce(std::string_view cause) {
    if (!knows_of_failure_) {
      knows_of_failure_ = true;
      all_gather(std::string(cause) + failed);
    }
  }

  bool knows_of_failure_ = false;  // If this process does, all do.
};

}  // namespace hashcrbm
