#pragma once

#include <Eigen/Cholesky>
#include <hashcrbm/engine/checks.hpp>
#include <hashcrbm/engine/train_contrastive.hpp>
#include <hashcrbm/scaling/standardiser.hpp>
#include <utility>

namespace hashcrbm {

/// A conditional RBM of a real-valued frame given the frames before it (Taylor, Hinton and Roweis
/// 2007). A series has a row for each frame, oldest first, and a column for each channel.
///
/// Gaussian units have variance 1, and neighbouring frames are so alike that descent would take
/// long to find even the linear part. So that part is solved by least squares, and the visible
/// units are what it leaves, standardised. The hidden units then learn what is not linear.
template <Real Scalar = float>
class TimeSeriesCRBM {
  using Wide = detail::Double<Scalar>;
  using Frames = Matrix<Wide>;
  using Scale = detail::Standardiser<Wide>;

 public:
  TimeSeriesCRBM() = default;

  /// The input is the `order` frames before.
  explicit TimeSeriesCRBM(int order, const SamplingOptions& options = {})
      : order_(order), options_(options) {
    detail::require_within("order", order, 1, 4096);
    options.validate();
  }

  /// Learns from one unbroken series, in place of whatever was learned before.
  void fit(const FeatureView& series, const ProgressCallback& on_progress = {});

  /// The `count` frames after `history`, each the mean given those before. Only the last `order`
  /// frames of `history` matter.
  [[nodiscard]] Matrix<double> forecast(const FeatureView& history, Index count) const;

  [[nodiscard]] bool fitted() const { return feature_count() > 0; }
  [[nodiscard]] Index feature_count() const { return rbm_.visible(); }
  [[nodiscard]] int order() const { return order_; }
  [[nodiscard]] const SamplingOptions& options() const { return options_; }
  [[nodiscard]] const FitReport& report() const { return report_; }

  static void fields(auto& self, Archive auto& archive) {
    detail::archive_model<Scalar>("TimeSeriesCRBM", self, archive);
    archive.sections("TimeSeriesCRBM", [&](auto section) {
      section("order", self.order_);
      section("options", self.options_);
      section("report", self.report_);
      section("scale", self.scale_);
      section("linear_weights", self.linear_);
      section("residual_scale", self.residual_scale_);
      section("weights", self.rbm_);
    });
    const Index channels = self.feature_count();
    archive.require(
        channels > 0 && self.order_ > 0 && self.rbm_.inputs() == self.order_ * channels &&
            self.linear_.rows() == self.rbm_.inputs() && self.linear_.cols() == channels &&
            self.scale_.mean.size() == channels && self.residual_scale_.mean.size() == channels,
        "its parts do not fit together");
  }

 private:
  /// Each run of `order` frames as one row. In row-major order they already lie side by side.
  [[nodiscard]] Frames windows(const Frames& frames) const;

  int order_ = 1;
  SamplingOptions options_;
  FitReport report_;
  Scale scale_;
  Frames linear_;
  Scale residual_scale_;
  ConditionalRBM<Scalar> rbm_;
};

template <Real Scalar>
void TimeSeriesCRBM<Scalar>::fit(const FeatureView& series, const ProgressCallback& on_progress) {
  detail::check_training_data(series);
  detail::require(series.rows() >= order_ + 2, "fit: order ", order_, " needs ", order_ + 2,
                  " frames, but the series has ", series.rows());
  detail::require_within("order × channels", order_ * series.cols(), 1, 8192);
  TimeSeriesCRBM fitted(order_, options_);
  fitted.scale_ = Scale::of(series.to_dense<Wide>());
  const Frames frames = fitted.scale_.apply(series.to_dense<Wide>());
  const Frames past = windows(frames.topRows(frames.rows() - 1));
  const Frames next = frames.bottomRows(past.rows());

  const Frames centred = past.rowwise() - past.colwise().mean();
  using Square = Eigen::Matrix<Wide, Eigen::Dynamic, Eigen::Dynamic>;
  Square gram = centred.transpose() * centred;
  gram.diagonal().array() += 1e-6 * static_cast<double>(past.rows());
  fitted.linear_ = gram.llt().solve(Square(centred.transpose() * next));
  const Frames residuals = next - past * fitted.linear_;
  fitted.residual_scale_ = Scale::of(residuals);

  auto [rbm, report] = detail::train_contrastive<Scalar>(
      past, fitted.residual_scale_.apply(residuals), Visible::gaussian, options_, on_progress, {});
  fitted.rbm_ = std::move(rbm);
  fitted.report_ = std::move(report);
  *this = std::move(fitted);
}

template <Real Scalar>
Matrix<double> TimeSeriesCRBM<Scalar>::forecast(const FeatureView& history, Index count) const {
  detail::check_prediction_data(*this, history);
  detail::require(history.rows() >= order_, "forecast: the history has ", history.rows(),
                  " frames, but the model needs ", order_);
  detail::require_within("count", count, 0, INT32_MAX);
  Frames frames(order_ + count, feature_count());
  frames.topRows(order_) = scale_.apply(history.to_dense<Wide>().bottomRows(order_));
  const detail::MeanField infer{.kind = Visible::gaussian,
                                .keep_lowest = options_.trainer == Trainer::percloss};
  Matrix<Scalar> activations(1, rbm_.bias.size());
  for (Index step = 0; step < count; ++step) {
    const Frames past = windows(frames.middleRows(step, order_));
    detail::require((past.array().abs() < 1e15).all(), "forecast: after ", step,
                    " frames the values are far beyond any that the model was fitted on");
    rbm_.activate(Features<Scalar>(past).row(0), detail::row_span(activations, 0));
    const Matrix<Scalar> residual = infer(rbm_, activations);
    frames.row(order_ + step) =
        past * linear_ + residual_scale_.undo(residual.template cast<double>());
  }
  return scale_.undo(frames.bottomRows(count));
}

template <Real Scalar>
auto TimeSeriesCRBM<Scalar>::windows(const Frames& frames) const -> Frames {
  Frames rows(frames.rows() - order_ + 1, order_ * frames.cols());
  for (Index row = 0; row < rows.rows(); ++row) {
    rows.row(row) = RowVector<Wide>::Map(frames.row(row).data(), rows.cols());
  }
  return rows;
}

#ifdef HASHCRBM_SHARED_FLOAT
extern template class TimeSeriesCRBM<float>;
#endif
#ifdef HASHCRBM_SHARED_DOUBLE
extern template class TimeSeriesCRBM<double>;
#endif

}  // namespace hashcrbm
