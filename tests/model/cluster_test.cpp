#include <barrier>
#include <functional>
#include <hashcrbm/hashcrbm.hpp>
#include <string>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace cluster_test {

using namespace hashcrbm;

/// Threads that stand in for processes.
struct Meeting {
  explicit Meeting(std::size_t ranks) : barrier(static_cast<std::ptrdiff_t>(ranks)), bytes(ranks) {}

  std::barrier<> barrier;
  std::vector<std::string> bytes;
};

class Member final : public Cluster {
 public:
  Member(Meeting& meeting, std::size_t rank) : meeting_(&meeting), rank_(rank) {}

  [[nodiscard]] std::size_t size() const override { return meeting_->bytes.size(); }
  [[nodiscard]] std::size_t rank() const override { return rank_; }

  std::size_t bytes_sent = 0;

 private:
  std::vector<std::string> all_gather(std::string bytes) override {
    bytes_sent += bytes.size();
    meeting_->bytes[rank_] = std::move(bytes);
    meeting_->barrier.arrive_and_wait();
    std::vector<std::string> all = meeting_->bytes;
    meeting_->barrier.arrive_and_wait();
    return all;
  }

  Meeting* meeting_;
  std::size_t rank_;
};

/// The message that each rank ends with, which is empty if it throws nothing.
std::vector<std::string> run_ranks(std::size_t ranks, const std::function<void(Member&)>& work) {
  Meeting meeting(ranks);
  std::vector<std::string> messages(ranks);
  std::vector<std::thread> threads;
  threads.reserve(ranks);
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    threads.emplace_back([&, rank] {
      Member member(meeting, rank);
      try {
        work(member);
      } catch (const Error& error) {
        messages[rank] = error.what();
      }
    });
  }
  std::ranges::for_each(threads, &std::thread::join);
  return messages;
}

TEST_CASE("each rank of a cluster, on any threads, ends with the model that one process has") {
  const Id labels = GENERATE(10U, 300U);
  const support::SparseTask task = support::keyword_task(900, labels, 2, 1);
  HashCRBM<float> alone({.threads = 1});
  alone.fit(task.X, task.Y);

  std::vector<HashCRBM<float>> models(3);
  std::vector<std::size_t> sent(3);
  const auto messages = run_ranks(3, [&](Member& member) {
    const std::size_t rank = member.rank();
    models[rank] = HashCRBM<float>({.threads = static_cast<int>(rank + 1), .cluster = &member});
    models[rank].fit(task.X, task.Y);
    sent[rank] = member.bytes_sent;
  });
  CHECK(messages == std::vector<std::string>(3));
  for (std::size_t rank = 0; rank < 3; ++rank) {
    CHECK(support::same_bytes(models[rank], alone));
    CHECK(10 * sent[rank] > sent[0] + sent[1] + sent[2]);  // It did a share of the work.
  }
}

TEST_CASE("a rank that fails ends the fit of all, and their threads, with its message") {
  const support::SparseTask task = support::keyword_task(300, 70, 2, 1);
  const double fraction = GENERATE(0.0, 0.5, 0.99);
  std::vector<HashCRBM<float>> models(2);
  const auto messages = run_ranks(2, [&](Member& member) {
    HashCRBM<float>& model = models[member.rank()];
    model = HashCRBM<float>({.threads = 2, .cluster = &member});
    model.fit(task.X, task.Y, [&](const Progress& progress) {
      return member.rank() == 1 && progress.fraction > fraction ? Control::cancel
                                                                : Control::proceed;
    });
  });
  CHECK_THAT(messages[1], contains("cancelled"));
  CHECK(messages[0] == "rank 1: " + messages[1]);
  CHECK_FALSE(models[0].fitted());
  CHECK_FALSE(models[1].fitted());
}

TEST_CASE("ranks that have other rows or options are refused, and can then fit again") {
  const support::SparseTask task = support::keyword_task(100, 5, 2, 1);
  const support::SparseTask other = support::keyword_task(100, 5, 2, 2);
  const bool other_rows = GENERATE(false, true);
  std::vector<std::string> refusals(2);
  const auto messages = run_ranks(2, [&](Member& member) {
    const support::SparseTask& own = other_rows && member.rank() == 1 ? other : task;
    try {
      HashCRBM<float>({.seed = other_rows ? 0 : member.rank(), .cluster = &member})
          .fit(own.X, own.Y);
    } catch (const InvalidInput& error) {
      refusals[member.rank()] = error.what();
    }
    HashCRBM<float>({.cluster = &member}).fit(task.X, task.Y);
  });
  CHECK_THAT(refusals[0], contains("rank 1 has others than rank 0"));
  CHECK(refusals[1] == refusals[0]);
  CHECK(messages == std::vector<std::string>(2));
}

}  // namespace cluster_test
