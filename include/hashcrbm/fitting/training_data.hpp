#pragma once

#include <hashcrbm/core/blocks.hpp>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/labels.hpp>
#include <vector>

namespace hashcrbm::detail {

/// The scaled inputs, their labels and the distinct label sets.
template <Real Scalar>
struct TrainingData {
  Features<Scalar> X;
  Labels Y;
  LabelSets sets;
  std::vector<Id> set_of_row;
  std::vector<Block> blocks = {};
};

}  // namespace hashcrbm::detail
