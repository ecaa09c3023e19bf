#pragma once

#include <algorithm>
#include <hashcrbm/core/labels.hpp>
#include <hashcrbm/fitting/row_groups.hpp>
#include <optional>
#include <vector>

namespace hashcrbm::detail {

/// Some inputs and their labels.
struct RowsView {
  const FeatureView& X;
  const Labels& Y;
};

/// The rows that a fit learns from: those that have a known label and a weight, and then the same
/// of the validation rows. Each part's weights get the mean 1, so that their unit does not matter.
class FitRows {
 public:
  /// `training` must outlive it. `validation` may be null.
  FitRows(RowsView training, const RowsView* validation)
      : rows_(labelled_rows(training.Y)),
        view_(training.X.select(rows_)),
        labels_(training.Y.cols()) {
    add_labels(training.Y, rows_, true);
    if (validation != nullptr) {
      const auto& [X, Y] = *validation;
      require(X.cols() == view_.cols() && Y.cols() == labels_.cols() && X.rows() == Y.rows() &&
                  X.rows() > 0,
              "fit: the validation rows need ", view_.cols(), " features and ", labels_.cols(),
              " labels, but their X is ", X.rows(), " by ", X.cols(), " and their Y ", Y.rows(),
              " by ", Y.cols());
      const std::vector<Id> rows = labelled_rows(Y, "the validation rows: ");
      add_labels(Y, rows, false);
      joined_.emplace(view_.cols(), view_.storage());
      append(view_, *joined_);
      append(X.select(rows), *joined_);
      view_ = *joined_;
    }
    if (training.Y.is_weighted() || (validation != nullptr && validation->Y.is_weighted())) {
      labels_.set_weights(std::move(weights_));
    }
    if (!training.Y.groups().empty()) {
      labels_.set_groups(std::move(groups_));
    }
  }

  FitRows(const FitRows&) = delete;
  FitRows& operator=(const FitRows&) = delete;
  ~FitRows() = default;

  [[nodiscard]] const FeatureView& inputs() const { return view_; }
  [[nodiscard]] const Labels& labels() const { return labels_; }
  [[nodiscard]] std::size_t validation_rows() const { return to_size(view_.rows()) - rows_.size(); }

  /// How many of those have the very inputs of a training row.
  [[nodiscard]] std::size_t validation_rows_in_training() const {
    const RowGroups all = joined_ ? RowGroups(view_, {}) : RowGroups(0);
    std::size_t count = 0;
    for (auto row = static_cast<Id>(rows_.size()); row < all.rows(); ++row) {
      count += all.inputs()[all.input(row)].front() < rows_.size() ? 1U : 0U;
    }
    return count;
  }

 private:
  static void append(const FeatureView& X, Features<double>& joined) {
    FeatureView::Scratch scratch;
    for (Index row = 0; row < X.rows(); ++row) {
      X.row(row, scratch).for_each_non_zero([&](Id column, double value) {
        joined.add(column, value);
      });
      joined.end_row();
    }
  }

  void add_labels(const Labels& Y, Ids rows, bool keeps_groups) {
    constexpr double least_weight = 1e-9;  // The solver divides by it.
    double total = 0;
    for (const Id row : rows) {
      total += Y.weight(row);
    }
    for (const Id row : rows) {
      labels_.push_back(Y.on(row), Y.unknown(row));
      // As a float, so that equal weights become exactly 1.
      const auto weight =
          static_cast<float>(Y.weight(row) * static_cast<double>(rows.size()) / total);
      weights_.push_back(std::max(double{weight}, least_weight));
      groups_.push_back(keeps_groups ? Y.group(row) : Labels::no_group);
    }
  }

  std::vector<Id> rows_;
  std::optional<Features<double>> joined_;
  FeatureView view_;
  Labels labels_;
  std::vector<double> weights_;
  std::vector<Id> groups_;
};

}  // namespace hashcrbm::detail
