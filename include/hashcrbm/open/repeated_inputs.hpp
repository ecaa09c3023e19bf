#pragma once

#include <algorithm>
#include <cstdint>
#include <hashcrbm/core/groups.hpp>
#include <hashcrbm/core/labels.hpp>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// `Y`, but a label that is unknown in a row takes the value of another row of its group, drawn at
/// random, if one knows it.
inline Labels completed_within(const Groups& groups, const Labels& Y, Random random) {
  constexpr int draws = 32;
  Labels completed(Y.cols());
  for (Index row = 0; row < Y.rows(); ++row) {
    const Ids others = groups.rows[groups.of_row[to_size(row)]];
    std::vector<Id> on(Y.on(row).begin(), Y.on(row).end());
    std::vector<Id> unknown(Y.unknown(row).begin(), Y.unknown(row).end());
    for (int draw = 0; draw < draws && others.size() > 1 && !unknown.empty(); ++draw) {
      const Id other = others[random.below(others.size())];
      for (const Id label : Y.on(other)) {
        if (has_id(unknown, label)) {
          on.push_back(label);
        }
      }
      std::erase_if(unknown, [&](Id label) { return !has_id(Y.unknown(other), label); });
    }
    std::sort(on.data(), on.data() + on.size());
    completed.push_back(on, unknown);
  }
  return completed;
}

/// The label sets of the inputs that several training rows share.
///
/// Such rows never judge each other, so the rest of the model learns to predict new inputs only.
/// But an input that has repeated will come again, as every input of a few categories does. Its n
/// rows, of which c(v) have the set v, then update the model's posterior as they would a Dirichlet
/// prior:
///
///     p(v) ← (κ·p(v) + c(v)) / (κ + n)
struct RepeatedInputs {
  double strength = 1;                 ///< κ.
  std::vector<std::uint64_t> digests;  ///< Ascending.
  IdLists sets;                        ///< The distinct ones of each input.
  std::vector<Id> counts;              ///< Alongside those.

  struct Seen {
    Ids sets;
    Ids counts;

    [[nodiscard]] Id count(Id set) const {
      const auto at = std::lower_bound(sets.begin(), sets.end(), set);
      return at != sets.end() && *at == set ? counts[to_size(at - sets.begin())] : 0;
    }
  };

  RepeatedInputs() = default;

  /// `sets_of_group` has the sets of each group's complete rows, ascending and with repeats.
  RepeatedInputs(const FeatureView& X, const Groups& groups, const Lists<Id>& sets_of_group) {
    std::vector<std::pair<std::uint64_t, Id>> repeated;
    FeatureView::Scratch scratch;
    for (Id group = 0; group < groups.size(); ++group) {
      if (sets_of_group[group].size() > 1) {
        repeated.emplace_back(digest_of(X.row(groups.rows[group].front(), scratch)), group);
      }
    }
    std::sort(repeated.begin(), repeated.end());
    for (const auto& [digest, group] : repeated) {
      digests.push_back(digest);
      const Ids all = sets_of_group[group];
      for (auto first = all.begin(), last = first; first != all.end(); first = last) {
        last = std::upper_bound(first, all.end(), *first);
        sets.add(*first);
        counts.push_back(static_cast<Id>(last - first));
      }
      sets.end_list();
    }
  }

  [[nodiscard]] Seen find(FeatureRow<double> x) const {
    const std::uint64_t digest = digests.empty() ? 0 : digest_of(x);
    const auto at = std::lower_bound(digests.begin(), digests.end(), digest);
    if (at == digests.end() || *at != digest) {
      return {};
    }
    const std::size_t input = to_size(at - digests.begin());
    return {sets[input], sets.alongside(input, counts)};
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.strength, self.digests, self.sets, self.counts);
    archive.require(self.strength > 0 && self.strength < 1e9 &&
                        self.sets.size() == self.digests.size() &&
                        self.counts.size() == self.sets.joined().size(),
                    "the repeated inputs are inconsistent");
  }
};

}  // namespace hashcrbm::detail
