#pragma once

#include <algorithm>
#include <concepts>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/labels.hpp>
#include <vector>

namespace hashcrbm {

/// What a label model learns from: the given `rows` of `X` and `Y`. The others are held out, and it
/// must not read their labels.
template <Real Scalar>
struct LabelledRows {
  const Features<Scalar>& X;
  const Labels& Y;
  Ids rows;
};

template <Real Scalar>
struct LabelScore {
  Id label = 0;
  Scalar score = 0;  ///< Higher for a likelier label. Roughly its log-odds is best.
  Scalar path = 0;   ///< An optional second score, such as that of the way to the label in a tree.
};

/// The labels that are worth considering for one input. Reuse it: it keeps its memory.
template <Real Scalar>
struct Shortlist {
  std::size_t length = 0;  ///< About how many are wanted. Of a user's, the best that many count.
  std::vector<LabelScore<Scalar>> labels = {};  ///< Each label at most once, in any order.

  // Scratch space for the label model.
  std::vector<LabelScore<Scalar>> others = {};
  Buffer<Scalar> numbers = {};
  std::vector<Id> ids = {};
};

/// Scores the labels of an input one by one. `HashCRBM` calibrates the scores on held-out rows, and
/// takes the results as its visible biases.
///
/// `fit` replaces whatever was learned before. `score` adds to the `labels` of an empty shortlist,
/// and is called from many threads at once. It may leave out any label that it finds unlikely.
template <class M, class Scalar>
concept LabelModel = Real<Scalar> && std::semiregular<M> &&
                     requires(M& model, const M& fitted, const LabelledRows<Scalar>& rows,
                              Shortlist<Scalar>& shortlist) {
                       model.fit(rows);
                       fitted.score(rows.X.row(0), shortlist);
                     };

namespace detail {

/// Keeps the `count` entries of best path, then of best score, in order.
template <Real Scalar>
void keep_best(std::vector<LabelScore<Scalar>>& entries, std::size_t count) {
  const auto is_better = [](const LabelScore<Scalar>& a, const LabelScore<Scalar>& b) {
    return a.path != b.path     ? a.path > b.path
           : a.score != b.score ? a.score > b.score
                                : a.label < b.label;
  };
  if (entries.size() > count) {
    std::nth_element(entries.begin(), entries.begin() + static_cast<std::ptrdiff_t>(count),
                     entries.end(), is_better);
    entries.resize(count);
  }
  std::sort(entries.begin(), entries.end(), is_better);
}

}  // namespace detail
}  // namespace hashcrbm
