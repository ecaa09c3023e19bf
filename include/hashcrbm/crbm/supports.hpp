#pragma once

#include <algorithm>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/core/thread_pool.hpp>
#include <hashcrbm/fitting/split.hpp>
#include <hashcrbm/fitting/training_data.hpp>
#include <hashcrbm/store/retriever.hpp>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// A fold with the support of each of its rows.
struct FoldSupports : Split::Fold {
  IdLists supports;  ///< Each distinct support once: rows with one code share theirs.
  std::vector<Id> support_of_row;

  [[nodiscard]] Ids candidates(Id row) const { return supports[support_of_row[row]]; }

  /// Reorders shuffled `rows` into runs of up to `length` that have one support, in random order.
  void gather_by_support(std::vector<Id>& rows, std::size_t length, Random& random) const {
    std::vector<std::vector<Id>> runs(supports.size());  // The open one of each support, then full.
    for (const Id row : rows) {
      std::vector<Id>& run = runs[support_of_row[row]];
      run.push_back(row);
      if (run.size() == length) {
        runs.push_back(std::exchange(run, {}));
      }
    }
    random.shuffle(runs);
    rows.clear();
    for (const std::vector<Id>& run : runs) {
      rows.insert(rows.end(), run.begin(), run.end());
    }
  }
};

/// Fits `retriever` on the `training` rows alone, so that a held-out row meets its own label set
/// among its candidates no more often than a new input would.
template <Real Scalar, Retriever<Scalar> R>
R fitted_on(const TrainingData<Scalar>& data, Ids training, R retriever,
            const RetrievalOptions& options) {
  std::vector<Id> stored_sets(training.size());
  std::transform(training.begin(), training.end(), stored_sets.begin(),
                 [&](Id row) { return data.set_of_row[row]; });
  retriever.fit(StoredRows<Scalar>{data.X.select(training), stored_sets, data.sets}, options);
  return retriever;
}

template <Real Scalar, Retriever<Scalar> R>
FoldSupports find_supports(const TrainingData<Scalar>& data, Split::Fold fold, const R& unfitted,
                           const RetrievalOptions& options, ThreadPool& pool) {
  const R retriever = fitted_on(data, fold.training, unfitted, options);
  DistinctLists supports;
  std::vector<Id> support_of_row(data.set_of_row.size());
  std::vector<IdSet> found(256);
  const auto retrieve = [&](Ids rows, bool with_own_set) {
    for (std::size_t start = 0; start < rows.size(); start += found.size()) {
      const Ids block = rows.subspan(start, std::min(found.size(), rows.size() - start));
      pool.for_each(block.size(), [&](std::size_t i) {
        retriever.retrieve(data.X.row(block[i]), found[i]);
        if (with_own_set) {  // A Hamming ball has it already; another retriever may not.
          found[i].insert(data.set_of_row[block[i]]);
        }
      });
      for (std::size_t i = 0; i < block.size(); ++i) {
        support_of_row[block[i]] = supports.insert(checked_support(found[i], data.sets));
      }
    }
  };
  retrieve(fold.training, true);
  retrieve(fold.held_out, false);
  return {std::move(fold), std::move(supports).lists(), std::move(support_of_row)};
}

}  // namespace hashcrbm::detail
