#pragma once

#include <hashcrbm/boltzmann/deep_belief_network.hpp>
#include <hashcrbm/boltzmann/full_crbm.hpp>
#include <hashcrbm/boltzmann/time_series_crbm.hpp>
#include <hashcrbm/model/hash_crbm.hpp>

/// Compiles the models' training and prediction, and `HashCRBM`'s file, for one scalar type.
/// `FactoredCRBM` and `DeepBoltzmannMachine` are left to the files that use them.
///
/// Define `HASHCRBM_SHARED_FLOAT` in a whole program, and no file compiles them for `float` but the
/// one that says `HASHCRBM_INSTANCES(template, float)`. The CMake target `hashcrbm::shared_float`
/// does both. The same goes for `double`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are keywords and types
#define HASHCRBM_INSTANCES(keywords, Scalar)          \
  keywords class hashcrbm::detail::Engine<Scalar>;    \
  keywords class hashcrbm::FullCRBM<Scalar>;          \
  keywords class hashcrbm::RBM<Scalar>;               \
  keywords class hashcrbm::DeepBeliefNetwork<Scalar>; \
  keywords class hashcrbm::TimeSeriesCRBM<Scalar>;
// NOLINTEND(bugprone-macro-parentheses)
