#pragma once

#include <hashcrbm/tables/columns/schema.hpp>
#include <hashcrbm/tables/values/decimal.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace hashcrbm::detail {

/// Watches the numbers of a file for one such as 2,500 or 1.234, whose mark may separate thousands.
/// It is read as a decimal mark or refused, so other rows can never change its value.
class DecimalMarks {
 public:
  struct Doubt {
    std::size_t row = 0;
    Id column = 0;
    std::string cause;
  };

  DecimalMarks(Conventions conventions, bool has_semicolons)
      : conventions_(conventions), has_semicolons_(has_semicolons) {}

  /// `input` is the one that reads the number.
  void note(std::string_view number, const InputColumn& input, std::size_t row, Id column) {
    for (Mark* const mark : {&point_, &comma_}) {
      if (could_be_thousands(number, mark->sign)) {
        mark->is_among_whole = mark->is_among_whole || input.is_whole;
        if (!mark->doubt) {
          mark->doubt = {row, column,
                         message("the mark in ", excerpt(number),
                                 " may separate thousands: write every number like 1234.5")};
        }
      } else {
        mark->is_sure = mark->is_sure || has(number, mark->sign);
      }
    }
  }

  /// The first number that has no sure reading. A comma is decimal only with evidence for that, and
  /// both marks are ambiguous in a file that has both.
  [[nodiscard]] std::optional<Doubt> doubt() const {
    const bool commas_are_decimal = conventions_.of_version_1
                                        ? has_semicolons_ || comma_.is_sure
                                        : (conventions_.decimal_comma || has_semicolons_) &&
                                              !point_.occurs() && !comma_.is_among_whole;
    if (comma_.doubt && !commas_are_decimal) {
      return comma_.doubt;
    }
    const bool avoids_points =
        has_semicolons_ && !point_.is_sure && (conventions_.decimal_comma || point_.is_among_whole);
    return avoids_points || comma_.occurs() ? point_.doubt : std::nullopt;
  }

 private:
  struct Mark {
    char sign = '.';
    bool is_sure = false;         // Whether some number has it where it can only be decimal.
    bool is_among_whole = false;  // Whether it is in doubt in a column of whole numbers.
    std::optional<Doubt> doubt = {};

    [[nodiscard]] bool occurs() const { return is_sure || doubt; }
  };

  Conventions conventions_;
  bool has_semicolons_;
  Mark point_{'.'};
  Mark comma_{','};
};

}  // namespace hashcrbm::detail
