#include <algorithm>
#include <cmath>
#include <functional>
#include <hashcrbm/label_models/tree/label_tree.hpp>
#include <numeric>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace label_tree_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;
using support::random_matrix;

/// One label's weights and then its bias, by plain gradient descent on the solver's objective.
/// `ridge` is each weight's λ/s, and a target of 0 leaves its row out.
std::vector<double> plain_solution(const Matrix<double>& X, const std::vector<double>& targets,
                                   const std::vector<double>& ridge, double usual_bias) {
  const std::size_t bias = to_size(X.cols());
  double steepest = *std::max_element(ridge.begin(), ridge.end());
  for (Index row = 0; row < X.rows(); ++row) {
    steepest += 2 * (X.row(row).squaredNorm() + 1);
  }
  std::vector<double> w(bias + 1);
  std::vector<double> slope(w.size());
  for (int step = 0; step < 4000; ++step) {
    std::transform(w.begin(), w.end(), ridge.begin(), slope.begin(), std::multiplies{});
    slope[bias] -= ridge[bias] * usual_bias;
    for (Index row = 0; const double y : targets) {
      const std::span<const double> x = row_span(X, row++);
      const double pull =
          2 * y * std::max(0.0, 1 - y * std::inner_product(x.begin(), x.end(), w.begin(), w[bias]));
      for (std::size_t i = 0; i <= bias; ++i) {
        slope[i] -= pull * (i < bias ? x[i] : 1);
      }
    }
    for (std::size_t i = 0; i <= bias; ++i) {
      w[i] -= slope[i] / steepest;
    }
  }
  return w;
}

TEST_CASE("every lane of the node solver finds what a plain one-label solver does") {
  const std::size_t children = GENERATE(3U, 64U);
  const bool sparse = GENERATE(false, true);
  const double dropout = GENERATE(0.0, 0.3);
  Random random(1);
  const Matrix<double> X = random_matrix(30, 5, random, 1, 0.6);
  std::vector<NodeRow> rows;
  for (Id row = 0; row < 30; ++row) {
    const std::uint64_t unknown = random.bits() & random.bits() & random.bits();
    rows.push_back({row, row < 5 ? 2.0F : 1.0F, random.bits() & ~unknown, unknown});
  }
  std::vector<double> decay(children);
  std::generate(decay.begin(), decay.end(), [&] { return 2 + 4 * random.uniform(); });
  decay[1] = 0;
  const Features<double> features = sparse ? Features<double>(X.sparseView()) : Features<double>(X);
  constexpr double scale = 0.5;
  const NodeSolver<double> solver(features, scale, rows, children);
  NodeSolver<double>::Solution solution;
  const std::size_t first_rows = GENERATE(25U, 15U);  // Fewer first, and then it goes on.
  solver.solve(solution, first_rows, decay, {.dropout = dropout}, random, {1e-14, 500});
  if (first_rows < 25) {
    solver.solve(solution, 25, decay, {.dropout = dropout}, random, {1e-14, 500});
  }
  Matrix<double> weights = solution.weights;
  for (Index i = 0; const Id feature : solver.features()) {
    weights.row(feature) = solution.weights.row(i++);
  }

  CHECK(weights.col(1).isZero(0));
  for (const std::size_t child : {std::size_t{0}, children / 2 + 1, children - 1}) {
    std::vector<double> targets;
    for (const NodeRow& row : std::span(rows).first(25)) {
      targets.push_back((row.unknown >> child & 1U) != 0 ? 0
                        : (row.on >> child & 1U) != 0    ? 1
                                                         : -1);
    }
    // A row of weight 2 is the same as two rows.
    const Matrix<double> repeated =
        (Matrix<double>(30, 5) << X.topRows(25), X.topRows(5)).finished();
    targets.resize(30);
    std::copy_n(targets.begin(), 5, targets.begin() + 25);
    std::vector<double> ridge(6, decay[child]);
    for (Index i = 0; i < 5; ++i) {
      ridge[to_size(i)] =
          decay[child] / scale + 2 * dropout / (1 - dropout) * X.col(i).head(25).squaredNorm();
    }
    // The bias is drawn to the mean target of the rows that the descent started on.
    ridge[5] = decay[child] / 0.125;
    double sum = 0;
    double known = 1;
    for (const NodeRow& row : std::span(rows).first(dropout > 0 ? 25 : first_rows)) {
      sum += double{row.weight} * targets[row.row];
      known += double{row.weight} * std::abs(targets[row.row]);
    }
    for (Index i = 0;
         const double expected : plain_solution(repeated, targets, ridge, sum / known)) {
      CHECK_THAT(weights(i++, static_cast<Index>(child)), WithinAbs(expected, 1e-5));
    }
  }
}

