#include <algorithm>
#include <cmath>
#include <hashcrbm/boltzmann/sampling/partition.hpp>
#include <hashcrbm/boltzmann/training/contrastive.hpp>
#include <hashcrbm/crbm/backpropagation.hpp>
#include <vector>

#include "boltzmann/oracle.hpp"
#include "support/catch.hpp"
#include "support/synthetic.hpp"

namespace sampling_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;
using oracle::Model;
using oracle::State;

Model random_model(Index inputs, Index visible, Index hidden, double deviation = 1) {
  Random random(7);
  return {.input_weights = support::random_matrix<float>(inputs, hidden + visible, random),
          .bias = support::random_matrix<float>(1, hidden + visible, random, 0.5),
          .coupling = support::random_matrix<float>(visible, hidden, random, deviation)};
}

/// Each state's share of the rows must be within five standard errors of its share of `weights`.
void check_frequencies(const Matrix<float>& states, const Vector<double>& weights) {
  const auto rows = static_cast<double>(states.rows());
  Vector<double> counts = Vector<double>::Zero(weights.size());
  for (Index row = 0; row < states.rows(); ++row) {
    counts(oracle::number(oracle::row(states, row))) += 1;
  }
  for (Index i = 0; i < weights.size(); ++i) {
    const double p = weights(i) / weights.sum();
    CAPTURE(i);
    CHECK_THAT(counts(i) / rows, WithinAbs(p, 5 * std::sqrt(p / rows)));
  }
}

/// ∫ f(v) Σₕ exp(−β E(v, h)) dv over two Gaussian units, by the trapezoid rule.
double integrate(const Model& rbm, double beta, double (*f)(double, double)) {
  constexpr double width = 0.25;
  double sum = 0;
  for (int i = -56; i <= 56; ++i) {
    for (int j = -56; j <= 56; ++j) {
      const double x = i * width;
      const double y = j * width;
      sum +=
          f(x, y) * std::exp(-beta * (x * x + y * y) / 2) * oracle::weight(rbm, {x, y}, {}, beta);
    }
  }
  return sum * width * width;
}

double one(double, double) { return 1; }

double mean_product(const Matrix<double>& a, const Matrix<double>& b) {
  return a.cwiseProduct(b).mean();
}

/// Noise of mean 0 and variance 1 must be uncorrelated with its neighbours, as must its squares.
void check_independent(const Matrix<double>& z, const Matrix<double>& next_call) {
  const double limit = 5 / std::sqrt(static_cast<double>(z.size()) / 2);
  CHECK_THAT(mean_product(z, next_call), WithinAbs(0, limit));
  const Matrix<double> squares = z.array().square() - 1;
  for (const Matrix<double>* x : {&z, &squares}) {
    const double bound = limit * mean_product(*x, *x);
    for (const Index lag : {1, 2, 3, 8, 16, 256}) {
      CAPTURE(lag);
      const Index rest = x->rows() - lag;
      CHECK_THAT(mean_product(x->leftCols(rest), x->rightCols(rest)), WithinAbs(0, bound));
      CHECK_THAT(mean_product(x->topRows(rest), x->bottomRows(rest)), WithinAbs(0, bound));
    }
  }
}

TEST_CASE("uniform noise fills the open unit interval evenly and independently") {
  Random random(1);
  const Matrix<double> u = uniform_noise<float>(512, 512, random).cast<double>();
  const Matrix<double> next = uniform_noise<float>(512, 512, random).cast<double>();
  CHECK(u.minCoeff() > 0);
  CHECK(u.maxCoeff() < 1);
  for (int power = 1; power <= 4; ++power) {
    CHECK_THAT(u.array().pow(power).mean(), WithinAbs(1.0 / (power + 1), 0.003));
  }
  check_independent((u.array() - 0.5) * std::sqrt(12.0), (next.array() - 0.5) * std::sqrt(12.0));

  Random again(1);
  CHECK((uniform_noise<double>(512, 512, again) == u));
}

TEST_CASE("normal noise has the moments and the tails of a standard normal") {
  Random random(2);
  const Matrix<double> z = normal_noise<float>(512, 512, random).cast<double>();
  CHECK_THAT(z.mean(), WithinAbs(0, 0.01));
  CHECK_THAT(z.array().pow(2).mean(), WithinAbs(1, 0.014));
  CHECK_THAT(z.array().pow(3).mean(), WithinAbs(0, 0.04));
  CHECK_THAT(z.array().pow(4).mean(), WithinAbs(3, 0.1));
  CHECK_THAT((z.array().abs() > 3).cast<double>().mean(),
             WithinAbs(std::erfc(3 / std::sqrt(2.0)), 0.0005));
  check_independent(z, normal_noise<float>(512, 512, random).cast<double>());
}

