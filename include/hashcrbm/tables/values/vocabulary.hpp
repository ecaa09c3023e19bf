#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/prefetch.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm {

/// The most terms that one text column keeps: words, their beginnings and their pairs together.
inline constexpr std::size_t max_terms = std::size_t{1} << 20U;

/// The terms of a text column, each with its weight. A term is known by a 64-bit hash, and is one
/// feature.
class Vocabulary {
 public:
  Vocabulary() = default;

  /// `terms` ascend, and each has a weight above 0.
  Vocabulary(std::vector<std::uint64_t> terms, std::vector<float> weights)
      : terms_(std::move(terms)), weights_(std::move(weights)) {
    detail::require(is_consistent(), "a vocabulary needs ascending terms with positive weights");
    index();
  }

  [[nodiscard]] std::size_t size() const { return terms_.size(); }
  [[nodiscard]] std::uint64_t term(Id position) const { return terms_[position]; }
  [[nodiscard]] float weight(Id position) const { return weights_[position]; }

  [[nodiscard]] std::optional<Id> find(std::uint64_t term) const {
    if (!terms_.empty()) {
      for (Id at = starts_[bucket(term)]; at < terms_.size() && terms_[at] <= term; ++at) {
        if (terms_[at] == term) {
          return at;
        }
      }
    }
    return std::nullopt;
  }

  /// Makes it quicker to `find` these terms soon.
  void prefetch(std::span<const std::uint64_t> terms) const {
    for (const std::uint64_t term : terms.first(terms_.empty() ? 0 : terms.size())) {
      const Id at = std::min(starts_[bucket(term)], static_cast<Id>(terms_.size() - 1));
      detail::prefetch(&terms_[at]);
      detail::prefetch(&weights_[at]);
    }
  }

  template <Archive A>
  static void fields(auto& self, A& archive) {
    archive(self.terms_, self.weights_);
    archive.require(self.is_consistent(), "a vocabulary is out of order");
    if constexpr (A::loading) {
      self.index();
    }
  }

 private:
  [[nodiscard]] bool is_consistent() const {
    bool fits = terms_.size() == weights_.size() && terms_.size() <= max_terms;
    for (std::size_t i = 0; fits && i < terms_.size(); ++i) {
      fits = (i == 0 || terms_[i - 1] < terms_[i]) && weights_[i] > 0 && std::isfinite(weights_[i]);
    }
    return fits;
  }

  /// Hashes are evenly spread, so a term's leading bits say nearly where it stands.
  [[nodiscard]] std::size_t bucket(std::uint64_t term) const {
    return static_cast<std::size_t>(((term >> 32U) * terms_.size()) >> 32U);
  }

  void index() {
    starts_.clear();
    for (Id at = 0; at < terms_.size(); ++at) {
      starts_.resize(bucket(terms_[at]) + 1, at);
    }
    starts_.resize(terms_.size(), static_cast<Id>(terms_.size()));
  }

  std::vector<std::uint64_t> terms_;
  std::vector<float> weights_;
  std::vector<Id> starts_;  // Of each bucket.
};

}  // namespace hashcrbm
