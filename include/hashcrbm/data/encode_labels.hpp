#pragma once

#include <cstdint>
#include <hashcrbm/core/id_set.hpp>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/data/column_match.hpp>
#include <hashcrbm/data/name_index.hpp>
#include <hashcrbm/data/schema.hpp>
#include <hashcrbm/data/table.hpp>
#include <hashcrbm/data/tags.hpp>
#include <hashcrbm/data/text.hpp>
#include <hashcrbm/data/value_index.hpp>
#include <optional>
#include <string>
#include <vector>

namespace hashcrbm {
namespace detail {

/// Says whether the cells of one label's column are on.
class LabelEncoder {
 public:
  LabelEncoder(const std::optional<LabelWords>& words, const Column& column)
      : column_(&column), has_words_(words.has_value()) {
    if (words) {
      words_ = ValueIndex({words->off, words->on});
      allowed_ = excerpt(words->off) + " or " + excerpt(words->on);
    }
  }

  [[nodiscard]] bool is_unknown(double cell) const {
    return Cell::is_missing(cell) || (!column_->declared && column_->type == ColumnType::nominal &&
                                      is_missing_word(column_->values[static_cast<Id>(cell)]));
  }

  /// Nothing if the cell is neither on nor off.
  [[nodiscard]] std::optional<bool> is_on(double cell) const {
    if (column_->type == ColumnType::numeric) {
      return has_words_ ? is_second(words_.find(cell)) : as_flag(cell);
    }
    const std::string& name = column_->values[static_cast<Id>(cell)];
    return has_words_ ? is_second(words_.find(name)) : parse_flag(name);
  }

  /// The values that `is_on` knows, for a message.
  [[nodiscard]] const std::string& allowed() const { return allowed_; }

 private:
  static std::optional<bool> is_second(std::optional<Id> position) {
    return position ? std::optional(*position == 1) : std::nullopt;
  }

  const Column* column_;
  bool has_words_;
  ValueIndex words_;  // Off is at 0 and on at 1.
  std::string allowed_ = "0 or 1";
};

/// The labels of a table whose rows list them in one column. `unseen` counts the tags that are no
/// label of `schema`.
inline Labels encode_tags(const Table& table, const Schema& schema, const TagColumn& tags,
                          std::size_t& unseen) {
  NameIndex label_of;
  for (const std::string& name : schema.label_names()) {
    label_of.insert(name, label_of.size());
  }
  const std::optional<Id> column_id = ColumnFinder(table, schema).find(tags.name);
  const std::vector<Id> all = first_ids(schema.label_names().size());
  Labels Y(std::ssize(all));
  IdSet on;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double cell = column_id ? table.at(row, *column_id) : Cell::missing;
    if (!column_id || Cell::is_missing(cell)) {
      Y.push_back({}, all);
      continue;
    }
    const Column& column = table.columns()[*column_id];
    const std::string list =
        column.type == ColumnType::nominal ? column.values[static_cast<Id>(cell)] : message(cell);
    on.clear();
    for (const std::string_view tag : split_tags(list, tags.separator)) {
      if (const auto label = label_of.find(tag)) {
        on.insert(*label);
      } else {
        ++unseen;
      }
    }
    Y.push_back(on.sorted());
  }
  return Y;
}

}  // namespace detail

/// How many times a table's rows list a label that training did not see. No model can predict
/// those, and `encode_labels` leaves them out.
inline std::size_t count_unseen_labels(const Table& table, const Schema& schema) {
  std::size_t unseen = 0;
  if (const auto& tags = schema.tag_column()) {
    detail::encode_tags(table, schema, *tags, unseen);
  }
  return unseen;
}

/// What it means when a table has no column for a label.
enum class AbsentLabels : std::uint8_t { refused, unknown };

/// The labels of a table's rows. Columns and their values are found by name, in any order. A
/// missing value is an unknown label.
inline Labels encode_labels(const Table& table, const Schema& schema,
                            AbsentLabels absent_labels = AbsentLabels::refused) {
  detail::ColumnMatch match(table, schema, "label");
  if (const auto& tags = schema.tag_column()) {
    if (absent_labels == AbsentLabels::refused || match.has(tags->name)) {
      match.want(tags->name);
    }
    std::size_t unseen = 0;
    return detail::encode_tags(table, schema, *tags, unseen);
  }
  std::vector<detail::LabelEncoder> encoders;
  std::vector<Id> present;
  std::vector<Id> absent;
  for (Id label = 0; label < schema.label_names().size(); ++label) {
    const std::string& name = schema.label_names()[label];
    if (absent_labels == AbsentLabels::unknown && !match.has(name)) {
      absent.push_back(label);
      continue;
    }
    present.push_back(label);
    encoders.emplace_back(schema.label_words(label), match.want(name));
    if (encoders.back().is_on(0).value_or(true)) {
      match.visit_zeros();
    }
  }

  Labels Y(std::ssize(schema.label_names()));
  IdSet on;
  IdSet unknown;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    on.clear();
    unknown.clear();
    unknown.insert(absent);
    match.for_each_cell(row, [&](Id wanted, Cell cell) {
      if (encoders[wanted].is_unknown(cell.value)) {
        unknown.insert(present[wanted]);
        return;
      }
      const std::optional<bool> is_on = encoders[wanted].is_on(cell.value);
      if (!is_on) {
        table.fail_at_cell(table.line(row), cell.column, "a label must be ",
                           encoders[wanted].allowed(), ", but this is ",
                           detail::cell_text(table.columns()[cell.column], cell.value));
      }
      if (*is_on) {
        on.insert(present[wanted]);
      }
    });
    Y.push_back(on.sorted(), unknown.sorted());
  }
  return Y;
}

}  // namespace hashcrbm
