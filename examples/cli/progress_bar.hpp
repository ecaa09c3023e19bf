#pragma once

#include <unistd.h>

#include <algorithm>
#include <hashcrbm/fitting/progress.hpp>
#include <iostream>
#include <string>

#include "io/text.hpp"

namespace hashcrbm::cli {

/// One line on standard error, redrawn after each epoch and wiped at the end. A log gets none.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  ~ProgressBar() {
    if (on_terminal_) {
      std::cerr << wipe_line;
    }
  }

  Control operator()(const Progress& progress) const {
    if (on_terminal_) {
      constexpr std::size_t width = 30;
      const double done = std::clamp(progress.fraction, 0.0, 1.0);
      std::string bar(static_cast<std::size_t>(done * width), '#');
      bar.resize(width, '.');
      std::cerr << io::concatenate(wipe_line, '[', bar, "] ", static_cast<int>(100 * done),
                                   "%  epoch ", progress.epoch);
    }
    return Control::proceed;
  }

 private:
  static constexpr const char* wipe_line = "\r\033[K";

  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
};

}  // namespace hashcrbm::cli
