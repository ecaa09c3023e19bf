#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <hashcrbm/core/id_map.hpp>
#include <hashcrbm/label_models/label_model.hpp>
#include <hashcrbm/posterior/calibration/ball_votes.hpp>
#include <hashcrbm/posterior/calibration/pieces.hpp>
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

  /// The terms of the labels of one shortlist. Reuse it: it keeps its memory.
  class Terms {
   public:
    [[nodiscard]] SharedTerms shared(std::size_t rank) const {
      SharedTerms terms;
      for (std::size_t term = 0; term < terms.size(); ++term) {
        terms[term] = at(first_term + term, rank);
      }
      return terms;
    }

    [[nodiscard]] OwnTerms own(std::size_t rank) const {
      return {at(shared_log_odds, rank), at(standard_score, rank), at(near_share, rank), 1};
    }

   private:
    friend Calibration;

    /// The rows of `values_`, which has a column for each label. The terms come after these.
    enum Row : std::uint8_t {
      own_score,
      own_path,
      place,
      rarity,
      root_share,
      near_share,
      rival_score,
      rival_path,
      standard_score,
      shared_log_odds,
      first_term
    };

    [[nodiscard]] Scalar at(std::size_t row, std::size_t rank) const {
      return values_[row * stride_ + rank];
    }
    Scalar& at(std::size_t row, std::size_t rank) { return values_[row * stride_ + rank]; }

    Buffer<Scalar> values_;
    std::size_t stride_ = 0;     // The labels, padded to whole registers.
    std::vector<Id> positions_;  // Among `corrected`.
  };

  /// Finds the terms of a whole shortlist, a register of labels at a time.
  void find_terms(const Context& row, Terms& terms) const {
    using Lane = Lanes<Scalar>;
    gather(row, terms);
    const auto bounded = [&](Lane x) { return score.standard(x).max(-5).min(5); };
    const auto score_at = [&](std::size_t rank) {
      return row.shortlist[std::min(rank, row.shortlist.size() - 1)].score;
    };
    for (std::size_t first = 0; first < terms.stride_; first += Lane::size) {
      const auto of = [&](std::size_t input) { return Lane::load(&terms.at(input, first)); };
      Lane log_odds;
      std::size_t next = 0;
      const auto put = [&](Lane term) {
        log_odds += (shared.empty() ? 0 : shared[next]) * term;
        term.store(&terms.at(Terms::first_term + next++, first));
      };
      score.cut(of(Terms::own_score), put);
      path.cut(of(Terms::own_path), put);
      put(of(Terms::rarity) * bounded(of(Terms::own_score)) / 4);
      put(of(Terms::place).inverse());
      // Near rows that have it are worth more if it is rare, or if they are very near.
      put(of(Terms::root_share));
      put(of(Terms::root_share) * of(Terms::rarity));
      put(of(Terms::near_share));
      put((of(Terms::near_share) - Scalar{0.25}) * row.votes.closeness());
      // The others: a constant, and what the label competes with.
      put(1);
      put(of(Terms::rarity));
      put(bounded(of(Terms::rival_score)));
      put(bounded(score_at(2)));
      put(bounded(score_at(9)));
      put(path.standard(of(Terms::rival_path)).max(-5));

      score.standard(of(Terms::own_score)).store(&terms.at(Terms::standard_score, first));
      log_odds.store(&terms.at(Terms::shared_log_odds, first));
    }
  }

  /// Of the label at `rank`, whose score is `raw`.
  [[nodiscard]] Scalar log_odds(const Terms& terms, std::size_t rank, Scalar raw) const {
    if (shared.empty()) {
      return raw;
    }
    const Id position = terms.positions_[rank];
    const OwnTerms own_terms = terms.own(rank);
    const Scalar learned =
        position == IdMap::none
            ? own_terms[0]
            : std::inner_product(own_terms.begin(), own_terms.end(),
                                 own.data() + position * own_terms.size(), Scalar{0});
    // Held-out rows say nothing of a score that none of them had. An input gets one if it shares a
    // word with a single training row, say. There the log-odds move towards the raw score, by one
    // to three times its distance from the range.
    const Scalar beyond = raw - terms.at(Terms::own_score, rank);
    return beyond == 0 ? learned
                       : std::clamp(raw, learned + std::min(beyond, 3 * beyond),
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
  void gather(const Context& row, Terms& terms) const {
    constexpr std::size_t lanes = Lanes<Scalar>::size;
    const std::size_t count = row.shortlist.size();
    terms.stride_ = (count + lanes - 1) / lanes * lanes;
    terms.values_.resize(terms.stride_ * (Terms::first_term + std::tuple_size_v<SharedTerms>));
    terms.positions_.resize(terms.stride_);
    for (std::size_t rank = 0; rank < terms.stride_; ++rank) {
      const LabelScore<Scalar>& entry = row.shortlist[std::min(rank, count - 1)];
      const LabelScore<Scalar>& rival = row.shortlist[rank == 0 && count > 1 ? 1 : 0];
      const Id position = terms.positions_[rank] = position_.find(entry.label);
      const Vote<Scalar> vote = row.votes.for_label(entry.label);
      terms.at(Terms::own_score, rank) =
          (position == IdMap::none ? score.range : ranges[position]).nearest(entry.score);
      terms.at(Terms::own_path, rank) = entry.path;
      terms.at(Terms::place, rank) = static_cast<Scalar>(rank + 1);
      terms.at(Terms::rarity, rank) = -row.log_frequencies[entry.label] / 4;
      terms.at(Terms::root_share, rank) = std::sqrt(vote.share);
      terms.at(Terms::near_share, rank) = vote.near_share;
      terms.at(Terms::rival_score, rank) = rival.score;
      terms.at(Terms::rival_path, rank) = rival.path;
    }
  }

  IdMap position_;  // Of a label among `corrected`.
};

}  // namespace hashcrbm::detail
