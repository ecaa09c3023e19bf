#pragma once

#include <Eigen/Cholesky>
#include <cmath>
#include <functional>
#include <hashcrbm/boltzmann/series/styled_series.hpp>
#include <hashcrbm/boltzmann/standardiser.hpp>
#include <hashcrbm/core/feature_view.hpp>
#include <span>
#include <vector>

namespace hashcrbm::detail {

/// The Cholesky factorisation of the covariance of the columns of `centred`, with a slight ridge.
template <Real Number>
auto covariance_factor(const Matrix<Number>& centred) {
  using Square = Eigen::Matrix<Number, Eigen::Dynamic, Eigen::Dynamic>;
  Square covariance = centred.transpose() * centred / static_cast<Number>(centred.rows());
  covariance.diagonal().array() += 1e-6;
  return Eigen::LLT<Square>(covariance);
}

/// The linear part of a model of series: a frame by least squares from the `order` frames before it
/// and the style.
///
/// Gaussian units have variance 1, and neighbouring frames are so alike that descent would take
/// long to find even this part. So a model's visible units are its standardised residuals.
template <Real Number>
class Autoregression {
  using Frames = Matrix<Number>;
  using Scale = Standardiser<Number>;

 public:
  /// A row for each frame that has `order` before it.
  struct Examples {
    Frames past;       ///< Those frames, standardised, side by side.
    Frames styles;     ///< Each number scaled so that training had it from 0 to 1.
    Frames residuals;  ///< The frame minus the linear prediction, standardised.

    [[nodiscard]] Frames inputs() const {
      Frames both(past.rows(), past.cols() + styles.cols());
      both << past, styles;
      return both;
    }
  };

  Autoregression() = default;
  explicit Autoregression(int order) : order_(order) { require_within("order", order, 1, 4096); }

  /// Fits it to `all`, and returns their examples.
  Examples fit(std::span<const StyledSeries> all) {
    check(all);
    scale_ = Scale::of(
        stacked(all, [](const StyledSeries& series) -> const auto& { return series.frames; }));
    style_scale_ = Scale::to_unit_range(stacked(all, [](const StyledSeries& series) {
      return Frames::Map(series.style.data(), 1, std::ssize(series.style));
    }));
    std::vector<Examples> parts;
    parts.reserve(all.size());
    for (const StyledSeries& series : all) {
      parts.push_back(unexplained(series.frames, series.style));
    }
    Examples rows{stacked(parts, std::mem_fn(&Examples::past)),
                  stacked(parts, std::mem_fn(&Examples::styles)),
                  stacked(parts, std::mem_fn(&Examples::residuals))};

    const Frames inputs = rows.inputs();
    const Frames centred = inputs.rowwise() - inputs.colwise().mean();
    const Frames products =
        centred.transpose() * rows.residuals / static_cast<Number>(inputs.rows());
    linear_ = covariance_factor(centred).solve(products);
    rows.residuals -= inputs * linear_;
    residual_scale_ = Scale::of(rows.residuals);
    rows.residuals = residual_scale_.apply(rows.residuals);
    return rows;
  }

  /// The examples of one series, which has more than `order` frames.
  [[nodiscard]] Examples examples(const FeatureView& series, const Style& style) const {
    Examples rows = unexplained(series.to_dense<Number>(), style);
    rows.residuals = apply_to_varying(residual_scale_, rows.residuals - rows.inputs() * linear_);
    return rows;
  }

  /// The `count` frames after `history`. `residual_of(example)` predicts the rest of each.
  template <std::invocable<const Examples&> Predict>
  [[nodiscard]] Frames forecast(const FeatureView& history, const Style& style, Index count,
                                Predict residual_of) const {
    require(history.rows() >= order_, "forecast: the history has ", history.rows(),
            " frames, but the model needs ", order_);
    require_within("count", count, 0, INT32_MAX);
    Frames frames(order_ + count, channels());
    frames.topRows(order_) =
        apply_to_varying(scale_, history.to_dense<Number>().bottomRows(order_));
    Examples next{.past = {}, .styles = scaled(style), .residuals = {}};
    for (Index step = 0; step < count; ++step) {
      next.past = windows(frames.middleRows(step, order_));
      require((next.past.array().abs() < 1e15).all(), "forecast: after ", step,
              " frames the values are far beyond any that the model was fitted on");
      frames.row(order_ + step) = next.inputs() * linear_ + residual_scale_.undo(residual_of(next));
    }
    return scale_.undo(frames.bottomRows(count));
  }

