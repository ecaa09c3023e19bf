#pragma once

#include <algorithm>
#include <cstddef>
#include <hashcrbm/label_models/boosting/boosting_fit.hpp>
#include <hashcrbm/label_models/sampled_folds.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm {

/// A `LabelModel` for labels that follow rules: gradient boosting whose trees are oblivious, and so
/// are hash tables with learned codes. It reads numbers, categories and missing values as they are.
/// Up to 1,024 labels get tables, the commonest if there are more.
template <Real Scalar>
class BoostedTables {
 public:
  static constexpr const char* name = "tables";
  using Folds = std::span<const LabelledRows<Scalar>>;

  /// See `TunedLabelModel`.
  class Tuned {
   public:
    explicit Tuned(Folds folds)
        : folds_(folds), labels_(detail::commonest_labels(folds.back(), max_labels)) {}

    [[nodiscard]] static std::vector<TrialReport> trials() {
      return {{.setting = {.inputs = Inputs::tables}, .weight = 1}};
    }

    /// A few bold rounds. Rules are rare in text, so there it takes a sample of the rows, and the
    /// fewer labels the more terms there are.
    [[nodiscard]] std::vector<BoostedTables> sketch(std::size_t count) {
      constexpr detail::BoostingPlan plan{.rate = 0.4F, .max_rounds = 32, .patience = 16};
      constexpr std::size_t rows_of_text = 4096;
      constexpr std::size_t labels_times_terms = 4096;
      const LabelledRows<Scalar>& all = folds_.back();
      if (!detail::is_all_text(all.blocks)) {
        return hold(boosting().run(folds_.first(count), labels_, plan));
      }
      const std::size_t most =
          std::max(detail::LabelLanes::size, labels_times_terms / detail::to_size(all.X.cols()));
      const Ids labels = Ids(labels_).first(std::min(most, labels_.size()));
      const detail::SampledFolds<Scalar> sample(folds_, rows_of_text, labels);
      return hold(detail::BoostingFit<Scalar>(sample.folds())
                      .run(sample.folds().first(count), labels, plan));
    }

    /// Tables take time and room for each label, so of many labels only those that gained get any.
    void narrow(Ids gaining) {
      if (labels_.size() > few_labels) {
        labels_.assign(gaining.begin(), gaining.end());
      }
    }

    /// The model of all the rows is the mean of the folds' models. That is more accurate than one
    /// more fit, which would have no rows to stop on.
    [[nodiscard]] std::vector<BoostedTables> fit() {
      constexpr std::size_t rounds_without_stopping = 100;
      const bool has_folds = folds_.size() > 1;
      std::vector<detail::BoostedLabels> models =
          boosting().run(folds_.first(has_folds ? folds_.size() - 1 : 1), labels_,
                         folds_.front().held_out.empty()
                             ? detail::BoostingPlan{.max_rounds = rounds_without_stopping}
                             : detail::BoostingPlan{});
      if (has_folds) {
        detail::BoostedLabels mean = models.front();
        for (std::size_t fold = 1; fold < models.size(); ++fold) {
          for (std::size_t group = 0; group < mean.groups.size(); ++group) {
            mean.groups[group].members.push_back(models[fold].groups[group].members.front());
          }
        }
        models.push_back(std::move(mean));
      }
      return hold(std::move(models));
    }

   private:
    static constexpr std::size_t max_labels = 1024;
    static constexpr std::size_t few_labels = 3 * detail::LabelLanes::size;

    const detail::BoostingFit<Scalar>& boosting() {
      return boosting_ ? *boosting_ : boosting_.emplace(folds_);
    }

    static std::vector<BoostedTables> hold(std::vector<detail::BoostedLabels> boosted) {
      std::vector<BoostedTables> models(boosted.size());
      for (std::size_t i = 0; i < models.size(); ++i) {
        models[i].boosted_ = std::move(boosted[i]);
      }
      return models;
    }

    Folds folds_;
    std::vector<Id> labels_;
    std::optional<detail::BoostingFit<Scalar>> boosting_;  // The sketch and the fit share its bins.
  };

  /// Stops on the held-out rows if there are any, and otherwise after 100 rounds.
  void fit(LabelledRows<Scalar> rows) {
    Workers one_thread;
    rows.workers = rows.workers != nullptr ? rows.workers : &one_thread;
    *this = std::move(tune({&rows, 1}).fit().front());
  }

  [[nodiscard]] Tuned tune(Folds folds) const { return Tuned(folds); }

  /// Lists the `shortlist.length` likeliest labels, or more if nearly that many are likely.
  void score(FeatureRow<Scalar> row, Shortlist<Scalar>& shortlist) const {
    boosted_.score(row, shortlist);
    const auto likely =
        detail::to_size(std::count_if(shortlist.labels.begin(), shortlist.labels.end(),
                                      [](const auto& entry) { return entry.score > 0; }));
    detail::keep_best(shortlist, std::max(shortlist.length, likely + likely / 2),
                      [](const auto& entry) { return entry.score; });
  }

  /// Whether it lists only labels below `labels`. It is safe on inputs of any width.
  [[nodiscard]] bool accepts(Index /*features*/, std::size_t labels) const {
    return boosted_.accepts(labels);
  }

  static void fields(auto& self, Archive auto& archive) {
    archive.expect("label model", "BoostedTables");
    archive(self.boosted_);
  }

 private:
  detail::BoostedLabels boosted_;
};

}  // namespace hashcrbm
