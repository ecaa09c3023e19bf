#pragma once

#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/tables/columns/schema.hpp>

namespace hashcrbm {

/// Inputs and labels, with the names of their columns.
struct Dataset {
  Schema schema;
  Features<double> X;
  Labels Y;
};

}  // namespace hashcrbm
