#pragma once

#include <algorithm>
#include <cmath>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/id_set.hpp>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/core/random.hpp>

namespace bench {

struct Shape {
  hashcrbm::Index rows = 0;
  hashcrbm::Index features = 0;
  hashcrbm::Index labels = 0;
  int words = 0;  ///< Drawn for each row.
};

/// The sizes of bibtex's training part.
inline constexpr Shape like_bibtex{.rows = 4880, .features = 1836, .labels = 159, .words = 72};

constexpr Shape many_labels(hashcrbm::Index rows, hashcrbm::Index labels = 1000) {
  return {.rows = rows, .features = 10'000, .labels = labels, .words = 40};
}

struct Documents {
  hashcrbm::Features<double> X;
  hashcrbm::Labels Y;
};

/// Tagged bags of words. Tags have very uneven frequencies and about 2.4 to a row, later ones tend
/// to be near the first, and a tenth of a row's words come from its tags' own vocabularies.
inline Documents generate(Shape shape) {
  using hashcrbm::Id;
  hashcrbm::Random random(1);
  const auto uneven = [&](hashcrbm::Index count) {
    return static_cast<Id>(std::pow(random.uniform(), 2) * static_cast<double>(count));
  };
  Documents data{hashcrbm::Features<double>(shape.features), hashcrbm::Labels(shape.labels)};
  data.X.reserve(static_cast<std::size_t>(shape.rows * shape.words));
  hashcrbm::IdSet tags;
  hashcrbm::IdSet words;
  for (hashcrbm::Index row = 0; row < shape.rows; ++row) {
    tags.clear();
    const Id first = uneven(shape.labels);
    tags.insert(first);
    while (random.uniform() < 0.62) {
      tags.insert((first + 1 + uneven(12)) % static_cast<Id>(shape.labels));
    }
    const hashcrbm::Ids on = tags.sorted();
    words.clear();
    for (int i = 0; i < shape.words; ++i) {
      const std::uint64_t own =
          hashcrbm::detail::mix(on[random.below(on.size())] * 8 + random.below(8));
      words.insert(random.uniform() < 0.1 ? static_cast<Id>(own % static_cast<Id>(shape.features))
                                          : uneven(shape.features));
    }
    std::ranges::for_each(words.sorted(), [&](Id word) { data.X.add(word, 1); });
    data.X.end_row();
    data.Y.push_back(on);
  }
  return data;
}

}  // namespace bench
