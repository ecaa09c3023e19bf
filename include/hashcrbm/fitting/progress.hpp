#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <hashcrbm/core/error.hpp>
#include <optional>
#include <thread>
#include <utility>

namespace hashcrbm {

/// Where a fit stands after an epoch, or after a step of the label model.
struct Progress {
  int epoch = 0;             ///< Counts epochs and steps alike, from 1, over the whole fit.
  double fraction = 0;       ///< An estimate of the share that is done. It never falls.
  double training_loss = 0;  ///< The mean over the epoch, for the setting that leads.
  std::optional<double> held_out_score = std::nullopt;  ///< The best so far. Lower is better.
};

enum class Control : std::uint8_t { proceed, cancel };

/// Called after each epoch or step, and now and then within a long step, on the thread that called
/// `fit`. If it cancels, `fit` throws `Cancelled` and leaves the model as it was.
using ProgressCallback = std::function<Control(const Progress&)>;

namespace detail {

/// Turns the epochs of a fit's stages into one course of `Progress`.
class ProgressTracker {
 public:
  explicit ProgressTracker(ProgressCallback callback) : callback_(std::move(callback)) {}

  /// Begins a stage that is this share of the whole fit.
  void stage(double share) { start_ += std::exchange(share_, share); }

  /// `done` is the share of the stage that is over.
  void step(double done) { epoch(done, progress_.training_loss, std::nullopt); }

  /// The same from any thread, as often as you like. The fit's own thread reports if it has not
  /// done so for a while, and all throw once that has cancelled the fit.
  void meanwhile(double done) {
    if (is_cancelled_) {
      throw_cancelled();
    }
    if (std::this_thread::get_id() == own_thread_ &&
        Clock::now() - last_report_ > std::chrono::milliseconds(200)) {
      step(done);
    }
  }

  void epoch(double done, double training_loss, std::optional<double> held_out_score) {
    ++progress_.epoch;
    progress_.fraction = std::clamp(start_ + share_ * done, progress_.fraction, 1.0);
    progress_.training_loss = training_loss;
    progress_.held_out_score = held_out_score ? held_out_score : progress_.held_out_score;
    last_report_ = Clock::now();
    if (callback_ && callback_(progress_) == Control::cancel) {
      is_cancelled_ = true;
      throw_cancelled();
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  [[noreturn]] void throw_cancelled() const {
    throw Cancelled(message("the fit was cancelled after epoch ", progress_.epoch));
  }

  std::thread::id own_thread_ = std::this_thread::get_id();
  Clock::time_point last_report_ = Clock::now();
  std::atomic<bool> is_cancelled_ = false;
  ProgressCallback callback_;
  Progress progress_;
  double start_ = 0;
  double share_ = 0;
};

}  // namespace detail
}  // namespace hashcrbm
