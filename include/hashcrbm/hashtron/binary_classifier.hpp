#pragma once

#include <concepts>

namespace hashcrbm {

/// Gives one bit for an input.
template <class C, class Input>
concept BinaryClassifier = requires(const C& classifier, const Input& input) {
  { classifier.classify(input) } -> std::same_as<bool>;
};

}  // namespace hashcrbm
