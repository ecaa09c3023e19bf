#pragma once

#include <Eigen/Cholesky>
#include <hashcrbm/engine/train_contrastive.hpp>
#include <hashcrbm/model/checks.hpp>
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
 public:
  TimeSeriesCRBM() = default;

  /// The input is the `order` frames before.
  explicit TimeSeriesCRBM(int order, const SamplingOptions& options = {})
      : order_(order), options_(options) {
    detail::require_within("order", order, 1, 4096);
    options.validate();
  }

  /// Learns from one unbroken series, in place of whatever was learned before.
  void fit(const Features<double>& series, const ProgressCallback& on_progress = {}) {
    detail::check_training_data(series);
    detail::require(series.rows() >= order_ + 2, "fit: order ", order_, " needs ", order_ + 2,
                    " frames, but the series has ", series.rows());
    detail::require_within("order × channels", order_ * series.cols(), 1, 8192);
    TimeSeriesCRBM fitted(order_, options_);
    fitted.scale_ = detail::Standardiser::of(series.to_dense());
    const Matrix<double> frames = fitted.scale_.apply(series.to_dense());
    const Matrix<double> past = windows(frames.topRows(frames.rows() - 1));
    const Matrix<double> next = frames.bottomRows(past.rows());

    const Matrix<double> centred = past.rowwise() - past.colwise().mean();
    Eigen::MatrixXd gram = centred.transpose() * centred;
    gram.diagonal().array() += 1e-6 * static_cast<double>(past.rows());
    fitted.linear_ = gram.llt().solve(Eigen::MatrixXd(centred.transpose() * next));
    const Matrix<double> residuals = next - past * fitted.linear_;
    fitted.residual_scale_ = detail::Standardiser::of(residuals);

    auto [rbm, report] = train_contrastive<Scalar>(past, fitted.residual_scale_.apply(residuals),
                                                   Visible::gaussian, options_, on_progress, {});
    fitted.rbm_ = std::move(rbm);
    fitted.report_ = std::move(report);
    *this = std::move(fitted);
  }

  /// The `count` frames after `history`, each the mean given those before. Only the last `order`
  /// frames of `history` matter.
  [[nodiscard]] Matrix<double> forecast(const Features<double>& history, Index count) const {
    detail::check_prediction_data(*this, history);
    detail::require(history.rows() >= order_, "forecast: the history has ", history.rows(),
                    " frames, but the model needs ", order_);
    detail::require_within("count", count, 0, INT32_MAX);
    Matrix<double> frames(order_ + count, feature_count());
    frames.topRows(order_) = scale_.apply(history.to_dense().bottomRows(order_));
    const MeanField infer{.kind = Visible::gaussian,
                          .keep_lowest = options_.trainer == Trainer::percloss};
    Matrix<Scalar> activations(1, rbm_.bias.size());
    for (Index step = 0; step < count; ++step) {
      const Matrix<double> past = windows(frames.middleRows(step, order_));
      detail::require((past.array().abs() < 1e15).all(), "forecast: after ", step,
                      " frames the values are far beyond any that the model was fitted on");
      rbm_.activate(Features<Scalar>(past).row(0), detail::row_span(activations, 0));
      const Matrix<Scalar> residual = infer(rbm_, activations);
      frames.row(order_ + step) =
          past * linear_ + residual_scale_.undo(residual.template cast<double>());
    }
    return scale_.undo(frames.bottomRows(count));
  }

  [[nodiscard]] bool fitted() const { return feature_count() > 0; }
  [[nodiscard]] Index feature_count() const { return rbm_.visible(); }
  [[nodiscard]] int order() const { return order_; }
  [[nodiscard]] const SamplingOptions& options() const { return options_; }
  [[nodiscard]] const FitReport& report() const { return report_; }

  static void fields(auto& self, Archive auto& archive) {
    detail::archive_model<Scalar>("TimeSeriesCRBM", self, archive);
    archive(self.order_, self.options_, self.report_, self.scale_, self.linear_,
            self.residual_scale_, self.rbm_);
    const Index channels = self.feature_count();
    archive.require(
        channels > 0 && self.order_ > 0 && self.rbm_.inputs() == self.order_ * channels &&
            self.linear_.rows() == self.rbm_.inputs() && self.linear_.cols() == channels &&
            self.scale_.mean.size() == channels && self.residual_scale_.mean.size() == channels,
        "its parts do not fit together");
  }

 private:
  /// Each run of `order` frames as one row. In row-major order they already lie side by side.
  [[nodiscard]] Matrix<double> windows(const Matrix<double>& frames) const {
    Matrix<double> rows(frames.rows() - order_ + 1, order_ * frames.cols());
    for (Index row = 0; row < rows.rows(); ++row) {
      rows.row(row) = RowVector<double>::Map(frames.row(row).data(), rows.cols());
    }
    return rows;
  }

  int order_ = 1;
  SamplingOptions options_;
  FitReport report_;
  detail::Standardiser scale_;
  Matrix<double> linear_;
  detail::Standardiser residual_scale_;
  ConditionalRBM<Scalar> rbm_;
};

}  // namespace hashcrbm
