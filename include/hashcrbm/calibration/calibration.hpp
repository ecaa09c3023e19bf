#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <hashcrbm/calibration/ball_votes.hpp>
#include <hashcrbm/calibration/pieces.hpp>
#include <hashcrbm/core/id_map.hpp>
#include <hashcrbm/label_model/label_model.hpp>
#include <numeric>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// Turns the scores on a shortlist into log-odds, by two logistic regressions. All labels share the
/// first. The second corrects it for each label that has rows enough to tell.
template <Real Scalar>
struct Calibration {
  using ScorePieces = Pieces<Scalar, 5>;
  using PathPieces = Pieces<Scalar, 3>;

  /// The first terms rise with the label's score or its votes, and no weight of theirs is negative.
  static constexpr std::size_t rising_terms = ScorePieces::size + PathPieces::size + 6;
  using SharedTerms = std::array<Scalar, rising_terms + 6>;
  using OwnTerms = std::array<Scalar, 4>;

  ScorePieces score;
  PathPieces path;
  std::vector<Scalar> shared;              ///< Empty if there were no rows to calibrate on.
  std::vector<Id> corrected;               ///< The labels that have weights of their own.
  Matrix<Scalar> own;                      ///< A row for each of those,
  std::vector<ScoreRange<Scalar>> ranges;  ///< and a range.

  /// What is known of one input besides a label's own score.
  struct Context {
    std::span<const LabelScore<Scalar>> shortlist;  ///< The best first.
    const BallVotes<Scalar>& votes;
    std::span<const Scalar> log_frequencies;  ///< Of each label.
  };

  /// `entry` has the place `rank` on the shortlist.
  [[nodiscard]] SharedTerms shared_terms(const Context& row, const LabelScore<Scalar>& entry,
                                         std::size_t rank) const {
    const auto at = [&](std::size_t i) {
      return row.shortlist[std::min(i, row.shortlist.size() - 1)];
    };
    const auto bounded = [&](Scalar x) {
      return std::clamp(score.standard(x), Scalar{-5}, Scalar{5});
    };
    const LabelScore<Scalar> rival = at(rank == 0 ? 1 : 0);
    const Scalar rarity = -row.log_frequencies[entry.label] / 4;
    const auto [share, near_share] = row.votes.for_label(entry.label);
    SharedTerms terms{};
    Scalar* next = path.write(entry.path, score.write(entry.score, terms.data()));
    for (const Scalar term : {
             rarity * bounded(entry.score) / 4,
             1 / static_cast<Scalar>(rank + 1),
             // Near rows that have it are worth more if it is rare, or if they are very near.
             std::sqrt(share),
             std::sqrt(share) * rarity,
             near_share,
             (near_share - Scalar{0.25}) * row.votes.closeness(),
             // The others: a constant, and what the label competes with.
             Scalar{1},
             rarity,
             bounded(rival.score),
             bounded(at(2).score),
             bounded(at(9).score),
             std::max(path.standard(rival.path), Scalar{-5}),
         }) {
      *next++ = term;
    }
    return terms;
  }

  [[nodiscard]] OwnTerms own_terms(const Context& row, const LabelScore<Scalar>& entry,
                                   std::size_t rank) const {
    const SharedTerms terms = shared_terms(row, entry, rank);
    return {std::inner_product(terms.begin(), terms.end(), shared.begin(), Scalar{0}),
            score.standard(entry.score), row.votes.for_label(entry.label).near_share, 1};
  }

  [[nodiscard]] Scalar log_odds(const Context& row, std::size_t rank) const {
    LabelScore<Scalar> entry = row.shortlist[rank];
    const Scalar raw = entry.score;
    if (shared.empty()) {
      return raw;
    }
    const Id position = position_.find(entry.label);
    entry.score = (position == IdMap::none ? score.range : ranges[position]).nearest(raw);
    const OwnTerms terms = own_terms(row, entry, rank);
    const Scalar learned =
        position == IdMap::none
            ? terms[0]
            : std::inner_product(terms.begin(), terms.end(), own.data() + position * terms.size(),
                                 Scalar{0});
    // Held-out rows say nothing of a score that none of them had. An input gets one if it shares a
    // word with a single training row, say. There the log-odds make for the score itself.
    const Scalar beyond = raw - entry.score;
    return std::clamp(raw, learned + std::min(beyond, 3 * beyond),
                      learned + std::max(beyond, 3 * beyond));
  }

  /// Call it once `corrected` is set.
  void index_labels() { position_ = IdMap::positions_of(corrected); }

  [[nodiscard]] bool is_consistent() const {
    return (shared.empty() || shared.size() == std::tuple_size_v<SharedTerms>) &&
           all_finite<Scalar>(shared) && ranges.size() == corrected.size() &&
           to_size(own.size()) == corrected.size() * std::tuple_size_v<OwnTerms>;
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.score, self.path, self.shared, self.corrected, self.own, self.ranges);
  }

 private:
  IdMap position_;  // Of a label among `corrected`.
};

}  // namespace hashcrbm::detail
