#pragma once

#include <array>
#include <cmath>
#include <hashcrbm/core/slots.hpp>
#include <hashcrbm/store/nearest_rows.hpp>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// What an input's nearest training rows say of one label, or of one label set.
template <Real Scalar>
struct Vote {
  Scalar share = 0;       ///< Of the rows that have it.
  Scalar near_share = 0;  ///< The same, with nearer rows weighing more.
};

/// Counts the votes of an input's nearest rows. Reuse it: it keeps its memory.
template <Real Scalar>
class BallVotes {
 public:
  static constexpr std::size_t voters = 30;

  void count(std::span<const Neighbour> neighbours, const LabelSets& sets) {
    labels_.clear();
    sets_.clear();
    neighbours = neighbours.first(std::min(neighbours.size(), voters));
    closeness_ = neighbours.empty() ? 0 : fade(neighbours.front().distance);
    Scalar total = 0;
    for (const Neighbour& neighbour : neighbours) {
      total += fade(2 * neighbour.distance);
      sets.prefetch(neighbour.set);
    }
    for (const auto [set, distance] : neighbours) {
      const Vote<Scalar> vote{1 / static_cast<Scalar>(neighbours.size()),
                              fade(2 * distance) / total};
      sets_.add(set, vote);
      for (const Id label : sets[set]) {
        labels_.add(label, vote);
      }
    }
  }

  [[nodiscard]] Vote<Scalar> for_label(Id label) const { return labels_.of(label); }
  [[nodiscard]] Vote<Scalar> for_set(Id set) const { return sets_.of(set); }

  /// 1 if some row has the input's very code, and near 0 if none is close.
  [[nodiscard]] Scalar closeness() const { return closeness_; }

 private:
  struct Tally {
    Slots slots;
    std::vector<Vote<Scalar>> votes;

    void clear() {
      slots.clear();
      votes.clear();
    }

    void add(Id id, Vote<Scalar> vote) {
      const Id slot = slots.insert(id);
      Vote<Scalar>& sum = slot < votes.size() ? votes[slot] : votes.emplace_back();
      sum = {sum.share + vote.share, sum.near_share + vote.near_share};
    }

    [[nodiscard]] Vote<Scalar> of(Id id) const {
      const Id slot = slots.find(id);
      return slot == Slots::none ? Vote<Scalar>{} : votes[slot];
    }
  };

  static Scalar fade(Id bits) {
    static const auto table = [] {
      std::array<Scalar, 2 * NearestRows<Scalar>::long_bits + 1> fades{};
      for (std::size_t i = 0; i < fades.size(); ++i) {
        fades[i] = std::exp(-static_cast<Scalar>(i) / 5);
      }
      return fades;
    }();
    return table[bits];
  }

  Tally labels_;
  Tally sets_;
  Scalar closeness_ = 0;
};

}  // namespace hashcrbm::detail
