#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <hashcrbm/boltzmann/factored_options.hpp>
#include <hashcrbm/boltzmann/series/autoregression.hpp>
#include <hashcrbm/boltzmann/series/trainable_factors.hpp>
#include <hashcrbm/boltzmann/training/train_sampled.hpp>
#include <hashcrbm/fitting/checks.hpp>
#include <utility>
#include <vector>

namespace hashcrbm {

/// A conditional RBM of real-valued series in which a style gates the weights, through factors
/// (Taylor and Hinton 2009). In its four-way form the style is a label layer, so that it also names
/// the style of a new series (Mocanu et al. 2015). `detail::FactoredRBM` has the energy.
///
/// As in `TimeSeriesCRBM`, the linear part that all styles share is solved by least squares.
template <Real Scalar = float>
class FactoredCRBM {
  using Wide = detail::Double<Scalar>;
  using Linear = detail::Autoregression<Wide>;

 public:
  FactoredCRBM() : FactoredCRBM(FactoredOptions{}) {}

  explicit FactoredCRBM(const FactoredOptions& shape, const SamplingOptions& options = {})
      : linear_(shape.order), factors_(shape.factors), options_(options) {
    shape.validate();
    options.validate();
    detail::require(options.dropout.value_or(0) == 0 && options.copy_weight == 0,
                    "a FactoredCRBM has no dropout and no copy_weight");
    rbm_.group_size = shape.group_size;
  }

  /// Learns from all the series, in place of whatever was learned before.
  void fit(const std::vector<StyledSeries>& series, const ProgressCallback& on_progress = {}) {
    FactoredCRBM fitted({order(), factors_, rbm_.group_size}, options_);
    const auto examples = fitted.linear_.fit(series);
    const Index past = examples.past.cols();
    fitted.whitening_ = detail::covariance_factor(examples.past)
                            .matrixU()
                            .solve(Matrix<Wide>::Identity(past, past));
    if (factors_ == Factors::four_way) {
      check_labels(series);
      fitted.labels_ = {examples.styles.colwise().mean().array().log().template cast<Scalar>(),
                        fitted.linear_.style_offsets().template cast<Scalar>()};
    }
    const detail::Layers<Scalar> states = fitted.states_of(examples);
    fitted.draw_weights(states);

    using Model = detail::TrainableFactors<Scalar>;
    const auto make_model = [&](const Setting& /*setting*/, std::vector<Id> held_out) {
      return Model(states, fitted.labels_, fitted.rbm_, options_, std::move(held_out));
    };
    constexpr std::array setting{Setting{.learning_rate = 0.005, .weight_decay = 0.1}};
    const detail::RowGroups rows(detail::to_size(examples.past.rows()));
    auto [rbm, report] = detail::train_sampled<Model>(
        detail::plan_to_predict(setting, options_, rows), make_model, options_, on_progress);
    fitted.rbm_ = std::move(rbm);
    fitted.report_ = std::move(report);
    *this = std::move(fitted);
  }

  /// The `count` frames after `history` in a style, each the mean given the `order` frames before.
  /// Given no style, the four-way form takes that of `classify(history)`.
  [[nodiscard]] Matrix<double> forecast(const FeatureView& history, Index count,
                                        const Style& style = {}) const {
    detail::check_prediction_data(*this, history);
    const bool infers = style.empty() && factors_ == Factors::four_way;
    const detail::MeanField infer = detail::inference_for(options_, Visible::gaussian);
    return linear_.forecast(history, infers ? one_style(classify(history), style_size()) : style,
                            count, [&](const auto& next) -> Matrix<Wide> {
                              const detail::Layers<Scalar> states = states_of(next);
                              const detail::GatedRBM<Scalar> rbm(rbm_, states[detail::layer::past],
                                                                 states[detail::layer::style]);
                              return infer(rbm, rbm.activations()).template cast<double>();
                            });
  }

  /// For the four-way form: the number of the style that best explains all the frames of `series`.
  [[nodiscard]] Index classify(const FeatureView& series) const {
    // Each frame's posterior has the prior in it, which should count only once.
    const Matrix<Scalar> log_p = log_posterior(series);
    Index best = 0;
    (log_p.colwise().sum() - static_cast<Scalar>(log_p.rows() - 1) * labels_.log_priors)
        .maxCoeff(&best);
    return best;
  }

  /// For the four-way form: `p(row, style)` given frame `order + row` and the `order` before it.
  [[nodiscard]] Matrix<Scalar> style_probabilities(const FeatureView& series) const {
    return log_posterior(series).array().exp();
  }

  [[nodiscard]] bool fitted() const { return feature_count() > 0; }
  [[nodiscard]] Index feature_count() const { return linear_.channels(); }
  [[nodiscard]] Index style_size() const {
    return rbm_.units(detail::layer::style) - (fitted() ? 1 : 0);
  }
  [[nodiscard]] int order() const { return linear_.order(); }
  [[nodiscard]] const SamplingOptions& options() const { return options_; }
  [[nodiscard]] const FitReport& report() const { return report_; }

