#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstdint>
#include <hashcrbm/core/cluster.hpp>
#include <string>
#include <utility>
#include <vector>

// Training across processes and machines. Link the target hashcrbm::mpi.
namespace hashcrbm {

/// The processes of an MPI communicator, for `Options::cluster`. MPI is called only from the thread
/// that calls `fit`, so `MPI_THREAD_FUNNELED` is enough.
class MpiCluster final : public Cluster {
 public:
  /// MPI must be initialised, and stay so while this is in use.
  explicit MpiCluster(MPI_Comm communicator = MPI_COMM_WORLD) : communicator_(communicator) {
    int is_initialised = 0;
    check(MPI_Initialized(&is_initialised));
    detail::require(is_initialised != 0, "MpiCluster: call MPI_Init_thread first");
    check(MPI_Comm_size(communicator, &size_));
    check(MPI_Comm_rank(communicator, &rank_));
  }

  [[nodiscard]] std::size_t size() const override { return static_cast<std::size_t>(size_); }
  [[nodiscard]] std::size_t rank() const override { return static_cast<std::size_t>(rank_); }

 private:
  /// A communicator returns its errors only if it was told to. Otherwise they end the job.
  static void check(int code) {
    if (code != MPI_SUCCESS) {
      throw Error(detail::message("MPI failed with error ", code));
    }
  }

  std::vector<std::string> all_gather(std::string bytes) override {
    constexpr std::size_t max_piece = std::size_t{1} << 30U;  // MPI counts in `int`.
    const std::uint64_t length = bytes.size();
    std::vector<std::uint64_t> lengths(size());
    check(MPI_Allgather(&length, 1, MPI_UINT64_T, lengths.data(), 1, MPI_UINT64_T, communicator_));
    std::vector<std::string> all(size());
    all[rank()] = std::move(bytes);
    for (std::size_t sender = 0; sender < all.size(); ++sender) {
      all[sender].resize(static_cast<std::size_t>(lengths[sender]));
    }
    for (int sender = 0; std::string & message : all) {
      for (std::size_t at = 0; at < message.size(); at += max_piece) {
        check(MPI_Bcast(&message[at], static_cast<int>(std::min(max_piece, message.size() - at)),
                        MPI_CHAR, sender, communicator_));
      }
      ++sender;
    }
    return all;
  }

  MPI_Comm communicator_;
  int size_ = 1;
  int rank_ = 0;
};

}  // namespace hashcrbm
