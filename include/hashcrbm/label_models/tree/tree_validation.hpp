#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <hashcrbm/core/slots.hpp>
#include <hashcrbm/fitting/logistic.hpp>
#include <hashcrbm/label_models/tree/tree_trainer.hpp>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace hashcrbm::detail {

/// Measures a regulariser by each classifier's validation loss: the log loss of its held-out
/// margins, once a sigmoid is fitted to them. Large data is measured on fewer folds, then on fewer
/// nodes, and on a sample of a large node's rows.
template <Real Scalar>
class TreeValidation {
 public:
  struct Losses {
    std::vector<double> of_classifier;  ///< In the order of `classifiers()`.
    std::vector<double> of_frequency;   ///< The same, if each knew only how often it is on.
    double examples = 0;

    static void fields(auto& self, Archive auto& archive) {
      archive(self.of_classifier, self.of_frequency, self.examples);
    }
  };

  /// `trainer` must outlive it, and its first fold must hold rows out.
  TreeValidation(const TreeTrainer<Scalar>& trainer, double dropout)
      : trainer_(&trainer), dropout_(dropout) {
    const auto folds = trainer.folds();
    const std::vector<double>& whole = trainer.layout(0).entries;
    const double budget = std::max(
        entries_for_a_trial, share_for_a_trial * std::accumulate(whole.begin(), whole.end(), 0.0));
    const double node_budget =
        whole.size() > 1 ? std::max(entries_for_a_trial / 2, budget / 4) : budget;
    double work = 1;
    for (const double entries : whole) {
      work += std::min(entries, node_budget);
    }
    const std::size_t count = std::clamp<std::size_t>(static_cast<std::size_t>(budget / work), 1,
                                                      std::max<std::size_t>(folds.size() - 1, 1));
    for (const LabelledRows<Scalar>& fold : folds.first(count)) {
      weights_.push_back(weights_in(fold));
    }
    // The folds of a tree of one node have the same classifiers, and share their sigmoids.
    const std::size_t folds_in_a_task = whole.size() > 1 ? 1 : count;
    for (std::size_t fold = 0; fold < count; fold += folds_in_a_task) {
      for (std::size_t node = 0; node < whole.size();
           node += static_cast<std::size_t>(work / budget) + 1) {
        add_task(fold, folds_in_a_task, node, node_budget);
      }
    }
  }

  /// The labels that are measured. The number of labels stands for all the nodes above the leaves.
  [[nodiscard]] Ids classifiers() const { return classifiers_.ids(); }

  [[nodiscard]] std::vector<Losses> measure(std::span<const Regulariser> regularisers) const {
    std::vector<double> costs(regularisers.size() * tasks_.size());
    for (std::size_t i = 0; i < costs.size(); ++i) {
      costs[i] = tasks_[i % tasks_.size()].cost;
    }
    const std::vector<Losses> parts = all().workers->map(costs, [&](std::size_t i) {
      return measure(tasks_[i % tasks_.size()], regularisers[i / tasks_.size()]);
    });
    std::vector<Losses> sums(regularisers.size(), {std::vector<double>(classifiers().size()),
                                                   std::vector<double>(classifiers().size())});
    for (std::size_t i = 0; i < parts.size(); ++i) {
      Losses& sum = sums[i / tasks_.size()];
      for (std::size_t child = 0; const Id classifier : tasks_[i % tasks_.size()].classifiers) {
        sum.of_classifier[classifier] += parts[i].of_classifier[child];
        sum.of_frequency[classifier] += parts[i].of_frequency[child++];
      }
      sum.examples += parts[i].examples;
    }
    return sums;
  }

 private:
  /// About how many of the inputs' entries a trial trains on, over all folds: the first number, or
  /// the share of a whole fit's if that is more.
  static constexpr double entries_for_a_trial = 3'000'000;
  static constexpr double share_for_a_trial = 0.25;
  /// Marks a fold's training rows among the weights of its held-out ones. Any other row has 0.
  static constexpr float trains = -1;

  /// One node, on some consecutive folds.
  struct Task {
    std::size_t first_fold;
    std::size_t folds;
    std::size_t node;
    double cost;
    std::vector<NodeRow> rows;
    std::vector<Id> classifiers;  // Of each child, its position in `classifiers()`.
  };

  /// Some held-out rows of a node, and a row of margins for each.
  struct Margins {
    std::vector<NodeRow> rows;
    std::vector<Scalar> values;
  };

  [[nodiscard]] const LabelledRows<Scalar>& all() const { return trainer_->folds().back(); }

