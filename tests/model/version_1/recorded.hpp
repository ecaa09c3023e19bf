#pragma once

#include <hashcrbm/hashcrbm.hpp>
#include <vector>

// The types that release 0.1.0 saved as the files recorded_*.model.
namespace version_1 {

/// A user's own type around a model, with some inputs and what the model made of them.
template <class Model>
struct Recorded {
  hashcrbm::Options options;
  Model model;
  hashcrbm::Matrix<double> X;
  hashcrbm::Matrix<double> p;
  hashcrbm::Matrix<double> p_given_first_label;

  static void fields(auto& self, hashcrbm::Archive auto& archive) {
    archive(self.options, self.model, self.X, self.p, self.p_given_first_label);
  }
};

/// A user's own retriever: the label sets of the first five rows.
struct FirstSets {
  std::vector<hashcrbm::Id> ids;

  void fit(const hashcrbm::StoredRows<float>& rows, const hashcrbm::RetrievalOptions& /*options*/) {
    ids.assign(rows.set_of_row.begin(), rows.set_of_row.begin() + 5);
  }

  void retrieve(hashcrbm::FeatureRow<float> /*row*/, hashcrbm::IdSet& found) const {
    found.clear();
    found.insert(ids);
  }

  static void fields(auto& self, hashcrbm::Archive auto& archive) { archive(self.ids); }
};

/// For each of `rows`: label 0 is on, and the others are unknown.
inline hashcrbm::Labels first_label_on(hashcrbm::Index rows, hashcrbm::Index labels) {
  hashcrbm::LabelMatrix on = hashcrbm::LabelMatrix::Zero(rows, labels);
  on.col(0).setOnes();
  return hashcrbm::Labels::at_least(on);
}

}  // namespace version_1
