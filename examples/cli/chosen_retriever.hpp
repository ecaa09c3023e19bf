#pragma once

#include <hashcrbm/retrieval/hash_retriever.hpp>
#include <hashcrbm/retrieval/shortlist_retriever.hpp>
#include <variant>

namespace hashcrbm::cli {

/// A `Retriever` that is chosen at run time. It saves as the one that it holds, so the library's
/// own types load the program's models.
struct ChosenRetriever {
  using Hash = HashRetriever<float, Dynamic>;

  std::variant<Hash, ShortlistRetriever<float>, ExhaustiveRetriever> held;

  void fit(const StoredRows<float>& rows, const RetrievalOptions& options) {
    std::visit([&](auto& retriever) { retriever.fit(rows, options); }, held);
  }

  void retrieve(FeatureRow<float> row, IdSet& found) const {
    std::visit([&](const auto& retriever) { retriever.retrieve(row, found); }, held);
  }

  [[nodiscard]] bool accepts(Index features, std::size_t sets) const {
    return std::visit([&](const auto& retriever) { return retriever.accepts(features, sets); },
                      held);
  }

  template <Archive A>
  static void fields(auto& self, A& archive) {
    if constexpr (A::loading) {
      if (const std::string name = archive.upcoming_name(); name == "ShortlistRetriever") {
        self.held = ShortlistRetriever<float>{};
      } else if (name == "ExhaustiveRetriever") {
        self.held = ExhaustiveRetriever{};
      }
    }
    std::visit([&](auto& retriever) { archive(retriever); }, self.held);
  }
};

}  // namespace hashcrbm::cli