  static std::vector<float> weights_in(const LabelledRows<Scalar>& fold) {
    std::vector<float> weights(to_size(fold.X.rows()));
    for (const Id row : fold.rows) {
      weights[row] = trains;
    }
    for (std::size_t i = 0; const Id row : fold.held_out) {
      weights[row] = static_cast<float>(fold.held_out_weight(i++));
    }
    return weights;
  }

  void add_task(std::size_t fold, std::size_t folds, std::size_t node, double most_entries) {
    const auto& [shape, rows, entries] = trainer_->layout(fold);
    Task task{fold,
              folds,
              node,
              std::min(entries[node], most_entries),
              trainer_->shuffled_rows(fold, node),
              {}};
    if (entries[node] > most_entries) {
      // Draw a quarter of the sample from the held-out rows, of which large data has a small share.
      const double wanted = most_entries / entries[node] * static_cast<double>(task.rows.size());
      std::array<double, 2> left{wanted * 3 / 4, wanted / 4};
      std::erase_if(task.rows, [&](const NodeRow& entry) {
        const float weight = weights_[fold][entry.row];
        return weight == 0 || left[weight == trains ? 0 : 1]-- <= 0;
      });
    }
    for (const Id child : shape.children[node]) {
      task.classifiers.push_back(
          classifiers_.insert(node < shape.first_leaf ? static_cast<Id>(all().Y.cols()) : child));
    }
    tasks_.push_back(std::move(task));
  }

  [[nodiscard]] Margins held_out_margins(const Task& task, std::size_t fold,
                                         Regulariser regulariser) const {
    std::vector<NodeRow> rows;
    Margins held_out;
    for (const NodeRow& entry : task.rows) {
      if (const float weight = weights_[fold][entry.row]; weight == trains) {
        rows.push_back(entry);
      } else if (weight > 0) {
        held_out.rows.emplace_back(entry).weight = weight;
      }
    }
    const std::size_t training = rows.size();
    rows.insert(rows.end(), held_out.rows.begin(), held_out.rows.end());
    const NodeSolver<Scalar> solver = trainer_->solver(std::move(rows), task.classifiers.size());
    typename NodeSolver<Scalar>::Solution solution;
    solver.solve(solution, training,
                 std::vector(task.classifiers.size(), regulariser.solver_decay()),
                 {.dropout = dropout_, .selects_inputs = regulariser.selects_inputs},
                 Random(all().seed, task.node));
    held_out.values.resize(held_out.rows.size() * solver.width());
    for (std::size_t row = 0; row < held_out.rows.size(); ++row) {
      solver.margins(solution.weights, training + row,
                     std::span(held_out.values).subspan(row * solver.width(), solver.width()));
    }
    return held_out;
  }

  /// The loss of each child of the task's node.
  [[nodiscard]] Losses measure(const Task& task, Regulariser regulariser) const {
    std::vector<Margins> folds(task.folds);
    all().workers->for_each(folds.size(), [&](std::size_t i) {
      folds[i] = held_out_margins(task, task.first_fold + i, regulariser);
    });
    Losses losses;
    LogisticRegression<Scalar> pooled(2);
    std::vector each(task.classifiers.size(), pooled);
    std::vector<std::array<double, 2>> totals(each.size(),
                                              {1e-9, 1e-9});  // Of the rows that are off, and on.
    for (const auto& [rows, margins] : folds) {
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const auto [id, weight, on, unknown] = rows[row];
        const Scalar* const margin = margins.data() + row * (margins.size() / rows.size());
        for (std::size_t child = 0; child < each.size(); ++child) {
          if ((unknown >> child & 1U) == 0) {
            const std::array<Scalar, 2> terms{margin[child], 1};
            pooled.add(terms, (on >> child & 1U) != 0, weight);
            each[child].add(terms, (on >> child & 1U) != 0, weight);
            totals[child][on >> child & 1U] += double{weight};
          }
        }
      }
    }
    for (const auto [off, on] : totals) {
      losses.of_frequency.push_back(on * std::log1p(off / on) + off * std::log1p(on / off));
      losses.examples += off + on;
    }
    // A child with few rows stays near the sigmoid that suits the whole node.
    std::vector<double> shared{3, 0};
    pooled.fit(std::array<Prior, 2>{{{3, 10, true}, {0, 10}}}, shared);
    for (const LogisticRegression<Scalar>& regression : each) {
      std::vector<double> weights = shared;
      losses.of_classifier.push_back(
          regression
              .fit(std::array<Prior, 2>{{{shared[0], 0.5 + shared[0] / 3, true}, {shared[1], 1.5}}},
                   weights)
              .loss);
    }
    return losses;
  }

  const TreeTrainer<Scalar>* trainer_;
  double dropout_;
  std::vector<std::vector<float>> weights_;  // By fold, then by row.
  std::vector<Task> tasks_;
  Slots classifiers_;
};

}  // namespace hashcrbm::detail
