#pragma once

#include <algorithm>
#include <hashcrbm/data/column_kind.hpp>
#include <hashcrbm/data/label_selection.hpp>
#include <hashcrbm/data/schema.hpp>
#include <hashcrbm/data/table.hpp>
#include <hashcrbm/data/tags.hpp>
#include <hashcrbm/data/text.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace hashcrbm {
namespace detail {

/// The cells of one column that are not missing.
struct KnownCells {
  std::size_t zeros = 0;
  std::vector<double> others;
};

inline std::vector<KnownCells> known_cells(const Table& table) {
  std::vector<KnownCells> columns(table.columns().size(), {.zeros = table.rows(), .others = {}});
  for (std::size_t row = 0; row < table.rows(); ++row) {
    table.for_each_stored(row, [&](Cell cell) {
      if (cell.column < columns.size()) {
        --columns[cell.column].zeros;
      }
    });
  }
  for (KnownCells& column : columns) {
    column.others.reserve(table.rows() - column.zeros);
  }
  for (std::size_t row = 0; row < table.rows(); ++row) {
    table.for_each_stored(row, [&](Cell cell) {
      if (cell.column < columns.size() && !Cell::is_missing(cell.value)) {
        columns[cell.column].others.push_back(cell.value);
      }
    });
  }
  return columns;
}

/// Whether a column's name and its values both say that it names the rows.
inline bool is_identifier(const Column& column, const KnownCells& cells) {
  if (!is_identifier_name(column.name) || cells.zeros > 1 + cells.others.size() / 10 ||
      cells.zeros + cells.others.size() < 3) {
    return false;
  }
  std::vector<double> values = cells.others;
  std::sort(values.data(), values.data() + values.size());
  std::size_t repeats = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] != std::floor(values[i])) {
      return false;
    }
    repeats += i > 0 && values[i] == values[i - 1] ? 1U : 0U;
  }
  // Rows that were sampled with repeats, or joined, repeat a few identifiers.
  return 10 * repeats <= values.size();
}

/// The lower median, which outliers cannot move, or 0 if no cell is known.
inline double median_cell(KnownCells cells) {
  std::vector<double>& others = cells.others;
  if (others.empty()) {
    return 0;
  }
  std::size_t negative = 0;
  for (const double value : others) {
    negative += value < 0 ? 1U : 0U;
  }
  std::size_t rank = (cells.zeros + others.size() - 1) / 2;
  if (rank >= negative + cells.zeros) {
    rank -= cells.zeros;
  } else if (rank >= negative) {
    return 0;
  }
  std::nth_element(others.data(), others.data() + rank, others.data() + others.size());
  return others[rank];
}

/// Whether every value spells yes or no. A column that mixes t or f with y or n does not: its
/// letters are codes for something else, such as "f" and "n" for two colours.
inline bool is_flag_column(const Column& column) {
  bool has_t_or_f = false;
  bool has_y_or_n = false;
  for (const std::string& value : column.values) {
    if (!parse_flag(value) && (column.declared || !is_missing_word(value))) {
      return false;
    }
    has_t_or_f = has_t_or_f || is_any_word(value, {"t", "f"});
    has_y_or_n = has_y_or_n || is_any_word(value, {"y", "n"});
  }
  return !has_t_or_f || !has_y_or_n;
}

/// `counts` has the rows of each value. Nothing if all of them are missing.
inline std::optional<InputColumn> flag_input(const Column& column,
                                             const std::vector<std::size_t>& counts) {
  std::size_t yes = 0;
  std::size_t no = 0;
  for (std::size_t value = 0; value < counts.size(); ++value) {
    if (const auto flag = parse_flag(column.values[value])) {
      (*flag ? yes : no) += counts[value];
    }
  }
  if (yes + no == 0) {
    return std::nullopt;
  }
  return InputColumn{
      .name = column.name, .encoding = Encoding::flag, .fill = {yes > no ? 1.0 : 0.0}};
}

/// Whether at least half of the rows that have a value pass `test`.
inline bool holds_mostly(const Column& column, const std::vector<std::size_t>& counts,
                         bool (*test)(std::string_view)) {
  std::size_t passed = 0;
  std::size_t tested = 0;
  for (std::size_t value = 0; value < counts.size(); ++value) {
    tested += is_missing_word(column.values[value]) ? 0 : counts[value];
    passed += test(column.values[value]) ? counts[value] : 0;
  }
  return passed > 0 && 2 * passed >= tested;
}

