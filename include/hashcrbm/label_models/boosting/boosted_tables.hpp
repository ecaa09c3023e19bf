#pragma once

#include <algorithm>
#include <cstddef>
#include <hashcrbm/label_models/boosting/boosting_fit.hpp>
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
        : folds_(folds),
          labels_(detail::commonest_labels(folds.back(), max_labels)),
          boosting_(folds) {}

    [[nodiscard]] static std::vector<TrialReport> trials() {
      return {{.setting = {.inputs = Inputs::tables}, .weight = 1}};
    }

    /// A few bold rounds. Rules are rare in text, so the more terms it has, the fewer labels are
    /// tried.
    [[nodiscard]] std::vector<BoostedTables> sketch(std::size_t folds) const {
      constexpr std::size_t labels_times_terms = 4096;
      const LabelledRows<Scalar>& all = folds_.back();
      const std::size_t count = detail::is_all_text(all.blocks)
                                    ? std::max(detail::LabelLanes::size,
                                               labels_times_terms / detail::to_size(all.X.cols()))
                                    : max_labels;
      return hold(boosting_.run(folds_.first(folds),
                                Ids(labels_).first(std::min(count, labels_.size())),
                                {.rate = 0.4F, .max_rounds = 32, .patience = 16}));
    }

    /// Tables take time and room for each label, so of many labels only those that gained get any.
    void narrow(Ids gaining) {
      if (labels_.size() > few_labels) {
        labels_.assign(gaining.begin(), gaining.end());
      }
    }

    /// The model of all the rows is the mean of the folds' models. That is more accurate than one
    /// more fit, which would have no rows to stop on.
    [[nodiscard]] std::vector<BoostedTables> fit() const {
      constexpr std::size_t rounds_without_stopping = 100;
      const bool has_folds = folds_.size() > 1;
      std::vector<detail::BoostedLabels> models =
          boosting_.run(folds_.first(has_folds ? folds_.size() - 1 : 1), labels_,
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

    static std::vector<BoostedTables> hold(std::vector<detail::BoostedLabels> boosted) {
      std::vector<BoostedTables> models(boosted.size());
      for (std::size_t i = 0; i < models.size(); ++i) {
        models[i].boosted_ = std::move(boosted[i]);
      }
      return models;
    }

    Folds folds_;
    std::vector<Id> labels_;
    detail::BoostingFit<Scalar> boosting_;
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
