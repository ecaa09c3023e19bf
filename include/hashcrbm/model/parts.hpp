#pragma once

#include <hashcrbm/crbm/product_scorer.hpp>
#include <hashcrbm/label_models/tree/label_tree.hpp>
#include <hashcrbm/store/hash_retriever.hpp>
#include <hashcrbm/store/shortlist_retriever.hpp>
#include <optional>
#include <tuple>
#include <type_traits>

namespace hashcrbm {

/// Something that can replace one of `HashCRBM`'s parts. The concept it satisfies says which.
template <class P, class Scalar, int Bits>
concept Part = Hasher<P, Scalar, Bits> || BucketDirectory<P, Bits> || Retriever<P, Scalar> ||
               Scorer<P, Scalar> || LabelModel<P, Scalar>;

namespace detail {

template <bool Chosen, class T>
struct Offer : std::bool_constant<Chosen> {
  using type = T;
};

/// The first offer that is chosen, or else `Default`.
template <class Default, class... Offers>
using Pick = typename std::disjunction<Offers..., Offer<true, Default>>::type;

/// The parts given, in any order, and the library's for the rest.
template <Real Scalar, int Bits, class... Given>
struct Parts {
  static constexpr int hashers = (0 + ... + int{Hasher<Given, Scalar, Bits>});
  static constexpr int directories = (0 + ... + int{BucketDirectory<Given, Bits>});
  static constexpr int retrievers = (0 + ... + int{Retriever<Given, Scalar>});
  static constexpr int scorers = (0 + ... + int{Scorer<Given, Scalar>});
  static_assert(hashers + retrievers <= 1 && directories + retrievers <= 1 && scorers <= 1,
                "HashCRBM takes one part of each kind but LabelModel; a Retriever replaces both "
                "the Hasher and the BucketDirectory");

  using Hash = Pick<SpectralHash<Scalar, Bits>, Offer<Hasher<Given, Scalar, Bits>, Given>...>;
  using Directory = Pick<DefaultDirectory<Bits>, Offer<BucketDirectory<Given, Bits>, Given>...>;
  /// Otherwise the engine's own retriever serves, with the code width as a value.
  static constexpr bool gives_retriever = hashers + directories + retrievers > 0;

  using Retrieve = Pick<HashRetriever<Scalar, Dynamic>, Offer<Retriever<Given, Scalar>, Given>...,
                        Offer<gives_retriever, HashRetriever<Scalar, Bits, Hash, Directory>>>;
  using Score = Pick<ProductScorer<Scalar>, Offer<Scorer<Given, Scalar>, Given>...>;

  /// The label models of the user's. `LabelTree` is none: it stands for the library's own.
  using LabelModels = decltype(std::tuple_cat(
      std::conditional_t<LabelModel<Given, Scalar> && !std::same_as<Given, LabelTree<Scalar>>,
                         std::tuple<Given>, std::tuple<>>()...));
  static constexpr bool has_library_models =
      std::tuple_size_v<LabelModels> == 0 || (... || std::same_as<Given, LabelTree<Scalar>>);
  static constexpr bool can_save_label_models =
      (... && (!LabelModel<Given, Scalar> || Serializable<Given>));

  /// Empty for a user's retriever.
  static constexpr std::optional<Retrieval> retrieval =
      retrievers == 0 || std::same_as<Retrieve, HashRetriever<Scalar, Bits>>
          ? std::optional(Retrieval::hash)
      : std::same_as<Retrieve, ShortlistRetriever<Scalar>> ? std::optional(Retrieval::shortlist)
      : std::same_as<Retrieve, ExhaustiveRetriever>        ? std::optional(Retrieval::all)
                                                           : std::nullopt;
};

}  // namespace detail
}  // namespace hashcrbm
