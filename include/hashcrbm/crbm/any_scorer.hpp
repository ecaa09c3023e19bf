#pragma once

#include <any>
#include <hashcrbm/crbm/product_scorer.hpp>
#include <span>

namespace hashcrbm::detail {

/// What a type of `Scorer` does, as functions of a table and a query of that type.
template <Real Scalar>
struct ScorerType {
  using In = std::span<const Scalar>;
  using Out = std::span<Scalar>;

  std::any (*make)(std::size_t sets);
  void (*set_coupling)(std::any& table, const Matrix<Scalar>& coupling);
  void (*cache)(std::any& table, Id id, Ids labels);
  void (*prepare)(const std::any& table, In a, std::any& query);
  void (*hidden_terms)(const std::any& table, std::any& query, Ids ids, Out terms);
  void (*add_gradient)(const std::any& table, std::any& query, Id id, Scalar weight, Out by_a,
                       Out by_c);

  template <Scorer<Scalar> S>
  static const ScorerType& of() {
    using Query = typename S::Query;
    static constexpr ScorerType type{
        [](std::size_t sets) { return std::any(S(sets)); },
        [](std::any& table, const Matrix<Scalar>& coupling) {
          std::any_cast<S&>(table).set_coupling(coupling);
        },
        [](std::any& table, Id id, Ids labels) { std::any_cast<S&>(table).cache(id, labels); },
        [](const std::any& table, In a, std::any& query) {
          std::any_cast<const S&>(table).prepare(
              a, query.has_value() ? std::any_cast<Query&>(query) : query.emplace<Query>());
        },
        [](const std::any& table, std::any& query, Ids ids, Out terms) {
          std::any_cast<const S&>(table).hidden_terms(std::any_cast<Query&>(query), ids, terms);
        },
        [](const std::any& table, std::any& query, Id id, Scalar weight, Out by_a, Out by_c) {
          std::any_cast<const S&>(table).add_gradient(std::any_cast<Query&>(query), id, weight,
                                                      by_a, by_c);
        }};
    return type;
  }
};

/// A `Scorer` whose type is chosen at run time, so that training and prediction are compiled once
/// for all of them. Each call covers a whole layer of hidden units, which dwarfs its indirection.
template <Real Scalar>
class AnyScorer {
 public:
  using Query = std::any;

  /// Without a `type`, it is a `ProductScorer`.
  explicit AnyScorer(std::size_t sets = 0, const ScorerType<Scalar>* type = nullptr)
      : type_(type != nullptr ? type : &ScorerType<Scalar>::template of<ProductScorer<Scalar>>()),
        table_(type_->make(sets)) {}

  void set_coupling(const Matrix<Scalar>& coupling) { type_->set_coupling(table_, coupling); }
  void cache(Id id, Ids labels) { type_->cache(table_, id, labels); }
  void prepare(std::span<const Scalar> a, Query& query) const { type_->prepare(table_, a, query); }

  void hidden_terms(Query& query, Ids ids, std::span<Scalar> terms) const {
    type_->hidden_terms(table_, query, ids, terms);
  }

  void add_gradient(Query& query, Id id, Scalar weight, std::span<Scalar> by_a,
                    std::span<Scalar> by_c) const {
    type_->add_gradient(table_, query, id, weight, by_a, by_c);
  }

 private:
  const ScorerType<Scalar>* type_;
  std::any table_;
};

}  // namespace hashcrbm::detail
