#pragma once

#include <cstddef>

namespace hashcrbm::detail {

/// Every threshold by which a fit decides what to try and when to stop.
struct TuningPolicy {
  /// With fewer rows, what held-out ones say is chance, and the model cannot spare them.
  std::size_t min_rows_to_hold_out = 30;
  /// A fold needs to hold out no more than about this many.
  std::size_t max_held_out_rows = 4000;
  /// A lone fold holds out one of this many parts of the rows.
  std::size_t parts_of_one_fold = 10;
  /// Each of several folds holds out at most one of this many parts.
  std::size_t min_parts_of_folds = 5;

  // The fewer the rows, the more a model gains from averaging folds.
  std::size_t max_rows_for_five_folds = 10'000;
  std::size_t max_rows_for_three_folds = 50'000;
  /// Up to here a choice needs every held-out row there is. Beyond, one fold's are plenty.
  std::size_t max_rows_to_race_all_folds = 3000;
  /// The share of a fit's time that the race takes, when other folds are trained after it.
  double race_share_of_time = 0.6;

  // A kernel pays while its landmarks, which are stored densely, are a fair share of the rows.
  std::size_t max_dense_rows_for_kernel = 30'000;
  std::size_t max_sparse_rows_for_kernel = 3000;
  std::size_t max_rows_all_landmarks = 2048;
  std::size_t usual_landmarks = 1024;
  std::size_t min_landmarks = 256;
  std::size_t max_landmark_entries = 1U << 24U;
  /// Where nothing is chosen, dense data with fewer rows than this gets the kernel.
  std::size_t max_rows_for_untried_kernel = 100;

  // Small data needs several steps in an epoch. Large data needs no more than some thousand, and
  // larger batches share more of their work.
  std::size_t min_steps_per_epoch = 8;
  std::size_t max_steps_per_epoch = 4096;
  std::size_t usual_batch_size = 64;
  std::size_t max_batch_size = 256;

  /// A gain of less than this share of the first epoch's score is not worth waiting for.
  double min_gain = 1e-3;
  /// The least patience, in steps, since an epoch of a small data set is only a few.
  int patience_steps = 100;
  /// Plain SGD has no averaging to smooth its score, and long plateaus.
  int sgd_patience_steps = 3000;
  /// Before this many epochs, a setting's score says too little to drop it from the race.
  std::size_t min_epochs_to_extrapolate = 4;
  /// A second setting, or the vote, must lower the score by this share to be worth its cost.
  double min_blend_gain = 0.002;
};

inline constexpr TuningPolicy tuning_policy;

}  // namespace hashcrbm::detail
