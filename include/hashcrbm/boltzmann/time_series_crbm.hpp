#pragma once

#include <hashcrbm/boltzmann/series/autoregression.hpp>
#include <hashcrbm/boltzmann/training/train_contrastive.hpp>
#include <hashcrbm/fitting/checks.hpp>
#include <utility>
#include <vector>

namespace hashcrbm {

/// A conditional RBM of a real-valued frame given the frames before it (Taylor, Hinton and Roweis
/// 2007). A series has a row for each frame, oldest first, and a column for each channel.
///
/// The linear part is solved by least squares, and the hidden units learn what is not linear. A
/// style is one more input, which shifts the biases.
template <Real Scalar = float>
class TimeSeriesCRBM {
  using Linear = detail::Autoregression<detail::Double<Scalar>>;

 public:
  TimeSeriesCRBM() = default;

  /// The input is the `order` frames before.
  explicit TimeSeriesCRBM(int order, const SamplingOptions& options = {})
      : linear_(order), options_(options) {
    options.validate();
  }

  /// Learns from one unbroken series, in place of whatever was learned before.
  void fit(const FeatureView& series, const ProgressCallback& on_progress = {});

  /// The same from several, with or without styles.
  void fit(const std::vector<StyledSeries>& series, const ProgressCallback& on_progress = {});

  /// The `count` frames after `history`, each the mean given those before. Only the last `order`
  /// frames of `history` matter.
  [[nodiscard]] Matrix<double> forecast(const FeatureView& history, Index count,
                                        const Style& style = {}) const;

  [[nodiscard]] bool fitted() const { return feature_count() > 0; }
  [[nodiscard]] Index feature_count() const { return rbm_.visible(); }
  [[nodiscard]] int order() const { return linear_.order(); }
  [[nodiscard]] const SamplingOptions& options() const { return options_; }
  [[nodiscard]] const FitReport& report() const { return report_; }

  static void fields(auto& self, Archive auto& archive) {
    detail::archive_model<Scalar>("TimeSeriesCRBM", self, archive);
    archive.sections("TimeSeriesCRBM", [&](auto section) {
      section("options", self.options_);
      section("report", self.report_);
      Linear::list_sections(self.linear_, section);
      section("weights", self.rbm_);
    });
    archive.require(self.linear_.is_consistent() && self.rbm_.inputs() == self.linear_.inputs() &&
                        self.rbm_.visible() == self.linear_.channels(),
                    "its parts do not fit together");
  }

 private:
  Linear linear_;
  SamplingOptions options_;
  FitReport report_;
  ConditionalRBM<Scalar> rbm_;
};

template <Real Scalar>
void TimeSeriesCRBM<Scalar>::fit(const FeatureView& series, const ProgressCallback& on_progress) {
  fit(std::vector<StyledSeries>{{series.to_dense<detail::Double<Scalar>>()}}, on_progress);
}

template <Real Scalar>
void TimeSeriesCRBM<Scalar>::fit(const std::vector<StyledSeries>& series,
                                 const ProgressCallback& on_progress) {
  Linear linear(order());
  const auto examples = linear.fit(series);
  auto [rbm, report] = detail::train_conditional<Scalar>(examples.inputs(), examples.residuals,
                                                         Visible::gaussian, options_, on_progress);
  linear_ = std::move(linear);
  rbm_ = std::move(rbm);
  report_ = std::move(report);
}

template <Real Scalar>
Matrix<double> TimeSeriesCRBM<Scalar>::forecast(const FeatureView& history, Index count,
                                                const Style& style) const {
  detail::check_prediction_data(*this, history);
  const detail::MeanField infer = detail::inference_for(options_, Visible::gaussian);
  Matrix<Scalar> activations(1, rbm_.bias.size());
  return linear_.forecast(
      history, style, count, [&](const auto& next) -> Matrix<detail::Double<Scalar>> {
        rbm_.activate(Features<Scalar>(next.inputs()).row(0), detail::row_span(activations, 0));
        return infer(rbm_, activations).template cast<double>();
      });
}

#ifdef HASHCRBM_SHARED_FLOAT
extern template class TimeSeriesCRBM<float>;
#endif
#ifdef HASHCRBM_SHARED_DOUBLE
extern template class TimeSeriesCRBM<double>;
#endif

}  // namespace hashcrbm