  static void fields(auto& self, Archive auto& archive) {
    detail::archive_model<Scalar>("FactoredCRBM", self, archive);
    archive.sections("FactoredCRBM", [&](auto section) {
      section("factors", self.factors_);
      section("options", self.options_);
      section("report", self.report_);
      Linear::list_sections(self.linear_, section);
      section("whitening", self.whitening_);
      section("label_layer", self.labels_);
      section("weights", self.rbm_);
    });
    archive.require(self.is_consistent(), "its parts do not fit together");
  }

 private:
  [[nodiscard]] bool is_consistent() const {
    const Index past = order() * feature_count();
    return linear_.is_consistent() && factors_ <= Factors::four_way && whitening_.rows() == past &&
           whitening_.cols() == past && rbm_.units(detail::layer::visible) == feature_count() &&
           rbm_.units(detail::layer::past) == past + 1 && style_size() == linear_.style_size() &&
           rbm_.factors() == factor_count() &&
           (factors_ == Factors::three_way ? labels_.styles() == 0
                                           : labels_.styles() == style_size() && style_size() > 1 &&
                                                 labels_.offsets.cols() == feature_count());
  }

  [[nodiscard]] Index factor_count() const {
    return Index{rbm_.group_size} * (factors_ == Factors::four_way ? 4 : 3);
  }

  /// The states of every layer but h.
  [[nodiscard]] detail::Layers<Scalar> states_of(const typename Linear::Examples& examples) const {
    const auto with_ones = [](const Matrix<Wide>& states) {
      Matrix<Scalar> longer = Matrix<Scalar>::Ones(states.rows(), states.cols() + 1);
      longer.leftCols(states.cols()) = states.template cast<Scalar>();
      return longer;
    };
    return {examples.residuals.template cast<Scalar>(), Matrix<Scalar>(),
            with_ones(examples.past * whitening_), with_ones(examples.styles)};
  }

  static void check_labels(const std::vector<StyledSeries>& all) {
    const Index count = std::ssize(all.front().style);
    detail::require_within("the number of styles of a four-way model", count, 2, 1024);
    std::vector<bool> is_seen(detail::to_size(count));
    for (Index i = 0; const StyledSeries& series : all) {
      const Index number =
          std::max_element(series.style.begin(), series.style.end()) - series.style.begin();
      detail::require(
          series.style == one_style(number, count),
          "fit: a four-way model needs one style for each series, as one_style gives, but series ",
          i++, " has another kind");
      is_seen[detail::to_size(number)] = true;
    }
    const auto unseen = std::find(is_seen.begin(), is_seen.end(), false);
    detail::require(unseen == is_seen.end(), "fit: no series has style ", unseen - is_seen.begin());
  }

  /// The loads of v start small, and with them the energy. Those of h start large: hidden units
  /// that start in their linear range would only duplicate the other factors.
  void draw_weights(const detail::Layers<Scalar>& states) {
    const std::array sizes{0.1, 3.0, 1.0, 1.0};
    Random random(options_.seed, 1);
    for (std::size_t which = 0; which < detail::layer::count; ++which) {
      const Index units =
          which == detail::layer::hidden ? options_.hidden_units : states[which].cols();
      const double deviation =
          sizes[which] / std::sqrt(which == detail::layer::style ? 2 : static_cast<double>(units));
      Matrix<Scalar>& weights = rbm_.weights[which];
      weights.resize(units, factor_count());
      std::generate_n(weights.data(), weights.size(),
                      [&] { return static_cast<Scalar>(deviation * random.centred()); });
      rbm_.lacking(which, weights).setZero();
    }
  }

  [[nodiscard]] Matrix<Scalar> log_posterior(const FeatureView& series) const {
    detail::check_prediction_data(*this, series);
    detail::require(factors_ == Factors::four_way,
                    "only a model with Factors::four_way names a style");
    detail::require(series.rows() > order(), "the series has ", series.rows(),
                    " frames, but the model needs ", order() + 1, " to name its style");
    Matrix<Scalar> log_p = labels_.log_posterior(
        rbm_, states_of(linear_.examples(series, one_style(0, style_size()))));
    detail::require(log_p.allFinite(),
                    "the series' values are far beyond any that the model was fitted on");
    return log_p;
  }

  Linear linear_;
  Factors factors_;
  SamplingOptions options_;
  FitReport report_;
  Matrix<Wide> whitening_;  // Of the past. Neighbouring frames are highly correlated.
  detail::LabelLayer<Scalar> labels_;
  detail::FactoredRBM<Scalar> rbm_;
};

}  // namespace hashcrbm
