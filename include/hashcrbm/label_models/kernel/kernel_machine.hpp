#pragma once

#include <algorithm>
#include <cstddef>
#include <hashcrbm/fitting/checks.hpp>
#include <hashcrbm/label_models/kernel/nystrom_features.hpp>
#include <hashcrbm/label_models/tree/tree_tuner.hpp>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm {

/// A `LabelModel` for labels that are not linear in the features: a label tree whose classifiers
/// read an input's similarities to some training rows, the landmarks.
template <Real Scalar>
class KernelMachine {
 public:
  static constexpr const char* name = "kernel";

  /// See `TunedLabelModel`.
  class Tuned {
   public:
    Tuned(std::span<const LabelledRows<Scalar>> folds, const detail::TreeOptions& options)
        : features_(nystrom_features(folds.back())),
          tuner_(folds, options,
                 {&features_->features(), [features = features_](Matrix<Scalar>& weights) {
                    features->move_to_similarities(weights);
                  }}) {}

    [[nodiscard]] const LabelModelTrial& trial() const { return tuner_.trial(); }

    [[nodiscard]] std::vector<KernelMachine> fit() const {
      const auto map = std::make_shared<const detail::KernelMap<Scalar>>(features_->map());
      std::vector<KernelMachine> models;
      for (detail::LinearTree<Scalar>& tree : tuner_.fit()) {
        models.emplace_back().tree_ = std::move(tree);
        models.back().map_ = map;
      }
      return models;
    }

   private:
    std::shared_ptr<const detail::NystromFeatures<Scalar>> features_;
    detail::TreeTuner<Scalar> tuner_;
  };

  KernelMachine() = default;
  explicit KernelMachine(const detail::TreeOptions& options) : options_(options) {}

  /// All of few rows, and otherwise as many as are quick to compare with. They are stored densely.
  static std::size_t landmarks(const LabelledRows<Scalar>& data) {
    const std::size_t rows = data.rows.size();
    return std::clamp<std::size_t>(max_landmark_entries / detail::to_size(data.X.cols() + 1), 1,
                                   rows <= max_rows_all_landmarks ? rows : usual_landmarks);
  }

  /// Whether it is worth a trial, which it is while its landmarks are a fair share of the rows.
  /// Rows of text seldom have a word in common, so for them that share must be larger.
  static bool is_worth_trying(const LabelledRows<Scalar>& data) {
    std::size_t terms = 0;
    for (const Block& block : data.blocks) {
      terms += block.is_bag() ? block.count : 0;
    }
    return data.rows.size() <=
               (terms > max_terms_of_a_table ? max_rows_of_text : max_rows_of_a_table) &&
           landmarks(data) >= std::min(data.rows.size(), min_landmarks);
  }

  /// Chooses its weight decay if there are held-out rows.
  void fit(LabelledRows<Scalar> rows) {
    Workers one_thread;
    rows.workers = rows.workers != nullptr ? rows.workers : &one_thread;
    *this = std::move(tune({&rows, 1}).fit().front());
  }

  [[nodiscard]] Tuned tune(std::span<const LabelledRows<Scalar>> folds) const {
    return {folds, options_};
  }

  void score(FeatureRow<Scalar> row, Shortlist<Scalar>& shortlist) const {
    tree_.score(map_->similarities(row, shortlist.numbers), shortlist);
  }

  /// Whether it is safe on inputs of this width, and lists only labels below `labels`.
  [[nodiscard]] bool accepts(Index features, std::size_t labels) const {
    return map_->inputs() == features && tree_.accepts(map_->size(), labels);
  }

  template <Archive A>
  static void fields(auto& self, A& archive) {
    archive.expect("label model", "KernelMachine");
    if constexpr (A::loading) {
      const auto map = std::make_shared<detail::KernelMap<Scalar>>();
      archive(*map, self.tree_);
      self.map_ = map;
    } else {
      archive(*self.map_, self.tree_);
    }
  }

 private:
  static constexpr std::size_t max_rows_all_landmarks = 2048;
  static constexpr std::size_t usual_landmarks = 1024;
  static constexpr std::size_t min_landmarks = 256;
  static constexpr std::size_t max_landmark_entries = 1U << 22U;
  static constexpr std::size_t max_rows_of_a_table = 30'000;
  static constexpr std::size_t max_rows_of_text = 3000;
  static constexpr std::size_t max_terms_of_a_table = 256;

  static std::shared_ptr<const detail::NystromFeatures<Scalar>> nystrom_features(
      const LabelledRows<Scalar>& data) {
    detail::require_memory(
        static_cast<double>(landmarks(data) * sizeof(Scalar)) * static_cast<double>(data.X.rows()),
        "the kernel keeps each row's similarities; use inputs = features");
    return std::make_shared<const detail::NystromFeatures<Scalar>>(
        data.X, data.rows, landmarks(data), Random(data.seed, 1), *data.workers);
  }

  detail::TreeOptions options_;
  // The models of all folds share it.
  std::shared_ptr<const detail::KernelMap<Scalar>> map_ =
      std::make_shared<const detail::KernelMap<Scalar>>();
  detail::LinearTree<Scalar> tree_;
};

}  // namespace hashcrbm
