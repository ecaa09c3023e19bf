#pragma once

#include <hashcrbm/crbm/any_scorer.hpp>
#include <hashcrbm/label_models/any_label_model.hpp>
#include <hashcrbm/store/any_retriever.hpp>
#include <optional>
#include <vector>

namespace hashcrbm::detail {

/// What a `HashCRBM`'s template arguments say, as values. It is only ever copied, so that a model
/// that was moved from keeps its parts.
template <Real Scalar>
struct GivenParts {
  int code_bits = 0;                                   ///< 0 for `Dynamic`.
  typename GivenRetriever<Scalar>::Pointer retriever;  ///< Null for the library's own.
  std::optional<Retrieval> kind;                       ///< Empty for a user's retriever.
  bool has_hasher = false;  ///< Whether it is a `HashRetriever` with a user's hasher.
  std::vector<typename AnyLabelModel<Scalar>::Pointer> label_models;  ///< The user's.
  bool has_library_models = true;              ///< Whether the library's own are used too.
  const ScorerType<Scalar>* scorer = nullptr;  ///< Null for `ProductScorer`.

  GivenParts() = default;
  GivenParts(const GivenParts&) = default;
  GivenParts& operator=(const GivenParts&) = default;
  ~GivenParts() = default;
};

}  // namespace hashcrbm::detail
