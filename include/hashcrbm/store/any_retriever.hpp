#pragma once

#include <hashcrbm/store/hash_retriever.hpp>
#include <hashcrbm/store/shortlist_retriever.hpp>
#include <memory>
#include <utility>

namespace hashcrbm::detail {

/// A `Retriever` that a model's type names, behind an interface that does not depend on it. It
/// never changes: fitting and loading give a new one.
template <Real Scalar>
class GivenRetriever {
 public:
  using Pointer = std::shared_ptr<const GivenRetriever>;

  virtual ~GivenRetriever() = default;

  [[nodiscard]] virtual Pointer fitted(const StoredRows<Scalar>& rows,
                                       const RetrievalOptions& options) const = 0;
  [[nodiscard]] virtual Pointer loaded(ArchiveReader& archive) const = 0;
  virtual void save(ArchiveWriter& archive) const = 0;
  virtual void retrieve(FeatureRow<Scalar> row, IdSet& found) const = 0;
  [[nodiscard]] virtual bool accepts(Index features, std::size_t sets) const = 0;
};

template <Real Scalar, Retriever<Scalar> R>
class GivenRetrieverOf final : public GivenRetriever<Scalar> {
 public:
  using Pointer = typename GivenRetriever<Scalar>::Pointer;

  explicit GivenRetrieverOf(R retriever) : retriever_(std::move(retriever)) {}

  [[nodiscard]] const R& get() const { return retriever_; }

  [[nodiscard]] Pointer fitted(const StoredRows<Scalar>& rows,
                               const RetrievalOptions& options) const override {
    R copy = retriever_;
    copy.fit(rows, options);
    return std::make_shared<GivenRetrieverOf>(std::move(copy));
  }

  [[nodiscard]] Pointer loaded(ArchiveReader& archive) const override {
    R copy = retriever_;
    archive_if_able(copy, archive);
    return std::make_shared<GivenRetrieverOf>(std::move(copy));
  }

  void save(ArchiveWriter& archive) const override { archive_if_able(retriever_, archive); }

  void retrieve(FeatureRow<Scalar> row, IdSet& found) const override {
    retriever_.retrieve(row, found);
  }

  [[nodiscard]] bool accepts([[maybe_unused]] Index features,
                             [[maybe_unused]] std::size_t sets) const override {
    if constexpr (requires { retriever_.accepts(features, sets); }) {
      return retriever_.accepts(features, sets);
    } else {
      return true;
    }
  }

 private:
  R retriever_;
};

/// A `Retriever` that is chosen at run time: one of the library's three, or a given one. It is
/// saved as the one that it holds, and unless one is given it loads whichever the file has.
template <Real Scalar>
class AnyRetriever {
 public:
  using Given = typename GivenRetriever<Scalar>::Pointer;

  explicit AnyRetriever(Retrieval kind = Retrieval::hash, Given given = nullptr)
      : kind_(kind == Retrieval::both ? Retrieval::hash : kind), given_(std::move(given)) {}

  void fit(const StoredRows<Scalar>& rows, const RetrievalOptions& options) {
    if (given_) {
      given_ = given_->fitted(rows, options);
    } else {
      visit_built_in(*this, [&](auto& held) { held.fit(rows, options); });
    }
  }

  void retrieve(FeatureRow<Scalar> row, IdSet& found) const {
    if (given_) {
      given_->retrieve(row, found);
    } else {
      visit_built_in(*this, [&](const auto& held) { held.retrieve(row, found); });
    }
  }

  [[nodiscard]] bool accepts(Index features, std::size_t sets) const {
    return given_ ? given_->accepts(features, sets) : visit_built_in(*this, [&](const auto& held) {
      return held.accepts(features, sets);
    });
  }

  [[nodiscard]] Retrieval kind() const { return kind_; }
  [[nodiscard]] const Given& given() const { return given_; }
  [[nodiscard]] const HashRetriever<Scalar, Dynamic>& hash() const { return hash_; }

  template <Archive A>
  static void fields(auto& self, A& archive) {
    if constexpr (A::loading) {
      if (self.given_) {
        self.given_ = self.given_->loaded(archive);
        return;
      }
      const std::string_view name = archive.upcoming_name();
      self.kind_ = name.ends_with("ShortlistRetriever") ? Retrieval::shortlist
                   : name == "ExhaustiveRetriever"      ? Retrieval::all
                                                        : Retrieval::hash;
    } else if (self.given_) {
      self.given_->save(archive);
      return;
    }
    visit_built_in(self, [&](auto& held) { archive(held); });
  }

 private:
  static auto visit_built_in(auto& self, auto visit) {
    return self.kind_ == Retrieval::hash        ? visit(self.hash_)
           : self.kind_ == Retrieval::shortlist ? visit(self.shortlist_)
                                                : visit(self.all_);
  }

  Retrieval kind_;
  Given given_;
  HashRetriever<Scalar, Dynamic> hash_;
  ShortlistRetriever<Scalar> shortlist_;
  ExhaustiveRetriever all_;
};

}  // namespace hashcrbm::detail
