#pragma once

#include <cstdint>
#include <hashcrbm/core/features.hpp>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/core/random.hpp>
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
  /// `y` has one column. Throws `InvalidInput` for shapes that disagree.
  Perceptron(const Features<double>& X, const Labels& y, const PerceptronOptions& options = {})
      : weights_(Matrix<double>::Zero(X.cols(), 1)) {
    detail::require(X.rows() > 0, "Perceptron: there are no rows");
    detail::require(y.rows() == X.rows() && y.cols() == 1, "Perceptron: y must be ", X.rows(),
                    " by 1, but is ", y.rows(), " by ", y.cols());
    detail::require(y.unknown_count() == 0, "Perceptron: y has unknown labels");
    detail::require(options.max_epochs >= 1, "max_epochs must be at least 1, but is ",
                    options.max_epochs);
    Random random(options.seed);
    std::vector<Id> rows = detail::first_ids(detail::to_size(X.rows()));
    for (; epochs_ < options.max_epochs && !converged_; ++epochs_) {
      random.shuffle(rows);
      converged_ = true;
      for (const Id row : rows) {
        if (const bool truth = !y.on(row).empty(); classify(X.row(row)) != truth) {
          correct(X.row(row), truth ? 1 : -1);
          converged_ = false;
        }
      }
    }
  }

  [[nodiscard]] bool classify(FeatureRow<double> u) const {
    detail::require(u.size() == 0 || u.columns.back() < weights_.rows(),
                    "Perceptron: the row is wider than the ", weights_.rows(),
                    " features it knows");
    double sum = bias_;
    u.add_product(weights_, std::span(&sum, 1));
    return sum > 0;
  }

  /// Whether the last epoch made no error.
  [[nodiscard]] bool converged() const { return converged_; }
  [[nodiscard]] int epochs() const { return epochs_; }

 private:
  void correct(FeatureRow<double> u, double sign) {
    for (std::size_t i = 0; i < u.size(); ++i) {
      weights_(u.columns[i], 0) += sign * u.values[i];
    }
    bias_ += sign;
  }

  Matrix<double> weights_;
  double bias_ = 0;
  int epochs_ = 0;
  bool converged_ = false;
};

}  // namespace hashcrbm
