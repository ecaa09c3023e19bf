#pragma once

#include <array>
#include <string_view>

namespace hashcrbm::detail {

/// The migration from model format version 1. It is frozen: files in use depend on every word.
///
/// Version 1 had no names and no lengths. A type's entries simply followed each other, in the order
/// given here, each encoded as it still is. So an entry may be added or moved without a change to
/// this table, but one that is listed must keep its name and its encoding.
constexpr std::string_view version_1_entries(std::string_view type) {
  struct Layout {
    std::string_view type;
    std::string_view entries;
  };
  constexpr std::array<Layout, 13> layouts{{
      {"HashCRBM",
       "options report schema label_count label_sets scaler retriever ensemble smoothing"},
      {"FullCRBM", "options report schema scaler weights"},
      {"RBM", "options report visible_kind scale base_biases weights"},
      {"DeepBeliefNetwork", "layers"},
      {"TimeSeriesCRBM", "order options report scale linear_weights residual_scale weights"},
      {"ShardedHashtron", "bits levels"},
      {"Schema", "inputs label_names label_words left_out tag_column numbered_features"},
      {"Options",
       "code_bits radius min_candidates ranges scale_features tune folds blend inputs smoothing "
       "hidden_units descent learning_rate dropout weight_decay batch_size max_epochs "
       "early_stopping seed"},
      {"SamplingOptions",
       "trainer steps hidden_units learning_rate dropout weight_decay batch_size max_epochs "
       "early_stopping scale_features copy_weight input_rate seed"},
      {"FitReport", "trials vote_share folds held_out_rows held_out"},
      {"TrialReport", "setting epochs_run best_epoch held_out_score weight"},
      {"Setting", "inputs descent learning_rate input_rate dropout weight_decay batch_size"},
      {"HeldOutScores", "brier log_loss hamming_loss"},
  }};
  for (const Layout& layout : layouts) {
    if (layout.type == type) {
      return layout.entries;
    }
  }
  return {};
}

}  // namespace hashcrbm::detail
