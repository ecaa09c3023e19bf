#pragma once

// Seeded data for the tests of the model and its stages.

#include <algorithm>
#include <hashcrbm/core/id_lists.hpp>
#include <hashcrbm/core/random.hpp>
#include <hashcrbm/core/types.hpp>
#include <vector>

namespace support {

using IdVector = std::vector<hashcrbm::Id>;

inline IdVector to_vector(hashcrbm::Ids ids) { return {ids.begin(), ids.end()}; }

/// Entries of mean 0 and the given deviation, of which a share `density` is kept.
template <hashcrbm::Real Scalar = double>
hashcrbm::Matrix<Scalar> random_matrix(hashcrbm::Index rows, hashcrbm::Index cols,
                                       hashcrbm::Random& random, double deviation = 1,
                                       double density = 1) {
  hashcrbm::Matrix<Scalar> X(rows, cols);
  std::generate_n(X.data(), X.size(), [&] {
    return static_cast<Scalar>(random.uniform() < density ? deviation * random.centred() : 0);
  });
  return X;
}

/// Every subset of `labels` labels. Set i has the labels of the bits of i.
inline hashcrbm::LabelSets all_subsets(hashcrbm::Id labels) {
  hashcrbm::LabelSets sets;
  for (hashcrbm::Id mask = 0; mask < 1U << labels; ++mask) {
    IdVector on;
    for (hashcrbm::Id label = 0; label < labels; ++label) {
      if ((mask >> label & 1U) != 0) {
        on.push_back(label);
      }
    }
    sets.push_back(on);
  }
  return sets;
}

struct Task {
  hashcrbm::Matrix<double> X;
  hashcrbm::Matrix<int> Y;
};

/// Label i is on where feature i is positive. The other features are noise.
inline Task sign_task(hashcrbm::Index rows, hashcrbm::Index features, hashcrbm::Index labels,
                      std::uint64_t seed = 1, double density = 1) {
  hashcrbm::Random random(seed);
  Task task{.X = random_matrix(rows, features, random, 1, density), .Y = {}};
  task.Y = (task.X.leftCols(labels).array() > 0).cast<int>();
  return task;
}

/// The share of entries that differ.
inline double error_rate(const hashcrbm::Matrix<int>& a, const hashcrbm::Matrix<int>& b) {
  return static_cast<double>((a.array() != b.array()).count()) / static_cast<double>(a.size());
}

}  // namespace support
