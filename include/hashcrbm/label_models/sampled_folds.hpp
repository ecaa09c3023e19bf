#pragma once

#include <algorithm>
#include <cstddef>
#include <hashcrbm/core/id_map.hpp>
#include <hashcrbm/core/id_set.hpp>
#include <hashcrbm/label_models/label_model.hpp>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// Some folds, as `TunedLabelModel` has them, on a copy of some of their rows.
template <Real Scalar>
class SampledFolds {
 public:
  using Folds = std::span<const LabelledRows<Scalar>>;

  /// Keeps the first `rows` of the last fold, which are in random order, and up to a quarter as
  /// many held-out rows of each. Only the `labels` are ever on.
  SampledFolds(Folds folds, std::size_t rows, Ids labels) : labels_(folds.back().Y.cols()) {
    const LabelledRows<Scalar>& all = folds.back();
    const auto first = [](Ids ids, std::size_t count) {
      return ids.first(std::min(count, ids.size()));
    };
    IdSet kept;
    kept.insert(first(all.rows, rows));
    for (const LabelledRows<Scalar>& fold : folds) {
      kept.insert(first(fold.held_out, rows / 4));
    }
    const Ids ids = kept.sorted();
    inputs_ = all.X.select(ids);
    copy_labels(all.Y, ids, IdMap::positions_of(labels));
    const IdMap position = IdMap::positions_of(ids);
    for (const LabelledRows<Scalar>& fold : folds) {
      for (const Ids part : {fold.rows, first(fold.held_out, rows / 4)}) {
        for (const Id row : part) {
          if (const Id at = position.find(row); at != IdMap::none) {
            rows_.add(at);
          }
        }
        rows_.end_list();
      }
    }
    for (std::size_t i = 0; i < folds.size(); ++i) {
      folds_.push_back({inputs_, labels_, rows_[2 * i], rows_[2 * i + 1], folds[i].held_out_weights,
                        all.blocks, all.seed, all.workers, all.report});
    }
  }

  SampledFolds(const SampledFolds&) = delete;
  SampledFolds& operator=(const SampledFolds&) = delete;
  ~SampledFolds() = default;

  [[nodiscard]] Folds folds() const { return folds_; }

 private:
  void copy_labels(const Labels& Y, Ids rows, const IdMap& kept) {
    std::vector<Id> on;
    std::vector<double> weights;
    for (const Id row : rows) {
      on.assign(Y.on(row).begin(), Y.on(row).end());
      std::erase_if(on, [&](Id label) { return kept.find(label) == IdMap::none; });
      labels_.push_back(on, Y.unknown(row));
      weights.push_back(Y.weight(row));
    }
    labels_.set_weights(std::move(weights));
  }

  Features<Scalar> inputs_;
  Labels labels_;
  Lists<Id> rows_;  // Of each fold, those that it trains on and those that it holds out.
  std::vector<LabelledRows<Scalar>> folds_;
};

}  // namespace hashcrbm::detail
