#pragma once

#include <array>
#include <cmath>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/select.hpp>
#include <hashcrbm/tables/text/terms.hpp>
#include <hashcrbm/tables/values/vocabulary.hpp>
#include <optional>
#include <string_view>
#include <vector>

namespace hashcrbm::detail {

/// Turns texts into features. A term weighs (1 + log count) × idf. The terms of each kind are
/// brought to that kind's length, and then all together to length 1.
class TermWeigher {
 public:
  /// Valid until the next call. Nothing if the text is not UTF-8.
  std::optional<FeatureRow<double>> operator()(std::string_view text,
                                               const Vocabulary& vocabulary) {
    if (!reader_.read(text)) {
      return std::nullopt;
    }
    found_.clear();
    vocabulary.prefetch(reader_.terms());
    for (const std::uint64_t term : reader_.terms()) {
      if (const auto position = vocabulary.find(term)) {
        found_.push_back(Ranked{*position} << 32U | found_.size());
      }
    }
    keep_lowest(found_, found_.size());

    columns_.clear();
    values_.clear();
    std::array<double, term_kinds> squares{};
    for (std::size_t first = 0, end = 0; first < found_.size(); first = end) {
      const auto position = static_cast<Id>(found_[first] >> 32U);
      while (end < found_.size() && found_[end] >> 32U == position) {
        ++end;
      }
      const double repeats = end - first > 1 ? 1 + std::log(static_cast<double>(end - first)) : 1;
      const double value = repeats * static_cast<double>(vocabulary.weight(position));
      columns_.push_back(position);
      values_.push_back(value);
      squares[kind_of(vocabulary.term(position))] += value * value;
    }
    const std::array<double, term_kinds> factors = factors_for(squares);
    for (std::size_t i = 0; i < values_.size(); ++i) {
      values_[i] *= factors[kind_of(vocabulary.term(columns_[i]))];
    }
    return FeatureRow<double>{columns_, values_};
  }

 private:
  /// By `TermKind`.
  static constexpr std::array<double, term_kinds> lengths{1, 1, 0.7, 0.7};

  static std::array<double, term_kinds> factors_for(const std::array<double, term_kinds>& squares) {
    double total = 0;
    for (std::size_t kind = 0; kind < term_kinds; ++kind) {
      total += squares[kind] > 0 ? lengths[kind] * lengths[kind] : 0;
    }
    std::array<double, term_kinds> factors{};
    for (std::size_t kind = 0; kind < term_kinds; ++kind) {
      factors[kind] = squares[kind] > 0 ? lengths[kind] / std::sqrt(squares[kind] * total) : 0;
    }
    return factors;
  }

  TermReader reader_;
  std::vector<Ranked> found_;  // By position in the vocabulary.
  std::vector<Id> columns_;
  std::vector<double> values_;
};

}  // namespace hashcrbm::detail