  /// `style` as one row of `Examples::styles`.
  [[nodiscard]] Frames scaled(const Style& style) const {
    require(std::ssize(style) == style_size(), "the style has ", style.size(),
            " numbers, but the model's styles have ", style_size());
    Frames row = apply_to_varying(style_scale_, Frames::Map(style.data(), 1, style_size()));
    require(
        all_finite<double>(style) && (row.array().abs() < 1e6).all(),
        "a number of the style is not finite, or is far beyond any that the model was fitted on");
    return row;
  }

  /// What each number of a style subtracts from `Examples::residuals`.
  [[nodiscard]] Frames style_offsets() const {
    return linear_.bottomRows(style_size()).array().rowwise() / residual_scale_.divisors().array();
  }

  [[nodiscard]] int order() const { return order_; }
  [[nodiscard]] Index channels() const { return scale_.mean.size(); }
  [[nodiscard]] Index style_size() const { return style_scale_.mean.size(); }
  [[nodiscard]] Index inputs() const { return order_ * channels() + style_size(); }

  [[nodiscard]] bool is_consistent() const {
    return order_ > 0 && channels() > 0 && linear_.rows() == inputs() &&
           linear_.cols() == channels() && residual_scale_.mean.size() == channels();
  }

  /// Its fields are sections of the model that has it.
  static void list_sections(auto& self, auto section) {
    section("order", self.order_);
    section("scale", self.scale_);
    section("style_scale", self.style_scale_);
    section("linear_weights", self.linear_);
    section("residual_scale", self.residual_scale_);
  }

 private:
  void check(std::span<const StyledSeries> all) const {
    require(!all.empty(), "fit: there are no series");
    const StyledSeries& first = all.front();
    for (Index i = 0; const StyledSeries& series : all) {
      const Index frames = series.frames.rows();
      require(frames > 0, "fit: series ", i, " has no rows");
      require(series.frames.cols() > 0, "fit: series ", i, " has no columns");
      require(series.frames.cols() == first.frames.cols(), "fit: series ", i, " has ",
              series.frames.cols(), " channels, but series 0 has ", first.frames.cols());
      require(series.style.size() == first.style.size(), "fit: the style of series ", i, " has ",
              series.style.size(), " numbers, but that of series 0 has ", first.style.size());
      const Index needed = order_ + (all.size() == 1 ? 2 : 1);
      require(frames >= needed, "fit: order ", order_, " needs ", needed, " frames, but series ", i,
              " has ", frames);
      for (Index at = 0; const double value : entries_of(series.frames)) {
        require(std::isfinite(value), "fit: series ", i, " is not finite at row ",
                at / series.frames.cols(), ", column ", at % series.frames.cols());
        ++at;
      }
      require(all_finite<double>(series.style), "fit: the style of series ", i, " is not finite");
      ++i;
    }
    require_within("order × channels + the numbers of a style",
                   order_ * first.frames.cols() + std::ssize(first.style), 1, 8192);
  }

  /// Training says nothing of a column that never varied, so it counts as 0 whatever it becomes.
  static Frames apply_to_varying(const Scale& scale, const Frames& X) {
    return (scale.deviation.array() > 0).replicate(X.rows(), 1).select(scale.apply(X), Number{0});
  }

  /// The parts that `part_of` gives for each series, one below another.
  static Frames stacked(const auto& all, auto part_of) {
    Index rows = 0;
    for (const auto& series : all) {
      rows += part_of(series).rows();
    }
    Frames whole(rows, part_of(all.front()).cols());
    for (Index first = 0; const auto& series : all) {
      whole.middleRows(first, part_of(series).rows()) = part_of(series);
      first += part_of(series).rows();
    }
    return whole;
  }

  /// Examples whose residuals are the whole standardised frames.
  [[nodiscard]] Examples unexplained(const Frames& series, const Style& style) const {
    const Frames frames = apply_to_varying(scale_, series);
    const Index count = frames.rows() - order_;
    return {windows(frames.topRows(frames.rows() - 1)), scaled(style).replicate(count, 1),
            frames.bottomRows(count)};
  }

  /// Each run of `order` frames as one row. In row-major order they already lie side by side.
  [[nodiscard]] Frames windows(const Frames& frames) const {
    Frames rows(frames.rows() - order_ + 1, order_ * frames.cols());
    for (Index row = 0; row < rows.rows(); ++row) {
      rows.row(row) = RowVector<Number>::Map(frames.row(row).data(), rows.cols());
    }
    return rows;
  }

  int order_ = 1;
  Scale scale_;
  Scale style_scale_;
  Frames linear_;
  Scale residual_scale_;
};

}  // namespace hashcrbm::detail
