#pragma once

#include <concepts>
#include <cstdint>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/core/select.hpp>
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

  static void fields(auto& self, Archive auto& archive) {
    archive(self.label, self.score, self.path);
  }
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
  std::vector<std::uint64_t> ranks = {};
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

/// Keeps the `count` labels of highest `merit(entry)`, in order. A tie keeps its order.
template <Real Scalar>
void keep_best(Shortlist<Scalar>& shortlist, std::size_t count, auto merit) {
  auto& [length, labels, others, numbers, ids, ranks] = shortlist;
  ranks.resize(labels.size());
  for (Id i = 0; i < labels.size(); ++i) {
    ranks[i] = by_score(static_cast<float>(merit(labels[i])), i);
  }
  keep_lowest(ranks, count);
  others.resize(ranks.size());
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    others[i] = labels[static_cast<Id>(ranks[i])];
  }
  labels.assign(others.begin(), others.end());
}

}  // namespace detail
}  // namespace hashcrbm
