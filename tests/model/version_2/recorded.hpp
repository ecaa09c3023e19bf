#pragma once

#include <hashcrbm/hashcrbm.hpp>

// The types of a user's own that release 0.2.0 saved in the files recorded_*.model.
namespace version_2 {

/// A label model that wraps the library's tree, and halves its scores.
struct HalvedTree {
  hashcrbm::LabelTree<float> tree;

  void fit(const hashcrbm::LabelledRows<float>& rows) { tree.fit(rows); }

  void score(hashcrbm::FeatureRow<float> row, hashcrbm::Shortlist<float>& shortlist) const {
    tree.score(row, shortlist);
    for (auto& entry : shortlist.labels) {
      entry.score /= 2;
    }
  }

  static void fields(auto& self, hashcrbm::Archive auto& archive) { archive(self.tree); }
};

/// A model that samples, with some inputs and what it made of them.
template <class Model>
struct Sampled {
  Model model;
  hashcrbm::Matrix<double> X;
  hashcrbm::Matrix<double> result;

  static void fields(auto& self, hashcrbm::Archive auto& archive) {
    archive(self.model, self.X, self.result);
  }
};

}  // namespace version_2
