#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <hashcrbm/core/archive.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace hashcrbm {

/// How a column becomes features.
enum class Encoding : std::uint8_t {
  number,   ///< One feature, the number itself.
  flag,     ///< One feature, 1 for yes and 0 for no, however they are spelled.
  one_hot,  ///< One feature for each of `InputColumn::values`, 1 in the rows that have the value.
};

/// A column that the model reads.
struct InputColumn {
  std::string name;
  Encoding encoding = Encoding::number;
  std::vector<std::string> values = {};
  std::vector<double> fill = {0};  ///< The features of a row whose value is missing.

  [[nodiscard]] std::size_t feature_count() const {
    return encoding == Encoding::one_hot ? values.size() : 1;
  }

  [[nodiscard]] bool is_consistent() const {
    for (const double value : fill) {
      if (!std::isfinite(value)) {
        return false;
      }
    }
    return encoding <= Encoding::one_hot && fill.size() == feature_count();
  }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.name, self.encoding, self.values, self.fill);
  }
};

/// What a label's two values are called, where that is not a spelling of no and yes.
struct LabelWords {
  std::string off;
  std::string on;

  static void fields(auto& self, Archive auto& archive) { archive(self.off, self.on); }
};

/// A column that lists each row's labels by name.
struct TagColumn {
  std::string name;
  std::string separator;

  static void fields(auto& self, Archive auto& archive) { archive(self.name, self.separator); }
};

/// The indices `first`, `first` + 1, ... of things that have no names.
struct Numbered {
  Id first = 0;
  Id count = 0;

  [[nodiscard]] bool contains(Id index) const { return index >= first && index - first < count; }

  static void fields(auto& self, Archive auto& archive) { archive(self.first, self.count); }
};

/// The columns of a training file, as far as is needed to read a later file the same way.
class Schema {
 public:
  Schema() = default;

  /// The features are those of each input in turn.
  void add_input(InputColumn input) {
    detail::require(input.is_consistent(), "the column ", input.name,
                    " needs one finite fill value for each of its features");
    inputs_.push_back(std::move(input));
  }

  void add_label(std::string name, std::optional<LabelWords> words = std::nullopt) {
    label_names_.push_back(std::move(name));
    label_words_.push_back(std::move(words));
  }

  /// The labels are listed in this column, and have none of their own.
  void set_tag_column(TagColumn column) { tag_column_ = std::move(column); }

  /// Features known by index, as in LIBSVM. They come after those of the inputs.
  void set_numbered_features(Numbered features) { numbered_features_ = features; }

  /// Records a column that is neither an input nor a label.
  void leave_out(std::string name) { left_out_.push_back(std::move(name)); }

  [[nodiscard]] Index feature_count() const {
    std::size_t count = numbered_features_.count;
    for (const InputColumn& input : inputs_) {
      count += input.feature_count();
    }
    return static_cast<Index>(count);
  }

  [[nodiscard]] const std::vector<InputColumn>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<std::string>& label_names() const { return label_names_; }
  [[nodiscard]] const std::vector<std::string>& left_out() const { return left_out_; }

  [[nodiscard]] const std::optional<TagColumn>& tag_column() const { return tag_column_; }
  [[nodiscard]] Numbered numbered_features() const { return numbered_features_; }

  [[nodiscard]] const std::optional<LabelWords>& label_words(std::size_t label) const {
    return label_words_[label];
  }

  static void fields(auto& self, Archive auto& archive) {
    archive.sections("Schema", [&](auto section) {
      section("inputs", self.inputs_);
      section("label_names", self.label_names_);
      section("label_words", self.label_words_);
      section("left_out", self.left_out_);
      section("tag_column", self.tag_column_);
      section("numbered_features", self.numbered_features_);
    });
    archive.require(std::ranges::all_of(self.inputs_, &InputColumn::is_consistent) &&
                        self.label_words_.size() == self.label_names_.size(),
                    "its description of the columns is inconsistent");
  }

 private:
  std::vector<InputColumn> inputs_;
  std::vector<std::string> label_names_;
  std::vector<std::optional<LabelWords>> label_words_;
  std::vector<std::string> left_out_;
  std::optional<TagColumn> tag_column_;
  Numbered numbered_features_;
};

}  // namespace hashcrbm