TEST_CASE("Gibbs chains visit each state as often as enumeration says") {
  const float beta = GENERATE(1.0F, 0.4F, 1.7F);
  const bool clamped = GENERATE(false, true);
  // Mostly zero states take the sparse product.
  const float shift = GENERATE(0.0F, -2.5F);
  CAPTURE(beta, clamped, shift);
  Model rbm = random_model(0, 4, 3);
  rbm.visible_bias().array() += shift;

  Matrix<float> start = Matrix<float>::Zero(10'000, 4);
  start.col(0).setOnes();
  GibbsChains<float> chains(rbm, Visible::binary, start);
  if (clamped) {
    Matrix<bool> mask = Matrix<bool>::Zero(start.rows(), 4);
    mask.leftCols(2).setOnes();
    chains.clamp(mask);
  }
  Random random(3);
  for (int step = 0; step < 30; ++step) {
    chains.step(random, beta);
  }

  Vector<double> weights(16);
  for (Index v = 0; v < 16; ++v) {
    weights(v) = clamped && v % 4 != 1
                     ? 0
                     : oracle::weight(rbm, oracle::state(v, 4), {}, static_cast<double>(beta));
  }
  check_frequencies(chains.visible(), weights);
}

TEST_CASE("Gaussian chains have the moments that integration gives") {
  const double beta = GENERATE(1.0, 2.0);
  const Model rbm = random_model(0, 2, 3, 0.7);
  GibbsChains<float> chains(rbm, Visible::gaussian, Matrix<float>::Zero(20'000, 2));
  Random random(4);
  for (int step = 0; step < 40; ++step) {
    chains.step(random, static_cast<float>(beta));
  }
  const Matrix<double> v = chains.visible().cast<double>();
  const double z = integrate(rbm, beta, one);
  CHECK_THAT(v.col(0).mean(),
             WithinAbs(integrate(rbm, beta, [](double x, double) { return x; }) / z, 0.05));
  CHECK_THAT(mean_product(v.col(0), v.col(1)),
             WithinAbs(integrate(rbm, beta, [](double x, double y) { return x * y; }) / z, 0.1));
  CHECK_THAT(mean_product(v.col(1), v.col(1)),
             WithinRel(integrate(rbm, beta, [](double, double y) { return y * y; }) / z, 0.05));
}

TEST_CASE("the free energy sums out the hidden units") {
  const Visible kind = GENERATE(Visible::binary, Visible::gaussian);
  const Model rbm = random_model(0, 4, 3);
  Random random(5);
  const Matrix<float> v = kind == Visible::binary
                              ? Matrix<float>(oracle::all_states(4).cast<float>())
                              : support::random_matrix<float>(16, 4, random);
  const Vector<float> energy = GibbsChains<float>(rbm, kind, v).free_energy();
  for (Index row = 0; row < v.rows(); ++row) {
    const float square = kind == Visible::gaussian ? v.row(row).squaredNorm() / 2 : 0;
    CHECK_THAT(static_cast<double>(energy(row) - square),
               WithinAbs(-std::log(oracle::weight(rbm, oracle::row(v, row))), 1e-5));
  }
}

TEST_CASE("the exact log Z is the sum over both layers, whichever is smaller") {
  const Index visible = GENERATE(1, 3, 9);
  const Index hidden = GENERATE(0, 2, 9);
  const Model rbm = random_model(0, visible, hidden);
  const LogPartition log_z = exact_log_partition(rbm, Visible::binary);
  CHECK_THAT(log_z.value, WithinAbs(std::log(oracle::partition(rbm)), 1e-9));
  CHECK(log_z.standard_error == 0);
}

TEST_CASE("the exact log Z of Gaussian units is the integral") {
  const Model rbm = random_model(0, 2, 3);
  CHECK_THAT(exact_log_partition(rbm, Visible::gaussian).value,
             WithinAbs(std::log(integrate(rbm, 1, one)), 1e-8));
}

TEST_CASE("annealing finds the exact log Z, and its error estimate is honest") {
  const Visible kind = GENERATE(Visible::binary, Visible::gaussian);
  const Model rbm = random_model(0, 12, 8, kind == Visible::binary ? 1 : 0.3);
  const double exact = exact_log_partition(rbm, kind).value;
  const RowVector<float> base = RowVector<float>::LinSpaced(12, -1, 0.5F);
  const auto estimate = [&](std::uint64_t seed, int threads) {
    return annealed_log_partition(rbm, kind, base,
                                  {.temperatures = 200, .seed = seed, .threads = threads});
  };
  double squared_scores = 0;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const LogPartition log_z = estimate(seed, 1);
    CHECK_THAT(log_z.value, WithinAbs(exact, 0.2));
    squared_scores += std::pow((log_z.value - exact) / log_z.standard_error, 2) / 12;
  }
  // With true standard errors this is χ² / 12, of 12 degrees of freedom: in range 99.8% of the
  // time.
  CHECK(squared_scores > 0.2);
  CHECK(squared_scores < 3);
  CHECK(estimate(0, 3).value == estimate(0, 1).value);
}

TEST_CASE("the gradient of a long chain is that of the exact likelihood") {
  // One long chain from the data, or a persistent one that is a step longer after each batch.
  const Trainer trainer = GENERATE(Trainer::cd, Trainer::pcd);
  Model rbm = random_model(2, 3, 2, 1.5);
  Random random(6);
  const Matrix<float> X = support::random_matrix<float>(4, 2, random);
  const Matrix<float> Y = oracle::all_states(3).middleRows(2, 4).cast<float>();
  const Features<float> inputs(Matrix<float>(X.replicate(5000, 1)));
  const Features<float> outputs(Matrix<float>(Y.replicate(5000, 1)));

  Contrastive<float> objective(outputs, Visible::binary,
                               {.trainer = trainer, .steps = trainer == Trainer::cd ? 30 : 1}, {});
  Backpropagation<float> backpropagate;
  Gradient<float> gradient;
  ThreadPool pool;
  for (int batch = 0; batch < (trainer == Trainer::cd ? 1 : 30); ++batch) {
    backpropagate(objective, rbm, inputs, detail::first_ids(20'000), gradient, pool);
  }

  const auto loss = [&] {
    double sum = 0;
    for (Index row = 0; row < 4; ++row) {
      const State u = oracle::row(X, row);
      sum -= std::log(oracle::weight(rbm, oracle::row(Y, row), u) / oracle::partition(rbm, u));
    }
    return sum / 4;
  };
  oracle::check_slopes(rbm.input_weights, gradient.input_weights, loss, 0.015);
  oracle::check_slopes(rbm.bias, gradient.bias, loss, 0.015);
  oracle::check_slopes(rbm.coupling, gradient.coupling, loss, 0.015);
}

TEST_CASE("a search keeps each chain's best state, and not its start") {
  // F(v) = −v.
  Model rbm = Model::zero(0, 1, 0);
  rbm.bias(0) = 1;
  const Matrix<float> path{{0.1F, 0.5F, 0.2F}, {0.7F, 0.3F, 0.4F}};
  GibbsChains<float> chains(rbm, Visible::binary, Matrix<float>::Ones(2, 1));
  Index step = 0;
  const Matrix<float> best =
      lowest_visited(chains, 3, [&](auto& moving) { moving.move_to(path.col(step++)); });
  CHECK(best(0, 0) == 0.5F);
  CHECK(best(1, 0) == 0.7F);
}

TEST_CASE("the samplers refuse wrong shapes and settings") {
  const Model rbm = random_model(0, 4, 3);
  const Matrix<float> wide = Matrix<float>::Zero(2, 5);
  GibbsChains<float> chains(rbm, Visible::binary, Matrix<float>::Zero(2, 4));
  Random random(1);
  CHECK_THROWS_WITH(GibbsChains<float>(rbm, Visible::binary, wide), contains("2 by 5"));
  CHECK_THROWS_WITH(chains.move_to(wide), contains("2 by 5"));
  CHECK_THROWS_WITH(chains.clamp(Matrix<bool>::Zero(3, 4)), contains("3 by 4"));
  CHECK_THROWS_WITH(chains.step(random, 0), contains("inverse temperature"));
  CHECK_THROWS_WITH(exact_log_partition(Model::zero(0, 21, 21), Visible::binary),
                    contains("at most 20"));
  CHECK_THROWS_WITH(exact_log_partition(Model::zero(0, 2, 21), Visible::gaussian),
                    contains("at most 20"));
  const RowVector<float> base = RowVector<float>::Zero(3);
  CHECK_THROWS_WITH(annealed_log_partition(rbm, Visible::binary, base), contains("3 base biases"));
  CHECK_THROWS_WITH(annealed_log_partition(rbm, Visible::binary, base, {.chains = 1}),
                    contains("chains"));
}

}  // namespace sampling_test
