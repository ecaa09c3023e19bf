#pragma once

#include <algorithm>
#include <atomic>
#include <concepts>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/core/types.hpp>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif

namespace hashcrbm::detail {

inline constexpr int max_threads = 1024;

inline void check_threads(int threads) { require_within("threads", threads, 0, max_threads); }

/// The cores that this thread may run on, which `taskset` or a container may make fewer than the
/// machine has.
inline int usable_cores() {
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    return CPU_COUNT(&allowed);
  }
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

/// Runs the steps of a loop on several threads. A step may run a loop of its own, which idle
/// threads then join: many small models train side by side, and one large model uses every core.
///
/// Results do not depend on the number of threads as long as each step writes only what it owns.
class ThreadPool {
 public:
  /// The calling thread counts as one. 0 means one for each core.
  explicit ThreadPool(int threads = 1) {
    const int count = threads > 0 ? threads : usable_cores();
    try {
      for (int i = 1; i < count; ++i) {
        workers_.emplace_back([this] { work_on(nullptr, std::unique_lock(mutex_)); });
      }
    } catch (...) {
      stop();
      throw;
    }
  }

  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() { stop(); }

  [[nodiscard]] Index threads() const { return std::ssize(workers_) + 1; }

  /// Calls `step(0)`, ..., `step(count - 1)` and waits for them. Rethrows what a step throws.
  template <std::invocable<std::size_t> Step>
  void for_each(std::size_t count, Step step) {
    LoopOf<Step> loop(count, step);
    run(loop);
  }

  /// Calls the two side by side, `first` on this thread.
  template <std::invocable First, std::invocable Second>
  void both(First first, Second second) {
    for_each(2, [&](std::size_t i) { i == 0 ? first() : second(); });
  }

  /// Calls `step(begin, end)` on consecutive ranges of `length` that cover 0, ..., count - 1.
  template <std::invocable<Index, Index> Step>
  void for_ranges(Index count, Index length, Step step) {
    for_each(to_size((count + length - 1) / length), [&](std::size_t range) {
      const Index begin = static_cast<Index>(range) * length;
      step(begin, std::min(count, begin + length));
    });
  }

 private:
  struct Loop {
    explicit Loop(std::size_t steps) : count(steps) {}
    virtual ~Loop() = default;
    virtual void step(std::size_t index) = 0;

    std::size_t count;
    std::size_t started = 0;
    std::size_t finished = 0;
    std::uint64_t number = 0;
    std::exception_ptr error = nullptr;
  };

  template <class Step>
  struct LoopOf final : Loop {
    LoopOf(std::size_t steps, Step& call) : Loop(steps), body(&call) {}
    void step(std::size_t index) override { (*body)(index); }

    Step* body;
  };

  void run(Loop& loop) {
    if (workers_.empty() || loop.count <= 1) {
      for (std::size_t i = 0; i < loop.count; ++i) {
        loop.step(i);
      }
      return;
    }
    std::unique_lock lock(mutex_);
    loop.number = ++loops_run_;
    open_.push_back(&loop);
    notify_change();
    work_on(&loop, std::move(lock));  // It still has the lock, so the first step is its own.
    if (loop.error) {
      std::rethrow_exception(loop.error);
    }
  }

  /// Runs steps, oldest loop first, until `own` is finished or, without one, until the pool stops.
  /// Loops older than `own` are left alone: a step of theirs could keep its caller waiting.
  void work_on(const Loop* own, std::unique_lock<std::mutex> lock) {
    while (own != nullptr ? own->finished < own->count : !stopping_) {
      auto open = open_.begin();
      while (own != nullptr && open != open_.end() && (*open)->number < own->number) {
        ++open;
      }
      if (open == open_.end()) {
        wait_for_change(lock);
        continue;
      }
      Loop& loop = **open;
      const std::size_t index = loop.started++;
      if (loop.started == loop.count) {
        open_.erase(open);
      }
      lock.unlock();
      std::exception_ptr error;
      try {
        loop.step(index);
      } catch (...) {
        error = std::current_exception();
      }
      lock.lock();
      if (error && !loop.error) {
        loop.error = error;
      }
      if (++loop.finished == loop.count) {
        notify_change();
      }
    }
  }

  /// Spins before it sleeps, because the loops of a mini-batch follow each other faster than a
  /// sleeping thread wakes.
  void wait_for_change(std::unique_lock<std::mutex>& lock) {
    const std::uint32_t seen = changes_.load();
    lock.unlock();
    for (int spin = 0; spin < 500 && changes_.load() == seen; ++spin) {
      std::this_thread::yield();
    }
    lock.lock();
    wake_.wait(lock, [&] { return changes_.load() != seen; });
  }

  /// The caller holds the mutex.
  void notify_change() {
    ++changes_;
    wake_.notify_all();
  }

  void stop() {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
      notify_change();
    }
    for (std::thread& worker : workers_) {
      worker.join();
    }
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Loop*> open_;  // Loops with steps that nobody has started, oldest first.
  std::uint64_t loops_run_ = 0;
  bool stopping_ = false;
  std::atomic<std::uint32_t> changes_ = 0;
  std::vector<std::thread> workers_;
};

}  // namespace hashcrbm::detail
