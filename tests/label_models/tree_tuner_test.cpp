#include <algorithm>
#include <array>
#include <cmath>
#include <hashcrbm/label_models/tree/tree_tuner.hpp>
#include <vector>

#include "support/catch.hpp"
#include "support/synthetic.hpp"

namespace tree_tuner_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;
using support::random_matrix;

/// A tuner that trains on the first half of the rows, and validates on the second.
struct Tuning {
  Features<double> X;
  Labels Y;
  std::vector<Id> all = first_ids(to_size(Y.rows()));
  Workers workers{1};
  LabelledRows<double> fold{.X = X,
                            .Y = Y,
                            .rows = Ids(all).first(all.size() / 2),
                            .held_out = Ids(all).last(all.size() / 2),
                            .workers = &workers};

  [[nodiscard]] TreeTuner<double> tuner(const TreeOptions& options = {}) const {
    return {{&fold, 1}, options};
  }

  /// The held-out loss of label 0 under the best sigmoid of the tree's scores, by a search of a
  /// grid.
  [[nodiscard]] double validation_loss(double weight_decay) const {
    const LinearTree<double> tree = tuner({.tune = false, .weight_decay = weight_decay}).fit()[0];
    std::vector<double> scores;
    for (const Id row : fold.held_out) {
      Shortlist<double> shortlist{.length = 1};
      tree.score(X.row(row), shortlist);
      scores.push_back(shortlist.labels.at(0).score);
    }
    double lowest = HUGE_VAL;
    for (int slope = 0; slope < 60; ++slope) {
      for (int bias = -5; bias <= 5; ++bias) {
        double loss = 0;
        for (std::size_t i = 0; const Id row : fold.held_out) {
          const double log_odds = 0.01 * std::pow(1.12, slope) * scores[i++] + 0.1 * bias;
          loss += std::log1p(std::exp(Y.on(row).empty() ? log_odds : -log_odds));
        }
        lowest = std::min(lowest, loss / static_cast<double>(scores.size()));
      }
    }
    return lowest;
  }
};

Setting chosen(const std::vector<TrialReport>& trials) {
  return std::ranges::max(trials, {}, &TrialReport::weight).setting;
}

TEST_CASE("the tuner measures each decay as a plain fit does, and takes the best") {
  Random random(1);
  // The label follows a small difference between correlated columns, which a strong decay hides.
  const Matrix<double> common = random_matrix(600, 1, random);
  const Matrix<double> X = common.replicate(1, 20) + random_matrix(600, 20, random, 0.2);
  const Matrix<double> field = X.leftCols(10).rowwise().sum() - X.rightCols(10).rowwise().sum() +
                               random_matrix(600, 1, random, 0.2);
  const Tuning tuning{X, (field.array() > 0).cast<int>()};
  const std::vector<TrialReport> trials = tuning.tuner().trials();
  double best = HUGE_VAL;
  for (const TrialReport& tried : trials) {
    if (!tried.setting.selects_inputs) {
      const double loss = tuning.validation_loss(tried.setting.weight_decay);
      CHECK_THAT(tried.held_out_score.value(), WithinAbs(loss, 0.01));
      best = std::min(best, loss);
    }
  }
  CHECK(tuning.validation_loss(chosen(trials).weight_decay) <= best + min_gain_in_nats / 300);
  CHECK(tuning.validation_loss(3 * chosen(trials).weight_decay) > best + 0.05);  // Decay matters.
}

TEST_CASE("the tuner selects inputs where few count, and not where none does") {
  const auto [X, Y] = support::sign_task(600, 150, 1, GENERATE(1U, 2U, 3U));
  CHECK(chosen(Tuning{X, Y}.tuner().trials()).selects_inputs);
  const Setting on_noise = chosen(Tuning{X.rightCols(149), Y}.tuner().trials());
  CHECK((!on_noise.selects_inputs && on_noise.weight_decay >= Regulariser::usual_decay));
}

TEST_CASE("a label of pure noise is kept from the light decay that another needs") {
  auto [X, Y] = support::sign_task(1200, 4, 2);
  X.col(1).setZero();
  const Tuning tuning{X, Y};
  const LinearTree<double> tree = tuning.tuner().fit()[0];
  std::array<double, 2> largest{};
  for (const Id row : tuning.fold.held_out) {
    Shortlist<double> shortlist{.length = 2};
    tree.score(tuning.X.row(row), shortlist);
    for (const auto& [label, score, path] : shortlist.labels) {
      largest.at(label) = std::max(largest.at(label), std::abs(score));
    }
  }
  CHECK(largest[0] > 10);
  CHECK(largest[1] < 1.5);
}

TEST_CASE("labels share a candidate, but for one that clearly gains by another") {
  SharedChoice choice;
  const auto choices = [&] {
    std::vector<std::size_t> chosen(4);
    for (std::size_t label = 0; label < 4; ++label) {
      chosen[label] = choice.choice(label, choice.shared()).second;
    }
    return chosen;
  };
  choice.add({{100, 100, 100, 100}});
  choice.add({{101, 96, 60, 150}});
  CHECK(choices() == std::vector<std::size_t>{0, 0, 1, 0});
  CHECK(choice.labels_for_last() == 1);
  choice.add({{99.5, 99.5, 99.5, 99.5}});  // Two nats in all could be chance.
  CHECK(choice.shared() == 0);
  choice.add({{90, 90, 90, 90}});
  CHECK(choices() == std::vector<std::size_t>{3, 3, 1, 3});
}

}  // namespace tree_tuner_test