TEST_CASE("selection takes the weight off the inputs that are of no use") {
  const auto [X, Y] = support::sign_task(200, 50, 1);
  const Features<double> features(X);
  std::vector<NodeRow> rows;
  rows.reserve(200);
  for (Id row = 0; row < 200; ++row) {
    rows.push_back({row, 1, static_cast<std::uint64_t>(Y(row, 0))});
  }
  const auto useless_share = [&](bool selects) {
    NodeSolver<double>::Solution solution;
    NodeSolver<double>(features, 0.02, rows, 1)
        .solve(solution, 200, std::vector{2.0}, {.selects_inputs = selects}, Random(1));
    const Matrix<double>& w = solution.weights;
    return w.col(0).segment(1, 49).norm() / w(0, 0);
  };
  CHECK(useless_share(false) > 0.2);
  CHECK(useless_share(true) < 0.02);
}

/// A tree for each of some sets of the first rows, with no tuning.
std::vector<LinearTree<float>> trained(const Features<float>& X, const Labels& Y,
                                       std::vector<std::size_t> sizes, int threads = 1) {
  Workers workers(threads);
  const std::vector<Id> rows = first_ids(sizes.back());
  std::vector<LabelledRows<float>> folds;
  folds.reserve(sizes.size());
  for (const std::size_t size : sizes) {
    folds.push_back({.X = X, .Y = Y, .rows = Ids(rows).first(size), .workers = &workers});
  }
  return TreeTrainer<float>(folds).train(std::vector<Regulariser>(to_size(Y.cols()) + 1, {1}));
}

/// The score of the path to every label, by opening every node.
std::vector<float> all_paths(const LinearTree<float>& tree, FeatureRow<float> row,
                             std::size_t labels) {
  std::vector<float> of_node(tree.nodes.size());
  std::vector<float> of_label(labels, -HUGE_VALF);
  for (Id node = 0; node < of_node.size(); ++node) {
    std::vector<float> margins(tree.shape.children[node].size());
    tree.nodes[node].write_margins(row, margins);
    for (std::size_t lane = 0; const Id child : tree.shape.children[node]) {
      const float path = of_node[node] - std::pow(std::max(0.0F, 1 - margins[lane++]), 3.0F);
      if (child != TreeShape::no_label) {
        (node < tree.shape.first_leaf ? of_node : of_label)[child] = path;
      }
    }
  }
  return of_label;
}

