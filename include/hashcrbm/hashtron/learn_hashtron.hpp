#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/core/thread_pool.hpp>
#include <hashcrbm/hashtron/truth_table.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace hashcrbm {

/// One chain takes time n² to learn and n to query. `ShardedHashtron` has no such limit.
inline constexpr std::size_t max_chain_keys = 16384;

struct HashtronOptions {
  /// Salts tried for each step. Sixteen times as many give about a third fewer steps.
  int effort = 1024;
  /// 0 means one for each core. The program is the same on any number.
  int threads = 0;
};

namespace detail {

/// Tries a step on the false and the true states. Holds the scratch space for one thread.
class StepTrial {
 public:
  /// How many distinct states the step leaves, or nothing if a false and a true one meet.
  std::optional<std::size_t> states_after(Step step, const std::array<States, 2>& states) {
    marks_.resize(step.modulo / 32 + 1);
    reached_.resize(states[0].size() + states[1].size());
    count_ = 0;
    distinct_ = 0;
    // Taking the two classes in turns finds a meeting, and so a bad salt, sooner.
    const std::size_t longest = std::max(states[0].size(), states[1].size());
    bool apart = true;
    for (std::size_t first = 0; apart && first < longest; first += block_size) {
      apart = mark(step, states[0], first, 0) && mark(step, states[1], first, 1);
    }
    for (const std::uint32_t state : std::span(reached_).first(count_)) {
      marks_[state / 32] = 0;
    }
    return apart ? std::optional(distinct_) : std::nullopt;
  }

 private:
  /// Marks where a block of one class lands. False if the other class has been there.
  bool mark(Step step, const States& states, std::size_t first, unsigned value) {
    if (first >= states.size()) {
      return true;
    }
    StateBlock block{};
    const std::size_t size = std::min(block.size(), states.size() - first);
    std::copy_n(&states[first], size, block.begin());
    block = step_block(step, block);
    std::uint64_t met = 0;
    for (const std::uint32_t state : std::span(block).first(size)) {
      std::uint64_t& word = marks_[state / 32];
      const unsigned bit = 2 * (state % 32) + value;
      met |= word >> (bit ^ 1U);
      distinct_ += (~word >> bit) & 1U;
      word |= std::uint64_t{1} << bit;
      reached_[count_++] = state;
    }
    return (met & 1U) == 0;
  }

