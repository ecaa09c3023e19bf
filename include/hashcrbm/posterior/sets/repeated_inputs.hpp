#pragma once

#include <algorithm>
#include <cstdint>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/fitting/row_groups.hpp>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// `Y`, but a label that is unknown in a row takes the value of another row with its inputs, drawn
/// at random, if one knows it.
inline Labels completed_within(const RowGroups& groups, const Labels& Y, Random random) {
  constexpr int draws = 32;
  if (Y.unknown_count() == 0) {
    return Y;
  }
  Labels completed(Y.cols());
  std::vector<double> weights;
  for (Index row = 0; row < Y.rows(); ++row) {
    const Ids others = groups.inputs()[groups.input(static_cast<Id>(row))];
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
    weights.push_back(Y.weight(row));
  }
  if (Y.is_weighted()) {
    completed.set_weights(std::move(weights));
  }
  return completed;
}

/// The label sets of the inputs that several training rows share.
///
/// Such rows are held out together, so the rest of the model learns to predict new inputs only.
/// But an input that has repeated will come again, as every input of a few categories does. Its
/// rows, which weigh n in all and c(v) with the set v, then update the model's posterior as they
/// would a Dirichlet prior:
///
///     p(v) ← (κ·p(v) + c(v)) / (κ + n)
struct RepeatedInputs {
  double strength = 1;                 ///< κ.
  std::vector<std::uint64_t> digests;  ///< Ascending.
  IdLists sets;                        ///< The distinct ones of each input.
  std::vector<float> weights;          ///< Of the rows that have each of those.

  struct Seen {
    Ids sets;
    std::span<const float> weights;

    [[nodiscard]] double weight(Id set) const {
      const auto at = position_of(sets, set);
      return at ? weights[*at] : 0;
    }
  };

  RepeatedInputs() = default;

  /// Only the rows that have no unknown label count.
  RepeatedInputs(const FeatureView& X, const Labels& Y, Ids set_of_row, const Lists<Id>& inputs) {
    const auto is_complete = [&](Id row) { return Y.unknown(row).empty(); };
    std::vector<std::pair<std::uint64_t, Id>> repeated;
    FeatureView::Scratch scratch;
    for (Id input = 0; input < inputs.size(); ++input) {
      const Ids rows = inputs[input];
      if (std::count_if(rows.begin(), rows.end(), is_complete) > 1) {
        repeated.emplace_back(digest_of(X.row(rows.front(), scratch)), input);
      }
    }
    std::sort(repeated.begin(), repeated.end());
    std::vector<std::pair<std::uint64_t, Id>> by_set;
    for (const auto& [digest, input] : repeated) {
      digests.push_back(digest);
      by_set.clear();
      for (const Id row : inputs[input]) {
        if (is_complete(row)) {
          by_set.emplace_back(set_of_row[row], row);
        }
      }
      std::sort(by_set.begin(), by_set.end());
      double total = 0;
      for (std::size_t i = 0; i < by_set.size(); ++i) {
        total += Y.weight(by_set[i].second);
        if (i + 1 == by_set.size() || by_set[i + 1].first != by_set[i].first) {
          sets.add(static_cast<Id>(by_set[i].first));
          weights.push_back(static_cast<float>(std::exchange(total, 0)));
        }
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
    return {sets[input], sets.alongside(input, weights)};
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.strength, self.digests, self.sets, self.weights);
    archive.require(
        self.strength > 0 && self.strength < 1e9 && self.sets.size() == self.digests.size() &&
            self.weights.size() == self.sets.joined().size() && all_finite<float>(self.weights),
        "the repeated inputs are inconsistent");
  }
};

}  // namespace hashcrbm::detail
