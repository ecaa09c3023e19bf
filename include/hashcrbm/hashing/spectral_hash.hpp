#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <hashcrbm/core/archive.hpp>
#include <hashcrbm/core/quantile.hpp>
#include <hashcrbm/hashing/hasher.hpp>
#include <hashcrbm/hashing/principal_axes.hpp>
#include <numbers>
#include <vector>

namespace hashcrbm {

/// Spectral hashing (Weiss, Torralba and Fergus 2008).
///
/// The input is projected on its principal axes. Axis i spans [loᵢ, loᵢ + Rᵢ] and has the modes
/// k = 1, 2, ... of frequency kπ / Rᵢ. The modes of lowest frequency give one bit each:
///
///     cos(kπ (xᵢ − loᵢ) / Rᵢ) > 0
///
/// A long axis gives several bits, so a code may have more bits than the input has features. If
/// all rows are the same, every code is 0.
template <Real Scalar, int Bits>
  requires CodeWidth<Bits>
class SpectralHash {
 public:
  void fit(const Features<Scalar>& X, const HashOptions& options = {}) {
    const int bits = detail::code_width<Bits>(options.code_bits);
    detail::require(X.rows() > 0, "SpectralHash::fit: X has no rows");
    std::vector<Id> rows = representative_rows(X, options);
    const Features<Scalar> sample = X.select(rows);
    // Axes cost more to find than ranges do, and need fewer rows. The published method takes all.
    if (options.ranges == Ranges::robust && rows.size() > rows_for_axes) {
      Random(options.seed).shuffle(rows);
      rows.resize(rows_for_axes);
    }

    SpectralHash fitted;
    fitted.bits_ = bits;
    fitted.ranges_ = options.ranges;
    fitted.axes_ = detail::principal_axes(X.select(rows), bits, options.seed);
    fitted.choose_modes(fitted.sorted_projections(sample));
    *this = std::move(fitted);
  }

  [[nodiscard]] Code<Bits> encode(FeatureRow<Scalar> row) const {
    detail::require(bits_ > 0, "SpectralHash::encode: call fit first");
    row.require_within(features());
    // Any shorter, and GCC warns falsely that the product's widest blocks overrun it.
    std::array<Scalar, std::max(Code<Bits>::capacity, 8 * detail::simd_width<Scalar>)> x{};
    row.add_product(axes_, std::span(x).first(detail::to_size(axes_.cols())));
    Code<Bits> code;
    for (std::size_t bit = 0; const Mode& mode : modes_) {
      double position = (static_cast<double>(x[mode.axis]) - mode.low) / mode.length;
      if (ranges_ == Ranges::robust) {  // Otherwise the cosine would wrap around beyond the ends.
        position = std::clamp(position, 0.0, 1.0);
      }
      code.words[bit / 64] |= std::uint64_t{has_positive_cosine(mode.order, position)} << bit % 64;
      ++bit;
    }
    return code;
  }

  /// The code of each row.
  [[nodiscard]] std::vector<Code<Bits>> encode(const Features<Scalar>& X) const {
    detail::require(bits_ == 0 || X.cols() == features(), "SpectralHash::encode: X has ", X.cols(),
                    " columns, but the hash was fitted on ", features());
    std::vector<Code<Bits>> codes;
    codes.reserve(detail::to_size(X.rows()));
    for (Index row = 0; row < X.rows(); ++row) {
      codes.push_back(encode(X.row(row)));
    }
    return codes;
  }

  [[nodiscard]] int bits() const { return bits_; }
  [[nodiscard]] Index features() const { return axes_.rows(); }

  static void fields(auto& self, Archive auto& archive) {
    archive.expect("hasher", "SpectralHash");
    detail::archive_width<Bits>(self.bits_, archive);
    archive(self.ranges_, self.axes_, self.modes_);
    const auto is_valid = [&](const Mode& mode) {
      return mode.axis < self.axes_.cols() && std::isfinite(mode.low) && mode.length > 0;
    };
    archive.require(self.ranges_ <= Ranges::min_max && self.axes_.cols() <= self.bits_ &&
                        std::ssize(self.modes_) <= self.bits_ &&
                        std::all_of(self.modes_.begin(), self.modes_.end(), is_valid),
                    "the spectral hash is inconsistent");
  }

 private:
  using Positions = std::vector<double>;

  static constexpr std::size_t rows_for_axes = 8192;

  struct Mode {
    Id axis = 0;
    Id order = 1;
    double low = 0;
    double length = 0;

    static void fields(auto& self, Archive auto& archive) {
      archive(self.axis, self.order, self.low, self.length);
    }
  };

