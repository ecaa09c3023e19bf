#include <cmath>
#include <hashcrbm/boltzmann/deep_boltzmann_machine.hpp>
#include <vector>

#include "boltzmann/contract.hpp"
#include "boltzmann/oracle.hpp"
#include "support/catch.hpp"
#include "support/synthetic.hpp"

namespace deep_machine_test {

using namespace hashcrbm;
using oracle::State;

/// Σ exp(−E) over every state of the hidden layers, given the data layer `v`.
double weight(const oracle::Model& rbm, const State& v) {
  const Index latent = rbm.visible() - std::ssize(v);
  double sum = 0;
  for (Index i = 0; i < Index{1} << latent; ++i) {
    State even = v;
    for (const double bit : oracle::state(i, latent)) {
      even.push_back(bit);
    }
    sum += oracle::weight(rbm, even);
  }
  return sum;
}

/// Noisy copies of two vectors of four units.
Matrix<double> two_clusters() {
  Random random(21);
  Matrix<double> V(60, 4);
  for (Index i = 0; i < V.size(); ++i) {
    V(i / 4, i % 4) = ((i / 4 % 3 == 0) == (i % 4 < 2)) != (random.uniform() < 0.1) ? 1 : 0;
  }
  return V;
}

DeepBeliefNetwork<> stack_of(const std::vector<int>& sizes, const Matrix<double>& V, int epochs) {
  std::vector<SamplingOptions> layers;
  layers.reserve(sizes.size());
  for (const int size : sizes) {
    layers.push_back({.hidden_units = size, .max_epochs = epochs, .threads = 1});
  }
  DeepBeliefNetwork<> stack(layers);
  stack.fit(V);
  return stack;
}

TEST_CASE(
    "a deep machine's bound is just below its exact likelihood, and its samples follow that") {
  const std::vector<int> sizes =
      GENERATE(std::vector{3}, std::vector{3, 2}, std::vector{3, 2, 2, 1});
  CAPTURE(sizes);
  const Matrix<double> V = two_clusters();
  DeepBoltzmannMachine<> machine({.max_epochs = 300, .threads = 1});
  machine.fit(V, stack_of(sizes, V, 30));
  const oracle::Model& rbm = machine.parameters();
  const double z = oracle::partition(rbm);
  CHECK_THAT(machine.log_partition().value, WithinAbs(std::log(z), 1e-6));

  const Vector<double> bound =
      machine.log_probability_bound(oracle::all_states(4), machine.log_partition());
  const Matrix<double> samples = machine.sample(5000, 100);
  Vector<double> shares = Vector<double>::Zero(16);
  for (Index row = 0; row < samples.rows(); ++row) {
    shares(oracle::number(oracle::row(samples, row))) += 1.0 / 5000;
  }
  const Matrix<double> top = machine.hidden(oracle::all_states(4)).cast<double>();
  REQUIRE(top.cols() == sizes.back());
  oracle::Model last_unit_off = rbm;  // The last unit of the top layer.
  last_unit_off.bias(sizes.size() % 2 == 1 ? rbm.hidden() - 1 : rbm.bias.size() - 1) = -200;
  for (Index v = 0; v < 16; ++v) {
    const double p = weight(rbm, oracle::state(v, 4)) / z;
    CHECK(bound(v) < std::log(p) + 1e-5);
    CHECK(bound(v) > std::log(p) - (sizes.size() == 1 ? 1e-5 : 0.2));
    CHECK_THAT(shares(v), WithinAbs(p, 0.03));
    const double exact = 1 - weight(last_unit_off, oracle::state(v, 4)) / (p * z);
    CHECK_THAT(top(v, top.cols() - 1), WithinAbs(exact, sizes.size() == 1 ? 1e-5 : 0.005));
  }
  // The stack was left half trained, at about the −2.6 of independent units. The source has −1.9.
  CHECK(machine.log_probability_bound(V, machine.log_partition()).mean() > -2.1);
  if (sizes.size() == 4) {  // Layers 0 and 3 are not neighbours, nor are 4 and 1.
    CHECK(rbm.coupling.topRightCorner(4, 2).isZero(0));
    CHECK(rbm.coupling.bottomLeftCorner(1, 3).isZero(0));
    CHECK(rbm.coupling.middleRows(4, 2).cwiseAbs().minCoeff() > 0);
  }
}

TEST_CASE("with latent units, the sampled gradient is that of the mean-field bound") {
  Random random(22);
  oracle::Model rbm{.input_weights = Matrix<float>(0, 7),
                    .bias = support::random_matrix<float>(1, 7, random, 0.5),
                    .coupling = support::random_matrix<float>(5, 2, random, 1.5)};
  const Matrix<float> V = oracle::all_states(3).middleRows(2, 4).cast<float>();
  const Features<float> rows(Matrix<float>(V.replicate(5000, 1)));
  detail::Contrastive<float> objective(rows, Visible::binary, {.steps = 30}, {});
  detail::Gradient<float> gradient;
  detail::ThreadPool pool;
  detail::Backpropagation<float>()(objective, rbm, Features<float>(Matrix<float>(20'000, 0)),
                                   detail::first_ids(20'000), gradient, pool);

  // At a fixed point of the mean field, the bound does not change with it, so it is held.
  const Matrix<float> means =
      detail::chains_given<float>(rbm, Visible::binary, rbm.bias.replicate(4, 1), V).visible();
  const auto loss = [&] {
    double sum = 0;
    for (Index row = 0; row < 4; ++row) {
      sum -= std::log(oracle::weight(rbm, oracle::row(means, row)) / oracle::partition(rbm));
    }
    return sum / 4;
  };
  oracle::check_slopes(rbm.bias, gradient.bias, loss, 0.015);
  oracle::check_slopes(rbm.coupling, gradient.coupling, loss, 0.015);

  for (Index at = 0; at < 8; ++at) {  // It is one: each latent unit's log-odds is the slope of −F.
    State above = oracle::row(means, at / 2);
    State below = above;
    const std::size_t unit = 3 + detail::to_size(at % 2);
    const double mean = above[unit];
    above[unit] += 1e-4;
    below[unit] -= 1e-4;
    CHECK_THAT(std::log(oracle::weight(rbm, above) / oracle::weight(rbm, below)) / 2e-4,
               WithinAbs(std::log(mean / (1 - mean)), 1e-3));
  }
}

TEST_CASE("a deep machine keeps its start if training does not raise the bound") {
  const Matrix<double> V = two_clusters();
  const DeepBeliefNetwork<> stack = stack_of({3, 2}, V, 300);
  DeepBoltzmannMachine<> crushed({.learning_rate = 0.05, .weight_decay = 1e4, .max_epochs = 100});
  crushed.fit(V, stack);
  CHECK(crushed.report().trials.front().best_epoch == 0);
  CHECK((crushed.parameters().coupling.topRows(4) == stack.layers()[0].parameters().coupling));
  CHECK(crushed.log_probability_bound(V, crushed.log_partition()).mean() > -2.1);

  CHECK_THROWS_WITH(crushed.fit(V, DeepBeliefNetwork<>()), contains("stack has not been fitted"));
  CHECK_THROWS_WITH(crushed.fit(V.leftCols(3), stack), contains("3 columns"));
  CHECK_THROWS_WITH(crushed.fit(2 * V, stack), contains("from 0 to 1"));
  DeepBeliefNetwork<> gaussian({{.max_epochs = 1}}, Visible::gaussian);
  gaussian.fit(V);
  CHECK_THROWS_WITH(crushed.fit(V, gaussian), contains("must be binary"));
}

TEST_CASE("a deep machine is the same on any threads, saves, loads and survives bad input") {
  contract::check_contract(
      [](const SamplingOptions& options) { return DeepBoltzmannMachine<>(options); },
      [](DeepBoltzmannMachine<>& model, const Matrix<double>& X,
         const ProgressCallback& on_progress) {
        DeepBeliefNetwork<> stack({model.options(), model.options()});
        stack.fit(X);
        model.fit(X, stack, on_progress);
      },
      [](const DeepBoltzmannMachine<>& model, const Matrix<double>& X) { return model.hidden(X); });
}

}  // namespace deep_machine_test
