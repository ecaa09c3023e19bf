#pragma once

#include <hashcrbm/engine/train_contrastive.hpp>
#include <hashcrbm/engine/train_restricted.hpp>
#include <hashcrbm/hashing/principal_axes.hpp>
#include <hashcrbm/scoring/product_scorer.hpp>

/// The templates that take longest to compile. None depends on the code width.
///
/// Define `HASHCRBM_SHARED_FLOAT` in a whole program to have them compiled once, in one source file
/// that says `HASHCRBM_INSTANCES(template, float)`. The CMake target `hashcrbm::shared_float` does
/// both. The same goes for `double`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are keywords and types
#define HASHCRBM_INSTANCES(keywords, Scalar)                                                   \
  namespace hashcrbm {                                                                         \
  keywords Matrix<Scalar> principal_axes(const Features<Scalar>&, Index, std::uint64_t);       \
  keywords Trained<Scalar> train_restricted<Scalar, ProductScorer<Scalar>>(                    \
      const TrainingData<Scalar>&, const FoldMaker&, const Options&, const ProgressCallback&); \
  keywords Sampled<Scalar> train_contrastive(const Features<Scalar>&, const Features<Scalar>&, \
                                             Visible, const SamplingOptions&,                  \
                                             const ProgressCallback&,                          \
                                             const WeightsCallback<Scalar>&);                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

#ifdef HASHCRBM_SHARED_FLOAT
HASHCRBM_INSTANCES(extern template, float)
#endif
#ifdef HASHCRBM_SHARED_DOUBLE
HASHCRBM_INSTANCES(extern template, double)
#endif