TEST_CASE("the beam finds the labels that the full tree ranks first") {
  const Id labels = GENERATE(50U, 1500U, 9000U);
  const support::SparseTask task =
      support::keyword_task(3 * static_cast<Index>(labels), labels, 2, 1);
  const LinearTree<float> full = trained(task.X, task.Y, {3 * std::size_t{labels}})[0];
  CHECK(full.shape.is_consistent(labels));
  CHECK(full.shape.first_leaf == (labels == 50 ? 0 : labels == 1500 ? 1 : 17));
  CHECK(support::same_bytes(trained(task.X, task.Y, {3 * std::size_t{labels}}, 3)[0], full));

  const auto loaded = support::round_trip<LinearTree<float>>(full);
  for (Index row = 0; row < 20; ++row) {
    const std::vector<float> paths = all_paths(full, task.X.row(row), labels);
    Shortlist<float> wide{.length = 20 * std::size_t{labels}};
    loaded.score(task.X.row(row), wide);
    CHECK(std::ssize(wide.labels) ==
          std::ranges::count_if(paths, [](float path) { return std::isfinite(path); }));
    CHECK(std::ranges::all_of(wide.labels, [&](const auto& entry) {
      return std::abs(entry.path - paths[entry.label]) < 1e-3F;
    }));
    Shortlist<float> narrow{.length = 2};
    loaded.score(task.X.row(row), narrow);
    REQUIRE((narrow.labels.size() >= 2 && narrow.labels.size() < 8));
    CHECK(narrow.labels[0].label == wide.labels[0].label);
    CHECK(narrow.labels[1].label == wide.labels[1].label);
  }
}

TEST_CASE("a label that is unknown in a row is not taught to be off there") {
  const support::SparseTask task = support::keyword_task(3000, 100, 2, 1);
  Labels masked(100);
  for (Index row = 0; row < task.Y.rows(); ++row) {
    const Ids on = task.Y.on(row);
    row % 4 == 0 ? masked.push_back(on) : masked.push_back(on.first(1), on.subspan(1));
  }
  const auto best_two_on = [&](const Labels& Y) {
    LabelTree<float> tree;
    tree.fit({task.X, Y, first_ids(2500)});
    int count = 0;
    for (Index row = 2500; row < 3000; ++row) {
      Shortlist<float> shortlist{.length = 2};
      tree.score(task.X.row(row), shortlist);
      count += shortlist.labels[0].score > 0 && shortlist.labels[1].score > 0 ? 1 : 0;
    }
    return count;
  };
  CHECK(best_two_on(masked) > 400);
  CHECK(best_two_on(Labels(masked.to_dense())) < 300);
}

TEST_CASE("a fold's tree owes nothing to the rows that the last tree goes on with") {
  const support::SparseTask task = support::keyword_task(600, 100, 2, 1);
  Labels changed = task.Y.select(first_ids(400));
  for (Id row = 400; row < 600; ++row) {
    changed.push_back(std::vector<Id>{row % 100});
  }
  const auto trees = trained(task.X, task.Y, {300, 400, 600});
  const auto others = trained(task.X, changed, {300, 400, 600});
  for (const std::size_t fold : {0U, 1U}) {
    CHECK(trees[fold].shape.children == others[fold].shape.children);
  }
  CHECK(trees[0].shape.children != trees[1].shape.children);
  // The order of a node's rows depends on how many it has, so the descents stop a little apart.
  const auto distance = [&](std::size_t tree) {
    const std::vector<float> a = all_paths(trees[tree], task.X.row(500), 100);
    const std::vector<float> b = all_paths(others[tree], task.X.row(500), 100);
    return std::abs(a[task.Y.on(500).front()] - b[task.Y.on(500).front()]);
  };
  CHECK(distance(0) < 0.1F * distance(2));
  CHECK(distance(1) < 0.1F * distance(2));
}

TEST_CASE("a fold's tree does not list a label that only later rows have") {
  const Id labels = GENERATE(5U, 100U);
  const support::SparseTask task = support::keyword_task(600, labels, 2, 1);
  Labels Y(labels + 1);
  for (Index row = 0; row < 600; ++row) {
    Y.push_back(row < 599 ? task.Y.on(row) : Ids(&labels, 1));
  }
  for (bool is_last = false; const LinearTree<float>& tree : trained(task.X, Y, {500, 600})) {
    Shortlist<float> shortlist{.length = 1000};
    tree.score(task.X.row(599), shortlist);
    CHECK(shortlist.labels.size() == labels + (is_last ? 1 : 0));
    CHECK(std::ranges::count(shortlist.labels, labels, &LabelScore<float>::label) ==
          (is_last ? 1 : 0));
    is_last = true;
  }
}

}  // namespace label_tree_test