/// Nothing for a column that cannot tell a model anything: one that is empty, or names the rows.
inline std::optional<InputColumn> nominal_input(const Table& table, Id column_id,
                                                const KnownCells& cells) {
  const Column& column = table.columns()[column_id];
  std::vector<std::size_t> counts(column.values.size());
  counts.front() = cells.zeros;
  for (const double position : cells.others) {
    ++counts[static_cast<std::size_t>(position)];
  }
  if (is_flag_column(column)) {
    return flag_input(column, counts);
  }

  // In fewer rows, the values of an ordinary column may all differ by chance.
  constexpr std::size_t min_rows_for_identifiers = 20;
  const std::size_t known = cells.zeros + cells.others.size();
  if (!column.declared && holds_mostly(column, counts, looks_like_number)) {
    fail_at_word(table, column_id);
  }
  std::size_t unique = 0;
  std::size_t mode = 0;
  for (std::size_t value = 0; value < counts.size(); ++value) {
    unique += counts[value] == 1 ? 1U : 0U;
    mode = counts[value] > counts[mode] ? value : mode;
  }
  if (known == 0 || (5 * unique > 4 * known && known >= min_rows_for_identifiers) ||
      (!column.declared && holds_mostly(column, counts, looks_like_date))) {
    return std::nullopt;
  }
  // A value that most rows have gets no feature: the others imply it, and it would make sparse data
  // dense. It keeps its feature if another value differs only in case, or it would be read as that.
  const std::string mode_in_lower_case = lower_case(column.values[mode]);
  std::size_t spellings = 0;
  for (const std::string& value : column.values) {
    spellings += is_word(value, mode_in_lower_case) ? 1U : 0U;
  }
  const bool mode_is_implied = 2 * counts[mode] > known && counts[mode] < known && spellings == 1;
  InputColumn input{.name = column.name, .encoding = Encoding::one_hot, .fill = {}};
  for (std::size_t value = 0; value < counts.size(); ++value) {
    if (counts[value] > 0 && (value != mode || !mode_is_implied)) {
      input.values.push_back(column.values[value]);
      input.fill.push_back(value == mode ? 1 : 0);
    }
  }
  return input;
}

inline std::optional<InputColumn> infer_input(const Table& table, Id column_id, KnownCells cells) {
  const Column& column = table.columns()[column_id];
  if (column.type == ColumnType::text || cells.zeros + cells.others.size() == 0 ||
      is_identifier(column, cells)) {
    return std::nullopt;
  }
  if (column.type == ColumnType::numeric) {
    return InputColumn{.name = column.name, .fill = {median_cell(std::move(cells))}};
  }
  return nominal_input(table, column_id, cells);
}

/// For a label of two declared values other than no and yes. Of two numbers the larger is on. Of
/// two words the second is, as in Weka, unless the first spells yes or the second no.
inline std::optional<LabelWords> infer_label_words(const Column& column) {
  // Where no declaration gives the words an order, which one is on would be a guess.
  if (!column.declared || column.values.size() != 2 || is_flag_column(column)) {
    return std::nullopt;
  }
  const std::string& first = column.values.front();
  const std::string& second = column.values.back();
  const auto first_number = parse_number(first);
  const auto second_number = parse_number(second);
  const bool first_is_on = first_number && second_number ? *first_number > *second_number
                                                         : parse_flag(first).value_or(false) ||
                                                               !parse_flag(second).value_or(true);
  return first_is_on ? LabelWords{.off = second, .on = first}
                     : LabelWords{.off = first, .on = second};
}

}  // namespace detail

/// Decides from a training table how each column is read. Inputs and labels keep the table's order.
///
/// - A numeric column is one feature, and its median fills in for a missing value.
/// - A nominal column of yes and no is one feature. Any other has one for each value that occurs,
///   except a value that most rows have. The commonest value fills in for a missing one.
/// - Text, dates and identifiers are left out, as is a nominal column whose values seldom repeat.
/// - If the only label column has words or lists in it, and no declaration, it lists tags.
inline Schema infer_schema(const Table& table, const LabelSelection& labels) {
  const std::vector<bool> is_label = detail::label_mask(table, labels);
  if (table.rows() == 0) {
    table.fail("it has no rows");
  }
  std::size_t label_columns = 0;
  for (const bool label : is_label) {
    label_columns += label ? 1U : 0U;
  }
  if (label_columns > max_labels) {
    table.fail("it has ", label_columns, " labels, and the limit is ", max_labels);
  }
  std::vector<detail::KnownCells> cells = detail::known_cells(table);
  Schema schema;
  for (Id i = 0; i < is_label.size(); ++i) {
    const Column& column = table.columns()[i];
    if (is_label[i] && label_columns == 1 && detail::lists_tags(table, column)) {
      detail::infer_tags(table, i, schema);
    } else if (is_label[i]) {
      schema.add_label(column.name, detail::infer_label_words(column));
    } else if (auto input = detail::infer_input(table, i, std::move(cells[i]))) {
      schema.add_input(std::move(*input));
    } else {
      schema.leave_out(column.name);
    }
  }
  if (schema.label_names().empty()) {
    table.fail("no column is chosen as a label");
  }
  if (table.numbered()) {
    schema.set_numbered_features(table.numbered()->features);
  }
  if (schema.feature_count() == 0) {
    table.fail("it has no numeric or nominal column to learn from, beside the labels");
  }
  return schema;
}

}  // namespace hashcrbm
