#pragma once

#include <cstdint>
#include <hashcrbm/core/feature_view.hpp>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/core/random.hpp>
#include <utility>
#include <vector>

namespace hashcrbm {

struct PerceptronOptions {
  /// Raise it for classes that are separable only by a narrow margin.
  int max_epochs = 1000;
  /// For the order of the rows.
  std::uint64_t seed = 0;
};

/// Rosenblatt's perceptron: w·u + b > 0, learned by error correction. Each row that it gets wrong
/// is added to the weights, or taken from them. That ends with no error exactly when a plane
/// separates the classes.
class Perceptron {
 public:
  Perceptron() = default;

  explicit Perceptron(const PerceptronOptions& options) : options_(options) {
    detail::require_within("max_epochs", options.max_epochs, 1, INT32_MAX);
  }

  /// Learns to predict the one column of `y`, in place of whatever was learned before.
  void fit(const FeatureView& X, const Labels& y) {
    detail::require(X.rows() > 0, "fit: there are no rows");
    detail::require(y.rows() == X.rows() && y.cols() == 1, "fit: y must be ", X.rows(),
                    " by 1, but is ", y.rows(), " by ", y.cols());
    detail::require(y.unknown_count() == 0, "fit: only HashCRBM trains on unknown labels");
    Perceptron fitted(options_);
    fitted.fitted_ = true;
    fitted.weights_.resize(detail::to_size(X.cols()));
    Random random(options_.seed);
    std::vector<Id> rows = detail::first_ids(detail::to_size(X.rows()));
    bool converged = false;
    for (int epoch = 0; epoch < options_.max_epochs && !converged; ++epoch) {
      random.shuffle(rows);
      converged = fitted.run_epoch(X, y, rows);
    }
    *this = std::move(fitted);
  }

  [[nodiscard]] bool classify(FeatureRow<double> u) const {
    detail::check_fitted(*this);
    u.require_within(std::ssize(weights_));
    double sum = bias_;
    u.for_each_non_zero([&](Id column, double value) { sum += weights_[column] * value; });
    return sum > 0;
  }

  [[nodiscard]] bool fitted() const { return fitted_; }

 private:
  /// Returns whether it classified every row correctly.
  bool run_epoch(const FeatureView& X, const Labels& y, Ids rows) {
    bool all_correct = true;
    FeatureView::Scratch scratch;
    for (const Id row : rows) {
      const FeatureRow<double> u = X.row(row, scratch);
      if (const bool truth = !y.on(row).empty(); classify(u) != truth) {
        const double sign = truth ? 1 : -1;
        u.for_each_non_zero([&](Id column, double value) { weights_[column] += sign * value; });
        bias_ += sign;
        all_correct = false;
      }
    }
    return all_correct;
  }

  PerceptronOptions options_;
  std::vector<double> weights_;
  double bias_ = 0;
  bool fitted_ = false;
};

}  // namespace hashcrbm
