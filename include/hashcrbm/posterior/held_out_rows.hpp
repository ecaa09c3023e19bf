#pragma once

#include <hashcrbm/posterior/open_posterior.hpp>
#include <vector>

namespace hashcrbm::detail {

/// Training rows as new ones would look to the open model: each is scored by a label model that did
/// not train on it, and is not its own neighbour.
template <Real Scalar>
struct HeldOutRows {
  std::vector<Id> rows;  ///< In random order within a fold.
  std::vector<Id> folds;
  Lists<LabelScore<Scalar>> shortlists;
  Lists<Neighbour> neighbours;
  IdLists retrieved;  ///< By a user's retriever, fitted on the other folds.
  std::vector<std::vector<Scalar>> log_frequencies;  ///< By fold: of each label in the other folds.

  [[nodiscard]] std::size_t size() const { return rows.size(); }

  void add(Id row, Id fold, std::span<const LabelScore<Scalar>> shortlist,
           std::span<const Neighbour> nearest, Ids sets) {
    rows.push_back(row);
    folds.push_back(fold);
    shortlists.push_back(shortlist);
    neighbours.push_back(nearest);
    retrieved.push_back(sets);
  }

  void append(const HeldOutRows& more) {
    for (std::size_t i = 0; i < more.size(); ++i) {
      add(more.rows[i], more.folds[i], more.shortlists[i], more.neighbours[i], more.retrieved[i]);
    }
  }

  /// Takes row i up to its support. See `StoredSets` for `withheld`.
  void retrieve(std::size_t i, Ids withheld, OpenPosterior<Scalar>& posterior) const {
    posterior.calibrate(shortlists[i], neighbours[i], log_frequencies[folds[i]]);
    posterior.start_support(retrieved[i]);
    posterior.find_support(neighbours[i], withheld);
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.rows, self.folds, self.shortlists, self.neighbours, self.retrieved);
  }
};

}  // namespace hashcrbm::detail
