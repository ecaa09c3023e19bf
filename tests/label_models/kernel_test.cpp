#include <hashcrbm/label_models/kernel/kernel_machine.hpp>
#include <numeric>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace kernel_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;
using support::random_matrix;

TEST_CASE("kernel similarities fall exponentially with the L1 distance") {
  Random random(7);
  const double density = GENERATE(1.0, 0.2);
  const bool sparse = GENERATE(false, true);
  // Neither a large offset nor the storage may cost precision.
  const float offset = density == 1 ? 1e5F : 0;
  const Matrix<float> Z = random_matrix<float>(21, 9, random, 1, density).array() + offset;
  Matrix<float> U = random_matrix<float>(6, 9, random, 1, density).array() + offset;
  U.row(0) = Z.row(3);
  const auto stored = [&](const Features<float>& X) {
    return sparse ? X.transposed().transposed() : X;
  };
  const auto distances = [&](const RowVector<float>& u) -> Eigen::ArrayXd {
    return (Z.rowwise() - u).cwiseAbs().rowwise().sum().cast<double>();
  };
  double mean = 0;
  for (Index j = 0; j < Z.rows(); ++j) {
    mean += distances(Z.row(j)).mean() / 21;
  }

  const auto map = support::round_trip<KernelMap<float>>(KernelMap<float>(stored(Z)));
  const Features<float> inputs = stored(U);
  Eigen::ArrayXf k(21);
  for (Index row = 0; row < U.rows(); ++row) {
    map.similarities(inputs.row(row), {k.data(), 21});
    CHECK(k.cast<double>().isApprox((-2 / mean * distances(U.row(row))).exp(), 1e-5));
    CHECK(k.maxCoeff() <= 1);
  }
}

TEST_CASE("weights moved to the similarities give the activations that training saw") {
  Random random(4);
  const Features<double> X(random_matrix(40, 5, random));
  const std::size_t limit = GENERATE(15U, 40U);
  ThreadPool pool;
  const NystromFeatures<double> inputs(X, first_ids(40), limit, random, pool);
  const Index landmarks = inputs.map().size();
  REQUIRE(detail::to_size(landmarks) == limit);
  const Matrix<double> phi = inputs.features().to_dense();

  const Matrix<double> weights = random_matrix(landmarks + 1, 7, random);
  Matrix<double> moved = weights;
  inputs.move_to_similarities(moved);
  Matrix<double> k(40, landmarks);
  for (Index row = 0; row < 40; ++row) {
    inputs.map().similarities(X.row(row), detail::row_span(k, row));
  }
  const auto activations = [&](const Matrix<double>& rows,
                               const Matrix<double>& map) -> Matrix<double> {
    return rows.lazyProduct(map.topRows(landmarks)).rowwise() + map.row(landmarks);
  };
  CHECK(activations(k, moved).isApprox(activations(phi, weights), 1e-9));
}

TEST_CASE("the kernel machine learns an exclusive or, and owes nothing to rows it is not given") {
  Random random(1);
  Matrix<double> X = random_matrix(400, 2, random);
  LabelMatrix Y = (X.col(0).array() * X.col(1).array() > 0).cast<int>();
  const auto fitted = [&] {
    KernelMachine<float> machine;
    machine.fit({Features<float>(X), Labels(Y), first_ids(300)});
    return machine;
  };
  const auto machine = support::round_trip<KernelMachine<float>>(fitted());
  const Features<float> inputs(X);
  int wrong = 0;
  for (Index row = 300; row < 400; ++row) {
    Shortlist<float> shortlist{.length = 1};
    machine.score(inputs.row(row), shortlist);
    wrong += (shortlist.labels.at(0).score > 0) != (Y(row) == 1) ? 1 : 0;
  }
  CHECK(wrong < 8);
  X.bottomRows(100) = random_matrix(100, 2, random, 50);
  Y.bottomRows(100).setOnes();
  CHECK(support::same_bytes(fitted(), machine));
}

TEST_CASE("a sample of some folds keeps their rows apart, with their inputs and weights") {
  const auto [inputs, targets] = support::sign_task(200, 3, 3);
  const Features<double> X(inputs);
  Labels Y(targets);
  std::vector<double> weights(200);
  std::iota(weights.begin(), weights.end(), 1);  // So a weight names its row.
  Y.set_weights(weights);
  std::vector<Id> order = first_ids(200);
  Random(1).shuffle(order);
  const Ids rows = order;
  const std::vector<LabelledRows<double>> folds{
      {.X = X, .Y = Y, .rows = rows.first(150), .held_out = rows.last(50)},
      {.X = X, .Y = Y, .rows = rows}};
  const SampledFolds<double> sample(folds, 40, std::vector<Id>{1});
  const LabelledRows<double>& fold = sample.folds().front();
  const auto check_are = [&](Ids sampled, Ids expected) {
    REQUIRE(sampled.size() == expected.size());
    for (std::size_t i = 0; i < sampled.size(); ++i) {
      CHECK(fold.Y.weight(sampled[i]) == expected[i] + 1);
      CHECK(fold.X.row(sampled[i]).values[2] == inputs(expected[i], 2));
      CHECK(std::ssize(fold.Y.on(sampled[i])) == targets(expected[i], 1));
    }
  };
  check_are(fold.rows, rows.first(40));
  check_are(fold.held_out, rows.last(50).first(10));
  CHECK(sample.folds().back().rows.size() == 50);
}

}  // namespace kernel_test