  std::vector<std::uint64_t> marks_;  // Two bits for each state: reached by false, and by true.
  States reached_;
  std::size_t count_ = 0;
  std::size_t distinct_ = 0;
};

/// Shrinks the false and the true states a step at a time, never letting them meet, until one step
/// can make the false ones even and the true ones odd.
class ChainLearner {
 public:
  ChainLearner(const TruthTable& table, const HashtronOptions& options)
      : states_{table.keys(false), table.keys(true)},
        effort_(static_cast<std::uint32_t>(options.effort)),
        // A small search is over before a thread has started.
        pool_(table.key_count() * effort_ < 100'000 ? 1 : options.threads) {}

  std::vector<Step> learn() {
    // Nearly every step merges several states, so this bound is far from any real need.
    const std::size_t step_limit = 4 * state_count() + 64;
    while (steps_.size() < step_limit) {
      if (const std::optional<Step> last = finishing_step()) {
        steps_.push_back(*last);
        return std::move(steps_);
      }
      const std::size_t before = state_count();
      take(merging_step());
      stalled_ = state_count() == before;
    }
    throw Error(message("no Hashtron was found within ", step_limit, " steps: raise the effort"));
  }

 private:
  [[nodiscard]] std::size_t state_count() const { return states_[0].size() + states_[1].size(); }

  /// Small nonces encode shortest. Where they have failed, scattered ones offer more variety.
  [[nodiscard]] std::uint32_t salt(std::uint32_t nonce, bool retry) const {
    const auto fresh = static_cast<std::uint32_t>(mix(steps_.size()));
    return (steps_.empty() ? 0 : steps_.back().salt) ^
           (retry || stalled_ ? scattered_salt(nonce + fresh) : nonce);
  }

  /// A salt gets n states right with probability 2⁻ⁿ, so this is tried only for a few.
  [[nodiscard]] std::optional<Step> finishing_step() const {
    if (state_count() > 16) {
      return std::nullopt;
    }
    // Modulo 2 reads the mixer's top bit, which may be the same for two given states under almost
    // every salt. Other moduli read other bits.
    for (const std::uint32_t modulo : {2U, 6U, 1022U}) {
      for (std::uint32_t nonce = 0; nonce < std::max(effort_, 64U); ++nonce) {
        const Step step{.salt = salt(nonce, modulo > 2), .modulo = modulo};
        const auto is_odd = [&](std::uint32_t state) { return (step(state) & 1U) != 0; };
        if (std::none_of(states_[0].begin(), states_[0].end(), is_odd) &&
            std::all_of(states_[1].begin(), states_[1].end(), is_odd)) {
          return step;
        }
      }
    }
    return std::nullopt;
  }

  /// With a false and b true states, a salt keeps them apart with probability e^(−ab/modulo). The
  /// modulo is set so that a few of the salts tried do, and raised if none does.
  Step merging_step() {
    const double pairs =
        static_cast<double>(states_[0].size()) * static_cast<double>(states_[1].size());
    const double first = std::max(1.0, pairs / (0.45 * std::log2(effort_)));
    constexpr int attempts = 24;
    double modulo = std::ceil(first);
    for (int attempt = 0; attempt < attempts && modulo < 0x1p29; ++attempt) {
      if (const auto step = best_salt(static_cast<std::uint32_t>(modulo), attempt)) {
        return *step;
      }
      modulo = modulo * 1.25 + 1;
    }
    throw Error("no salt keeps the true and false commands apart: raise the effort");
  }

  /// The salt that leaves the fewest states. A tie goes to the lowest nonce.
  std::optional<Step> best_salt(std::uint32_t modulo, int attempt) {
    const auto step = [&](std::uint32_t nonce) {
      return Step{.salt = salt(nonce + static_cast<std::uint32_t>(attempt) * effort_, attempt > 0),
                  .modulo = modulo};
    };
    using Result = std::pair<std::size_t, std::uint32_t>;  // States left, and the nonce.
    constexpr Result none{SIZE_MAX, 0};
    std::array<Result, parts> best{};
    pool_.for_each(parts, [&](std::size_t part) {
      Result found = none;
      for (auto nonce = static_cast<std::uint32_t>(part); nonce < effort_; nonce += parts) {
        if (const auto left = trials_[part].trial.states_after(step(nonce), states_)) {
          found = std::min(found, Result{*left, nonce});
        }
      }
      best[part] = found;
    });
    const Result winner = *std::min_element(best.begin(), best.end());
    return winner == none ? std::nullopt : std::optional(step(winner.second));
  }

  void take(Step step) {
    for (States& states : states_) {
      std::transform(states.begin(), states.end(), states.begin(), step);
      sort_distinct(states);
    }
    steps_.push_back(step);
  }

  static constexpr std::uint32_t parts = 8;

  struct alignas(64) PartScratch {
    StepTrial trial;
  };

  std::array<PartScratch, parts> trials_;
  std::array<States, 2> states_;
  std::vector<Step> steps_;
  bool stalled_ = false;  // The last step merged nothing.
  std::uint32_t effort_;
  ThreadPool pool_;
};

}  // namespace detail

/// A program that gives every output of `table` exactly. The search is bounded and deterministic.
inline Hashtron learn_hashtron(const TruthTable& table, const HashtronOptions& options = {}) {
  detail::require_within("effort", options.effort, 16, 1 << 20);
  detail::check_threads(options.threads);
  detail::require(table.key_count() <= max_chain_keys, "the table has ", table.key_count(),
                  " output bits in all, and one chain holds at most ", max_chain_keys,
                  ": split it, or use ShardedHashtron in C++");
  return Hashtron(detail::ChainLearner(table, options).learn(), table.bits());
}

}  // namespace hashcrbm
