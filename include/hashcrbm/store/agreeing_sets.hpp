#pragma once

#include <algorithm>
#include <hashcrbm/core/labels.hpp>
#include <iterator>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// Narrows an input's support to the label sets that agree with its known labels.
class AgreeingSets {
 public:
  /// Returns the ids of the stored `sets` to score:
  ///
  /// - the `candidates` that agree, if that is all of them or at least `min_candidates`;
  /// - otherwise every stored set that agrees, much as the ball widens;
  /// - and nothing if none does. `edited` then has the candidates with the known labels set right.
  Ids operator()(const LabelSets& sets, Ids candidates, const Labels& known, Index row,
                 std::size_t min_candidates) {
    const auto agrees = [&](Id set) { return known.agrees(row, sets[set]); };
    ids_.clear();
    std::copy_if(candidates.begin(), candidates.end(), std::back_inserter(ids_), agrees);
    if (ids_.size() < std::min(std::max<std::size_t>(min_candidates, 1), candidates.size())) {
      ids_ = first_ids(sets.size());
      std::erase_if(ids_, [&](Id set) { return !agrees(set); });
    }
    if (ids_.empty()) {
      edit(sets, candidates, known, row);
    }
    return ids_;
  }

  [[nodiscard]] const LabelSets& edited() const { return edited_; }

 private:
  void edit(const LabelSets& sets, Ids candidates, const Labels& known, Index row) {
    DistinctLists distinct;
    std::vector<Id> labels;
    for (const Id candidate : candidates) {
      labels.assign(known.on(row).begin(), known.on(row).end());
      for (const Id label : sets[candidate]) {
        if (has_id(known.unknown(row), label)) {
          labels.push_back(label);
        }
      }
      std::sort(labels.data(), labels.data() + labels.size());
      distinct.insert(labels);
    }
    edited_ = std::move(distinct).lists();
  }

  std::vector<Id> ids_;
  LabelSets edited_;
};

}  // namespace hashcrbm::detail
