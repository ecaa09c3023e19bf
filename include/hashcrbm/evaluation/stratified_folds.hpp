#pragma once

#include <algorithm>
#include <cstdint>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/evaluation/evaluation.hpp>
#include <hashcrbm/tables/table.hpp>
#include <limits>
#include <set>
#include <utility>
#include <vector>

namespace hashcrbm {

struct FoldOptions {
  /// From 2 to the number of rows. With more, each model sees more of the rows.
  int folds = 5;
  /// The same seed gives the same folds.
  std::uint64_t seed = 0;
  /// For `cross_validate`. Its `on_row` is given each row's held-out probabilities.
  EvaluationOptions evaluation = {};
  /// For `cross_validate` of a table: the validation rows of every fold's fit, or null.
  const Table* validation = nullptr;
};

namespace detail {

/// The folds are meant to be equal, so the paper's "fold that most desires a label" is the one that
/// has least of it, and whole numbers are enough.
class Stratifier {
 public:
  Stratifier(const Labels& Y, const FoldOptions& options)
      : labels_(&Y),
        random_(options.seed),
        rows_with_(to_size(Y.cols())),
        left_(to_size(Y.cols())),
        sizes_(to_size(options.folds)),
        fold_of_row_(to_size(Y.rows()), unplaced) {}

  std::vector<Id> run() && {
    std::vector<Id> rows = first_ids(fold_of_row_.size());
    random_.shuffle(rows);
    for (const Id row : rows) {
      for (const Id label : labels_->on(row)) {
        rows_with_[label].push_back(row);
      }
    }
    for (Id label = 0; label < left_.size(); ++label) {
      set_left(label, rows_with_[label].size());
    }
    while (!rarest_first_.empty()) {
      share_out(rows_with_[rarest_first_.begin()->second]);
    }
    share_out(rows);  // Those without a label, which even out the sizes.
    return std::move(fold_of_row_);
  }

 private:
  static constexpr Id unplaced = std::numeric_limits<Id>::max();

  /// Places those of `rows` that have no fold yet, so that the folds share all of `rows` evenly.
  void share_out(Ids rows) {
    std::vector<std::size_t> shares(sizes_.size());
    for (const Id row : rows) {
      if (fold_of_row_[row] != unplaced) {
        ++shares[fold_of_row_[row]];
      }
    }
    for (const Id row : rows) {
      if (fold_of_row_[row] == unplaced) {
        const Id fold = emptiest_fold(shares);
        fold_of_row_[row] = fold;
        ++shares[fold];
        ++sizes_[fold];
        for (const Id label : labels_->on(row)) {
          set_left(label, left_[label] - 1);
        }
      }
    }
  }

  /// The fold with the smallest share, then with the fewest rows, then any.
  Id emptiest_fold(const std::vector<std::size_t>& shares) {
    const auto filling = [&](Id fold) { return std::pair(shares[fold], sizes_[fold]); };
    std::vector<Id> folds = first_ids(sizes_.size());
    const auto least = filling(*std::min_element(
        folds.begin(), folds.end(), [&](Id a, Id b) { return filling(a) < filling(b); }));
    std::erase_if(folds, [&](Id fold) { return filling(fold) != least; });
    return folds[random_.below(folds.size())];
  }

  void set_left(Id label, std::size_t count) {
    rarest_first_.erase({std::exchange(left_[label], count), label});
    if (count > 0) {
      rarest_first_.emplace(count, label);
    }
  }

  const Labels* labels_;
  Random random_;
  std::vector<std::vector<Id>> rows_with_;  // By label.
  std::vector<std::size_t> left_;           // How many of those rows have no fold yet.
  std::set<std::pair<std::size_t, Id>> rarest_first_;
  std::vector<std::size_t> sizes_;
  std::vector<Id> fold_of_row_;
};

}  // namespace detail

/// Each row's fold, by iterative stratification (Sechidis, Tsoumakas and Vlahavas 2011): the label
/// with the fewest rows left is shared out first, since common ones can still be evened out later.
/// No fold is empty, but their sizes may differ a little. An unknown label counts as off.
inline std::vector<Id> stratified_folds(const Labels& Y, const FoldOptions& options = {}) {
  detail::require(options.folds >= 2, "there must be at least 2 folds, not ", options.folds);
  detail::require(options.folds <= Y.rows(), options.folds, " folds need as many rows, but there ",
                  Y.rows() == 1 ? "is " : "are ", Y.rows());
  return detail::Stratifier(Y, options).run();
}

}  // namespace hashcrbm
