#pragma once

#include <array>
#include <concepts>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/id_set.hpp>
#include <hashcrbm/hashing/hasher.hpp>
#include <hashcrbm/store/hamming_ball_store.hpp>
#include <vector>

namespace hashcrbm {

/// What a retriever learns from: row i of `X` has the label set `sets[set_of_row[i]]`. `sets` may
/// hold others too, those of held-out rows, and a retriever must never return them.
template <Real Scalar>
struct StoredRows {
  const Features<Scalar>& X;
  Ids set_of_row;
  const LabelSets& sets;
};

/// Which stored label sets are an input's candidates.
enum class Retrieval : std::uint8_t {
  hash,       ///< Those in the input's Hamming ball.
  shortlist,  ///< Those that the scores of their labels rank first.
  all,        ///< Every one.
  both,       ///< The shortlist's, and those of the ball's nearest rows. Unless `open`, as `hash`.
};
constexpr auto value_names(Retrieval) { return std::array{"hash", "shortlist", "all", "both"}; }

struct RetrievalOptions {
  HashOptions hash = {};
  Ball ball = {};
};

/// Chooses an input's support: the stored label sets that are worth scoring.
///
/// `fit` replaces whatever was learned before. `retrieve` replaces `found` with at least one id,
/// and is called from many threads at once. A saved retriever's `accepts(features, sets)` says
/// whether it is safe on inputs of that width and returns only ids below `sets`.
template <class R, class Scalar>
concept Retriever = Real<Scalar> && std::semiregular<R> &&
                    requires(R& retriever, const R& fitted, const StoredRows<Scalar>& rows,
                             const RetrievalOptions& options, IdSet& found) {
                      retriever.fit(rows, options);
                      fitted.retrieve(rows.X.row(0), found);
                    };

namespace detail {

/// What a retriever found, ascending, once it is known to be safe to score.
inline Ids checked_support(IdSet& found, const LabelSets& sets) {
  const Ids ids = found.sorted();
  require(!ids.empty() && ids.back() < sets.size(),
          "the retriever must return at least one id, and only those of stored label sets");
  return ids;
}

}  // namespace detail

/// Returns every stored label set: exact, and the measure of any other retriever's recall.
class ExhaustiveRetriever {
 public:
  template <Real Scalar>
  void fit(const StoredRows<Scalar>& rows, const RetrievalOptions& /*options*/) {
    IdSet stored;
    stored.insert(rows.set_of_row);
    const Ids ids = stored.sorted();
    ids_.assign(ids.begin(), ids.end());
  }

  template <Real Scalar>
  void retrieve(FeatureRow<Scalar> /*row*/, IdSet& found) const {
    found.clear();
    found.insert(ids_);
  }

  [[nodiscard]] bool accepts(Index /*features*/, std::size_t sets) const {
    return detail::same_ids(ids_, detail::first_ids(sets));
  }

  static void fields(auto& self, Archive auto& archive) {
    archive.expect("retriever", "ExhaustiveRetriever");
    archive(self.ids_);
  }

 private:
  std::vector<Id> ids_;
};

}  // namespace hashcrbm
