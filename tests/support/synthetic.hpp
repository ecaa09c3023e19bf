#pragma once

// Seeded data for the tests of the model and its stages.

#include <algorithm>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/id_set.hpp>
#include <hashcrbm/core/labels.hpp>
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

struct SparseTask {
  hashcrbm::Features<float> X;
  hashcrbm::Labels Y;
};

/// Each row has `each` labels, the feature of the same number for each, and three of 500 others.
inline SparseTask keyword_task(hashcrbm::Index rows, hashcrbm::Id labels, std::size_t each,
                               std::uint64_t seed) {
  hashcrbm::Random random(seed);
  const auto count = static_cast<hashcrbm::Index>(labels);
  SparseTask task{hashcrbm::Features<float>(count + 500), hashcrbm::Labels(count)};
  hashcrbm::IdSet words;
  for (hashcrbm::Index row = 0; row < rows; ++row) {
    words.clear();
    while (words.size() < each + 3) {
      words.insert(static_cast<hashcrbm::Id>(words.size() < each ? random.below(labels)
                                                                 : labels + random.below(500)));
    }
    for (const hashcrbm::Id word : words.sorted()) {
      task.X.add(word, 1);
    }
    task.X.end_row();
    task.Y.push_back(words.sorted().first(each));
  }
  return task;
}

/// The share of entries that differ.
inline double error_rate(const hashcrbm::Matrix<int>& a, const hashcrbm::Matrix<int>& b) {
  return static_cast<double>((a.array() != b.array()).count()) / static_cast<double>(a.size());
}

}  // namespace support