  /// Whether cos(kπx) > 0. The cosine itself is needed only where rounding decides.
  static bool has_positive_cosine(Id k, double x) {
    const double turns = k * x / 2;
    const double from_zero = 0.25 - std::abs(turns - std::nearbyint(turns));
    return std::abs(from_zero) > 1e-9 * (1 + std::abs(turns))
               ? from_zero > 0
               : std::cos(k * std::numbers::pi * x) > 0;
  }

  /// A bounded sample. Robust ranges also leave out rows so long that the covariance of the
  /// others would be lost in rounding.
  static std::vector<Id> representative_rows(const Features<Scalar>& X,
                                             const HashOptions& options) {
    constexpr std::size_t sample_limit = 32768;
    std::vector<Id> rows = detail::first_ids(detail::to_size(X.rows()));
    if (rows.size() > sample_limit) {
      Random(options.seed).shuffle(rows);
      rows.resize(sample_limit);
    }
    if (options.ranges == Ranges::robust) {
      const auto magnitude = [&](Id row) -> double {
        const auto values = X.row(row).values;
        return values.empty() ? 0 : detail::as_array(values).abs().maxCoeff();
      };
      std::vector<double> magnitudes(rows.size());
      std::transform(rows.begin(), rows.end(), magnitudes.begin(), magnitude);
      const double limit = 100 * detail::quantile(magnitudes, 0.9);
      std::erase_if(rows, [&](Id row) { return limit > 0 && magnitude(row) > limit; });
    }
    return rows;
  }

  /// Where the rows lie on each axis, ascending. It stops at the first axis on which a row
  /// overflows.
  [[nodiscard]] std::vector<Positions> sorted_projections(const Features<Scalar>& X) const {
    Matrix<Scalar> projected = Matrix<Scalar>::Zero(X.rows(), axes_.cols());
    for (Index row = 0; row < X.rows(); ++row) {
      X.row(row).add_product(axes_, detail::row_span(projected, row));
    }
    std::vector<Positions> axes;
    for (Index axis = 0; axis < axes_.cols(); ++axis) {
      Positions& x = axes.emplace_back(detail::to_size(X.rows()));
      for (Index row = 0; row < X.rows(); ++row) {
        x[detail::to_size(row)] = static_cast<double>(projected(row, axis));
      }
      if (!detail::all_finite<double>(x)) {
        axes.pop_back();
        break;
      }
      std::sort(x.begin(), x.end());
    }
    return axes;
  }

  /// The mode k = 1 of each axis along which the rows differ, if `tail` are left out at each end.
  static std::vector<Mode> first_modes(const std::vector<Positions>& axes, std::size_t tail) {
    std::vector<Mode> modes;
    for (Id axis = 0; axis < axes.size(); ++axis) {
      const Positions& x = axes[axis];
      if (const double length = x[x.size() - 1 - tail] - x[tail]; length > 0) {
        modes.push_back({.axis = axis, .low = x[tail], .length = length});
      }
    }
    return modes;
  }

  /// Takes the mode of lowest frequency `bits_` times, with ties to the lower axis.
  void choose_modes(const std::vector<Positions>& axes) {
    std::vector<Mode> next;
    if (ranges_ == Ranges::robust && !axes.empty()) {
      next = first_modes(axes, (axes[0].size() + 40) / 50);  // 2%, and one row from ten rows up.
    }
    if (next.empty()) {  // If only the tails differ, they are all there is to tell apart.
      next = first_modes(axes, 0);
    }
    while (!next.empty() && std::ssize(modes_) < bits_) {
      Mode& lowest = *std::ranges::min_element(
          next, {}, [](const Mode& mode) { return mode.order / mode.length; });
      modes_.push_back(ranges_ == Ranges::robust ? placed_by_quantiles(lowest, axes[lowest.axis])
                                                 : lowest);
      ++lowest.order;
    }
  }

  /// The published modes take the rows to be uniform along an axis. Sparse rows crowd at one end
  /// instead, and would nearly all get one code. So this moves a mode's first and last change of
  /// sign to where they would be among uniform rows: for k = 1, to the median.
  static Mode placed_by_quantiles(Mode mode, const Positions& x) {
    const double share = 0.5 / mode.order;
    const std::ptrdiff_t outside = std::lround(share * static_cast<double>(x.size()));
    const double first = detail::gap_near_rank(x, outside);
    if (mode.order == 1) {
      mode.low = first - mode.length / 2;
    } else if (const double last = detail::gap_near_rank(x, std::ssize(x) - outside);
               last > first) {
      // Where they are equal, too many rows are tied to stretch the mode.
      mode.length = (last - first) / (1 - 2 * share);
      mode.low = first - share * mode.length;
    }
    return mode;
  }

  int bits_ = 0;
  Ranges ranges_ = Ranges::robust;
  Matrix<Scalar> axes_;  // Features × axes.
  std::vector<Mode> modes_;
};

}  // namespace hashcrbm
