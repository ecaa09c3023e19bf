#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <hashcrbm/label_models/boosting/binned_column.hpp>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// Stands in for a category that training never saw.
///
/// Where training had rare categories, held-out rows had new ones, and the calibration knows what
/// they get. Elsewhere it has met no such score. There a row gets the mean of the probabilities
/// that it would have with each of some known categories in place of the new one.
template <Real Scalar>
struct NewCategories {
  /// Those with too few rare values. Each has all its values, however many they are.
  std::vector<BinnedColumn> columns;

  /// Scratch space for one thread.
  struct Scratch {
    /// A column in which the row has a new value, and the values that stand in for it.
    std::vector<std::pair<const BinnedColumn*, std::span<const float>>> found;
    std::vector<Id> features;
    std::vector<Scalar> values;
  };

  /// Finds the new values of a row, and returns how many rows stand in for it, or 0.
  std::size_t find(FeatureRow<Scalar> row, Scratch& scratch) const {
    scratch.found.clear();
    std::size_t count = 0;
    for (const BinnedColumn& column : columns) {
      const float value = column.value(row);
      std::span<const float> known = column.values;
      const auto above = std::lower_bound(known.begin(), known.end(), value);
      const bool is_code = column.kind == BinnedColumn::Kind::code;
      if ((above == known.end() || *above != value) && (is_code || value < 0) &&
          !column.is_missing(row)) {
        if (is_code) {  // The order of codes may mean something too, so the nearest stand in.
          const std::size_t near = std::min(max_stand_ins, (known.size() + 1) / 2);
          const std::size_t place = to_size(above - known.begin());
          known =
              known.subspan(std::min(place - std::min(place, near / 2), known.size() - near), near);
        }
        scratch.found.emplace_back(&column, known);
        count = std::max(count, std::min(known.size(), max_stand_ins));
      }
    }
    return scratch.found.size() > 1 ? max_stand_ins : count;
  }

  /// One of the `count` rows that `find` spoke of. It is valid until `scratch` is used again.
  static FeatureRow<Scalar> stand_in(FeatureRow<Scalar> row, std::size_t number, std::size_t count,
                                     Scratch& scratch) {
    auto& [found, features, values] = scratch;
    features.assign(row.columns.begin(), row.columns.end());
    values.assign(row.values.begin(), row.values.end());
    for (std::size_t stride = 1; const auto& [column, known] : found) {
      const float value = known[number * stride % count * known.size() / count];
      stride += 2;  // Each column takes its values in another order.
      for (std::size_t i = 0; i < features.size(); ++i) {
        values[i] = features[i] - column->first < column->count ? 0 : values[i];
      }
      if (column->kind == BinnedColumn::Kind::code) {
        set(column->first, value, scratch);
      } else if (value >= 0) {
        set(column->first + static_cast<Id>(value), column->size, scratch);
      }
    }
    return {features, values};
  }

  [[nodiscard]] bool accepts(Index features) const {
    return std::all_of(columns.begin(), columns.end(), [&](const BinnedColumn& column) {
      const bool is_code = column.kind == BinnedColumn::Kind::code;
      const auto is_safe = [&](float value) {
        return is_code ? std::isfinite(value) : double{value} < column.count;
      };
      return !column.values.empty() && column.count > 0 && std::isfinite(column.size) &&
             std::cmp_less_equal(std::uint64_t{column.first} + column.count, features) &&
             std::all_of(column.values.begin(), column.values.end(), is_safe);
    });
  }

  static void fields(auto& self, Archive auto& archive) { archive(self.columns); }

 private:
  static constexpr std::size_t max_stand_ins = 64;

  static void set(Id feature, Scalar value, Scratch& scratch) {
    auto& [found, features, values] = scratch;
    const auto place =
        std::lower_bound(features.begin(), features.end(), feature) - features.begin();
    if (place == std::ssize(features) || features[to_size(place)] != feature) {
      features.insert(features.begin() + place, feature);
      values.insert(values.begin() + place, 0);
    }
    values[to_size(place)] = value;
  }
};

}  // namespace hashcrbm::detail
