#pragma once

#include <algorithm>
#include <functional>
#include <hashcrbm/core/labels.hpp>
#include <iterator>
#include <utility>
#include <vector>

namespace hashcrbm {

/// Narrows an input's support to the label sets that agree with its known labels.
class AgreeingSets {
 public:
  /// Returns the ids of the stored `sets` to score:
  ///
  /// - the `candidates` that agree, if that is all of them or at least `enough`;
  /// - otherwise every stored set that agrees, much as the ball widens;
  /// - and nothing if none does. `edited` then has the candidates with the known labels set right.
  Ids operator()(const LabelSets& sets, Ids candidates, const Labels& known, Index row,
                 std::size_t enough) {
    const auto agrees = [&](Id set) { return known.agrees(row, sets[set]); };
    ids_.clear();
    std::ranges::copy_if(candidates, std::back_inserter(ids_), agrees);
    if (ids_.size() < std::min(std::max<std::size_t>(enough, 1), candidates.size())) {
      ids_ = detail::first_ids(sets.size());
      std::erase_if(ids_, std::not_fn(agrees));
    }
    if (ids_.empty()) {
      edit(sets, candidates, known, row);
    }
    return ids_;
  }

  [[nodiscard]] const LabelSets& edited() const { return edited_; }

 private:
  void edit(const LabelSets& sets, Ids candidates, const Labels& known, Index row) {
    detail::DistinctLists distinct;
    std::vector<Id> labels;
    for (const Id candidate : candidates) {
      labels.assign(known.on(row).begin(), known.on(row).end());
      std::ranges::set_intersection(sets[candidate], known.unknown(row),
                                    std::back_inserter(labels));
      std::ranges::sort(labels);
      distinct.insert(labels);
    }
    edited_ = std::move(distinct).lists();
  }

  std::vector<Id> ids_;
  LabelSets edited_;
};

}  // namespace hashcrbm
