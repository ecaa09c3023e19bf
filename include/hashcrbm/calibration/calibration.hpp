#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <hashcrbm/calibration/ball_votes.hpp>
#include <hashcrbm/label_model/label_model.hpp>
#include <numeric>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// Cuts a score into pieces, so that a weighted sum of the pieces is any function of it that is
/// linear between the knots.
template <Real Scalar, std::size_t Knots>
struct Pieces {
  static constexpr std::size_t size = Knots + 1;

  Scalar centre = 0;
  Scalar spread = 1;
  std::vector<Scalar> knots = std::vector<Scalar>(Knots);  ///< Ascending, and standardised.

  /// The score in standard units. The bound keeps a wild input from swamping its row.
  [[nodiscard]] Scalar standard(Scalar score) const {
    return std::clamp((score - centre) / spread, Scalar{-30}, Scalar{30});
  }

  /// The pieces add up to the standard score, and each is 0 where that is.
  Scalar* write(Scalar score, Scalar* out) const {
    const Scalar z = standard(score);
    Scalar below = 0;
    for (const Scalar knot : knots) {
      const Scalar up_to_knot = std::min(z, knot) - std::min(Scalar{0}, knot);
      *out++ = up_to_knot - std::exchange(below, up_to_knot);
    }
    *out++ = z - below;
    return out;
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.centre, self.spread, self.knots);
    archive.require(self.knots.size() == Knots && all_finite<Scalar>(self.knots) &&
                        self.spread > 0 && std::isfinite(self.centre + self.spread),
                    "the calibration's knots are out of range");
  }
};

/// Turns the scores on a shortlist into log-odds, by two logistic regressions. All labels share the
/// first. The second corrects it for each label that has rows enough to tell.
template <Real Scalar>
struct Calibration {
  using ScorePieces = Pieces<Scalar, 5>;
  using PathPieces = Pieces<Scalar, 3>;

  /// The first terms are the pieces. Their weights are never negative, so a better score is better.
  static constexpr std::size_t piece_count = ScorePieces::size + PathPieces::size;
  using SharedTerms = std::array<Scalar, piece_count + 13>;
  using OwnTerms = std::array<Scalar, 4>;

  ScorePieces score;
  PathPieces path;
  std::vector<Scalar> shared;  ///< Empty if there were no rows to calibrate on.
  std::vector<Id> corrected;   ///< The labels that have weights of their own, ascending.
  Matrix<Scalar> own;          ///< A row for each of those.

  /// What is known of one input besides a label's own score.
  struct Context {
    std::span<const LabelScore<Scalar>> shortlist;  ///< The best first.
    const BallVotes<Scalar>& votes;
    std::span<const Scalar> log_frequencies;  ///< Of each label.
  };

  [[nodiscard]] SharedTerms shared_terms(const Context& row, std::size_t rank) const {
    const LabelScore<Scalar>& entry = row.shortlist[rank];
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
    Scalar* const rest = path.write(entry.path, score.write(entry.score, terms.data()));
    const std::array<Scalar, std::tuple_size_v<SharedTerms> - piece_count> others{
        1, rarity, rarity * bounded(entry.score) / 4,
        // A label is likelier if it stands out from its row.
        bounded(rival.score), bounded(at(2).score), bounded(at(9).score),
        bounded(rival.score) * bounded(entry.score) / 4,
        std::max(path.standard(rival.path), Scalar{-5}), 1 / static_cast<Scalar>(rank + 1),
        // Near rows that have it are worth more if it is rare, or if they are very near.
        std::sqrt(share), std::sqrt(share) * rarity, near_share,
        (near_share - Scalar{0.25}) * row.votes.closeness()};
    std::copy(others.begin(), others.end(), rest);
    return terms;
  }

  [[nodiscard]] OwnTerms own_terms(const Context& row, std::size_t rank) const {
    const LabelScore<Scalar>& entry = row.shortlist[rank];
    const SharedTerms terms = shared_terms(row, rank);
    return {std::inner_product(terms.begin(), terms.end(), shared.begin(), Scalar{0}), 1,
            score.standard(entry.score), row.votes.for_label(entry.label).near_share};
  }

  [[nodiscard]] Scalar log_odds(const Context& row, std::size_t rank) const {
    if (shared.empty()) {
      return row.shortlist[rank].score;
    }
    const OwnTerms terms = own_terms(row, rank);
    const Id label = row.shortlist[rank].label;
    if (label >= row_of_label_.size() || row_of_label_[label] == Slots::none) {
      return terms[0];
    }
    return std::inner_product(terms.begin(), terms.end(),
                              &own.data()[row_of_label_[label] * terms.size()], Scalar{0});
  }

  /// Call it once `corrected` is set.
  void index_labels() {
    row_of_label_.assign(corrected.empty() ? 0 : std::size_t{corrected.back()} + 1, Slots::none);
    for (Id i = 0; i < corrected.size(); ++i) {
      row_of_label_[corrected[i]] = i;
    }
  }

  [[nodiscard]] bool accepts(std::size_t labels) const {
    return (shared.empty() || shared.size() == std::tuple_size_v<SharedTerms>) &&
           all_finite<Scalar>(shared) && ascends(corrected) &&
           (corrected.empty() || corrected.back() < labels) &&
           to_size(own.size()) == corrected.size() * std::tuple_size_v<OwnTerms>;
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.score, self.path, self.shared, self.corrected, self.own);
  }

 private:
  std::vector<Id> row_of_label_;
};

}  // namespace hashcrbm::detail
