#pragma once

#include <hashcrbm/core/cluster.hpp>

#ifdef HASHCRBM_PROGRAM_ON_MPI
#include <hashcrbm/mpi.hpp>
#include <optional>
#endif

namespace hashcrbm::cli {

#ifdef HASHCRBM_PROGRAM_ON_MPI

/// The processes that `mpirun` started. None ends before all are done with it.
class Job {
 public:
  Job() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    cluster_.emplace();
  }

  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() { MPI_Finalize(); }

  /// Null if this process is alone.
  Cluster* cluster() { return cluster_ && cluster_->size() > 1 ? &*cluster_ : nullptr; }

 private:
  std::optional<MpiCluster> cluster_;
};

#else

/// Without MPI, a process is always alone.
struct Job {
  // NOLINTNEXTLINE(*-to-static): it is called as the other is
  Cluster* cluster() { return nullptr; }
};

#endif

}  // namespace hashcrbm::cli
