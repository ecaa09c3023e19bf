#pragma once

#include <hashcrbm/core/features.hpp>
#include <hashcrbm/data/column_match.hpp>
#include <hashcrbm/data/schema.hpp>
#include <hashcrbm/data/table.hpp>
#include <hashcrbm/data/text.hpp>
#include <hashcrbm/data/value_index.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace hashcrbm {
namespace detail {

/// Turns the cells of one column into the features of one input. The two need not have the same
/// type: one file may declare as nominal what another declares as numeric.
class InputEncoder {
 public:
  InputEncoder(const InputColumn& input, const Column& column, Id first_feature)
      : input_(&input),
        column_(&column),
        first_(first_feature),
        known_(input.values),
        in_lower_case_(lower_cased(input.values)) {
    for (Id i = 0; i < input.fill.size(); ++i) {
      if (input.fill[i] != 0) {
        fill_.push_back({first_ + i, input.fill[i]});
      }
    }
  }

  /// Adds the cell's non-zero features. False if it is a word where a number is needed.
  bool append(double cell, std::vector<Cell>& features) const {
    if (is_missing(cell)) {
      for (const Cell feature : fill_) {
        features.push_back(feature);
      }
      return true;
    }
    return column_->type == ColumnType::nominal
               ? append_value(std::string_view(column_->values[static_cast<Id>(cell)]), features)
               : append_value(cell, features);
  }

  [[nodiscard]] bool ignores_zero() const {
    std::vector<Cell> features;
    return append(0, features) && features.empty();
  }

 private:
  /// "NA" is missing among numbers, but a value like any other among words.
  [[nodiscard]] bool is_missing(double cell) const {
    return Cell::is_missing(cell) || (input_->encoding != Encoding::one_hot && !column_->declared &&
                                      column_->type == ColumnType::nominal &&
                                      is_missing_word(column_->values[static_cast<Id>(cell)]));
  }

  static std::optional<bool> flag(double number) { return as_flag(number); }
  static std::optional<bool> flag(std::string_view name) { return parse_flag(name); }

  static std::optional<double> number(double value) { return value; }
  static std::optional<double> number(std::string_view name) {
    const auto parsed = parse_number(name);
    const auto yes = parsed ? std::nullopt : parse_flag(name);
    return yes ? std::optional<double>(*yes ? 1.0 : 0.0) : parsed;
  }

  static std::vector<std::string> lower_cased(std::vector<std::string> values) {
    for (std::string& value : values) {
      value = lower_case(value);
    }
    return values;
  }

  [[nodiscard]] std::optional<Id> find(double number) const { return known_.find(number); }

  /// A word that training did not see may be one that it did, in another case.
  [[nodiscard]] std::optional<Id> find(std::string_view name) const {
    const auto exact = known_.find(name);
    return exact ? exact : in_lower_case_.find(lower_case(std::string(name)));
  }

  /// A nominal value that training did not see sets no feature.
  template <class Value>
  bool append_value(Value value, std::vector<Cell>& features) const {
    if (input_->encoding == Encoding::one_hot) {
      if (const auto position = find(value)) {
        features.push_back({first_ + *position, 1});
      }
    } else if (input_->encoding == Encoding::flag) {
      if (flag(value).value_or(false)) {
        features.push_back({first_, 1});
      }
    } else if (const auto parsed = number(value); !parsed) {
      return false;
    } else if (*parsed != 0) {
      features.push_back({first_, *parsed});
    }
    return true;
  }

  const InputColumn* input_;
  const Column* column_;
  Id first_;
  ValueIndex known_;
  ValueIndex in_lower_case_;
  std::vector<Cell> fill_;
};

}  // namespace detail

/// The features of a table's rows. Columns and nominal values are found by name, in any order, and
/// columns that are no input of `schema`, such as labels, are not looked at.
inline Features<double> encode_features(const Table& table, const Schema& schema) {
  detail::ColumnMatch match(table, schema, "input");
  std::vector<detail::InputEncoder> encoders;
  Id feature_count = 0;
  for (const InputColumn& input : schema.inputs()) {
    if (!encoders.emplace_back(input, match.want(input.name), feature_count).ignores_zero()) {
      match.visit_zeros();
    }
    feature_count += static_cast<Id>(input.feature_count());
  }

  const Numbered numbered = schema.numbered_features();
  if (numbered.count > 0 && !table.numbered()) {
    table.fail("the model was trained on a LIBSVM file, and knows its features only by index");
  }
  const Id first_numbered = std::exchange(feature_count, feature_count + numbered.count);

  // A sparse entry takes 12 bytes and a dense one 8.
  const std::size_t entries = table.rows() * feature_count;
  const bool dense = 3 * table.stored_cells() >= 2 * entries;
  Features<double> X(static_cast<Index>(feature_count), dense ? Storage::dense : Storage::sparse);
  X.reserve(dense ? entries : table.stored_cells());

  std::vector<Cell> features;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    features.clear();
    match.for_each_cell(row, [&](Id input, Cell cell) {
      if (!encoders[input].append(cell.value, features)) {
        table.fail_at_cell(table.line(row), cell.column, "the model needs a number, not ",
                           detail::cell_text(table.columns()[cell.column], cell.value));
      }
    });
    if (numbered.count > 0) {  // Indices outside the training file's range are ignored.
      table.for_each_stored(row, [&](Cell cell) {
        const auto named = static_cast<Id>(table.columns().size());
        if (cell.column >= named && numbered.contains(cell.column - named)) {
          features.push_back({first_numbered + cell.column - named - numbered.first, cell.value});
        }
      });
    }
    detail::sort_by_column(features);
    for (const Cell feature : features) {
      X.add(feature.column, feature.value);
    }
    X.end_row();
  }
  return X;
}

}  // namespace hashcrbm
