#pragma once

#include <cstdint>
#include <functional>
#include <hashcrbm/core/error.hpp>
#include <optional>

namespace hashcrbm {

/// Where a fit stands after an epoch.
struct Progress {
  int epoch = 0;             ///< Counts from 1 over the whole fit.
  double fraction = 0;       ///< An estimate of the share that is done. It never falls.
  double training_loss = 0;  ///< The mean over the epoch, for the setting that leads.
  std::optional<double> held_out_score = std::nullopt;  ///< The best Brier score so far.
};

enum class Control : std::uint8_t { proceed, cancel };

/// Called after each epoch, on the thread that called `fit`. If it cancels, `fit` throws
/// `Cancelled` and leaves the model as it was.
using ProgressCallback = std::function<Control(const Progress&)>;

namespace detail {

inline void report_progress(const ProgressCallback& callback, const Progress& progress) {
  if (callback && callback(progress) == Control::cancel) {
    throw Cancelled(message("the fit was cancelled after epoch ", progress.epoch));
  }
}

}  // namespace detail
}  // namespace hashcrbm
