#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <hashcrbm/fitting/setting.hpp>
#include <hashcrbm/fitting/split.hpp>
#include <optional>
#include <vector>

namespace hashcrbm::detail {

/// What the user has said about a descent. The fields are those of `Options`.
struct DescentOptions {
  int hidden_units = 0;
  Descent descent = Descent::adaptive;
  std::optional<double> learning_rate = {};
  std::optional<int> batch_size = {};
  int max_epochs = 1;
  bool early_stopping = true;
  std::uint64_t seed = 0;

  /// `setting` with these options in it, for training on this many rows.
  [[nodiscard]] Setting applied_to(Setting setting, std::size_t rows) const {
    // Small data needs several steps in an epoch. Large data needs no more than some thousand, and
    // larger batches share more of their work.
    constexpr std::size_t min_steps_per_epoch = 8;
    constexpr std::size_t max_steps_per_epoch = 4096;
    const std::size_t largest = std::clamp<std::size_t>(rows / max_steps_per_epoch, 64, 256);
    setting.descent = descent;
    setting.learning_rate = learning_rate.value_or(setting.learning_rate);
    setting.batch_size = batch_size.value_or(
        static_cast<int>(std::clamp<std::size_t>(rows / min_steps_per_epoch, 2, largest)));
    return setting;
  }
};

/// The settings that a descent tries.
struct Plan {
  std::size_t folds = 1;
  int max_epochs = 1;
  std::vector<Setting> settings = {};
  bool stops_early = true;  ///< Otherwise only the last epoch is scored on held-out rows.
};

/// More rows than this would not move the stopping point, and each epoch has to score them.
inline constexpr std::size_t max_early_stopping_rows = 4000;

/// The split for early stopping. A single fold holds out only a tenth, since its model is the
/// result.
inline Split early_stopping_split(RowGroups groups, std::size_t folds, bool early_stopping,
                                  std::uint64_t seed) {
  const std::size_t rows = groups.training_rows();
  const std::size_t parts =
      std::max(folds == 1 ? 10 : Split::usual_parts, rows / max_early_stopping_rows);
  const bool holds_out =
      early_stopping && (rows >= RowGroups::fewest_inputs || groups.has_validation());
  groups.ignore_inputs_if_few();
  return {groups, holds_out ? folds : 0, parts, seed};
}

}  // namespace hashcrbm::detail
