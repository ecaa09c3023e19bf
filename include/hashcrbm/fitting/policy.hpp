#pragma once

#include <cstddef>

namespace hashcrbm::detail {

/// The thresholds by which a fit decides what to try and when to stop.
struct TuningPolicy {
  // The open model holds out a fifth of the rows at a time, until a third of them have been.
  std::size_t usual_parts = 5;
  std::size_t max_rows_in_part = 20'000;
  std::size_t fewest_held_out_rows = 8000;
  std::size_t most_held_out_rows = 35'000;
  /// Of those, the ten weights θ need this many that do not have the commonest label set.
  double varied_rows_for_theta = 2500;
  std::size_t rows_for_rbm = 20'000;
  /// Stored candidates for a row. Eight times as many add about 0.1 points of subset accuracy.
  std::size_t usual_candidates = 32;
  /// Up to this many stored sets are all candidates. Each then has much probability, so leaving
  /// some out would spoil the calibration.
  std::size_t few_sets = 256;

  // The label tree's weight decay moves by this factor.
  double decay_step = 3;
  int max_decay_steps = 6;
  /// In a tree of several nodes, a loss is multiplied by its decay to this power: 0.5% for a step.
  double price_of_decay = 0.005;
  /// Where nothing can be held out, the model should at least reproduce its few rows.
  double untried_decay = 0.1;
  /// A classifier leaves the others' setting only to lower its held-out loss by both of these.
  double nats_for_own_setting = 3;
  double share_for_own_setting = 0.05;
  /// About how many of the inputs' entries a setting trains on, over all folds, to be judged:
  /// the first number, or the share of a whole fit's if that is more.
  double entries_to_judge_a_setting = 3'000'000;
  double share_to_judge_a_setting = 0.25;

  // A kernel pays while its landmarks, which are stored densely, are a fair share of the rows.
  std::size_t max_dense_rows_for_kernel = 30'000;
  std::size_t max_sparse_rows_for_kernel = 3000;
  std::size_t max_columns_of_a_table = 256;  ///< Such data counts as dense.
  std::size_t max_rows_all_landmarks = 2048;
  std::size_t usual_landmarks = 1024;
  std::size_t min_landmarks = 256;
  std::size_t max_landmark_entries = 1U << 22U;

  /// The open model's RBM has the commonest labels, and only those that are on in this many rows.
  std::size_t max_coupled_labels = 1024;
  double min_rows_to_couple = 8;

  // To stop a descent, a tenth of the rows is held out, up to about 4,000.
  std::size_t parts_to_stop = 10;
  std::size_t max_rows_to_stop = 4000;

  /// A sampled model that has settings to choose takes more folds until this many rows judge them.
  std::size_t rows_to_choose_by = 1000;
  /// The steps of a plain RBM's fit, and the share of them in which each of its settings is tried.
  std::size_t density_steps = 5000;
  double share_to_try_a_density = 1.0 / 3;
  // It holds no rows out if they are too few to judge, or if it sees each too seldom to overfit.
  std::size_t min_rows_to_judge_a_density = 100;
  int min_epochs_to_overfit = 30;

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
};

inline constexpr TuningPolicy tuning_policy;

}  // namespace hashcrbm::detail
