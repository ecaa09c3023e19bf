#pragma once

#include <hashcrbm/core/archive.hpp>
#include <string>
#include <vector>

namespace hashcrbm {

/// The input columns and label names of a data set.
class Schema {
 public:
  [[nodiscard]] Index feature_count() const { return std::ssize(feature_names_); }
  [[nodiscard]] const std::vector<std::string>& label_names() const { return label_names_; }

  static void fields(auto& self, Archive auto& archive) {
    archive(self.feature_names_, self.label_names_);
  }

 private:
  std::vector<std::string> feature_names_;
  std::vector<std::string> label_names_;
};

}  // namespace hashcrbm
