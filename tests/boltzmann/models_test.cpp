#include <cmath>
#include <hashcrbm/boltzmann/deep_belief_network.hpp>
#include <hashcrbm/boltzmann/full_crbm.hpp>
#include <hashcrbm/boltzmann/time_series_crbm.hpp>
#include <hashcrbm/evaluation/evaluate.hpp>
#include <hashcrbm/instances.hpp>
#include <set>
#include <string>

#include "boltzmann/contract.hpp"
#include "boltzmann/oracle.hpp"
#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace models_test {

using namespace hashcrbm;
using contract::check_contract;

/// The 32 pictures of 4×4 bars or stripes. The blank and the full one come twice.
Matrix<double> bars_and_stripes() {
  Matrix<double> pictures(32, 16);
  for (Index i = 0; i < 32; ++i) {
    for (Index pixel = 0; pixel < 16; ++pixel) {
      pictures(i, pixel) = static_cast<double>((i >> (i < 16 ? pixel / 4 : pixel % 4)) & 1);
    }
  }
  return pictures;
}

/// A noisy tent map, which no line fits.
Matrix<double> tent_series(Index frames, std::uint64_t seed) {
  Random random(seed);
  Matrix<double> series(frames, 1);
  double x = 0.3;
  for (Index t = 0; t < frames; ++t) {
    x = 1 - 1.6 * std::abs(x) + 0.05 * random.centred();
    series(t, 0) = 100 + 20 * x;
  }
  return series;
}

/// Two clusters, far from the origin and far from unit scale.
Matrix<double> clusters(Index rows) {
  Random random(2);
  Matrix<double> points(rows, 1);
  for (Index row = 0; row < rows; ++row) {
    points(row, 0) = (row % 2 == 0 ? 480 : 520) + 10 * random.centred();
  }
  return points;
}

constexpr auto fit_rows = [](auto& model, const Matrix<double>& X,
                             const ProgressCallback& on_progress) { model.fit(X, on_progress); };
constexpr auto features = [](const auto& model, const Matrix<double>& X) {
  return model.hidden(X);
};

TEST_CASE("an RBM is the same on any threads, saves, loads and survives bad input") {
  const Visible kind = GENERATE(Visible::binary, Visible::gaussian);
  check_contract([&](const SamplingOptions& options) { return RBM<>(options, kind); }, fit_rows,
                 features);
}

TEST_CASE("a deep belief network is the same on any threads, saves, loads and survives bad input") {
  check_contract(
      [](const SamplingOptions& options) {
        return DeepBeliefNetwork<>({options, options}, Visible::gaussian);
      },
      fit_rows, features);
}

TEST_CASE("a FullCRBM is the same on any threads, saves, loads and survives bad input") {
  check_contract(
      [](const SamplingOptions& options) { return FullCRBM<>(options); },
      [](FullCRBM<>& model, const Matrix<double>& X, const ProgressCallback& on_progress) {
        model.fit(X, Matrix<int>((X.array() > 0.5).cast<int>()), on_progress);
      },
      [](const FullCRBM<>& model, const Matrix<double>& X) { return model.predict_proba(X); });
}

TEST_CASE("a time-series model is the same on any threads, saves, loads and survives bad input") {
  check_contract(
      [](const SamplingOptions& options) { return TimeSeriesCRBM<>(2, options); }, fit_rows,
      [](const TimeSeriesCRBM<>& model, const Matrix<double>& X) { return model.forecast(X, 3); });
}

TEST_CASE("models of format version 1 open whole, and still know what they learned") {
  // The first two learned the vectors 1100 and 0011, and the third the series 0, 1, 2, ...
  const Matrix<double> V{{1, 1, 0, 0}, {0, 0, 1, 1}};
  const auto rbm = support::released<RBM<>>("version_1/rbm");
  CHECK(rbm.log_probability(V, rbm.log_partition()).array().exp().sum() > 0.9);
  CHECK(rbm.report().trials.size() == 1);

  const Matrix<float> top = support::released<DeepBeliefNetwork<>>("version_1/network").hidden(V);
  CHECK((top.row(0) - top.row(1)).cwiseAbs().maxCoeff() > 0.5F);

  const auto series = support::released<TimeSeriesCRBM<>>("version_1/series");
  CHECK_THAT(series.forecast(Matrix<double>{{7}, {8}}, 2)(1, 0), WithinAbs(10, 0.01));
}

TEST_CASE(
    "with no option but its size, an RBM comes near the best likelihood of bars and stripes") {
  RBM<> rbm({.hidden_units = 16, .seed = GENERATE(0U, 1U), .threads = 1});
  const Matrix<double> pictures = bars_and_stripes();
  rbm.fit(pictures);
  // Independent pixels give −354.9, and the optimum is −108.13.
  const double total = rbm.log_probability(pictures, rbm.log_partition()).sum();
  CHECK(total > -116);
  CHECK(total < -108.13);
  CHECK((rbm.reconstruct(pictures) - pictures).cwiseAbs().mean() < 0.1);
}

TEST_CASE("an RBM chooses a strong decay for noise and a weak one for patterns, on any threads") {
  Random random(4);
  const auto coins = [&](Index rows) -> Matrix<double> {
    return (support::random_matrix(rows, 16, random).array() > 0).cast<double>();
  };
  const auto fitted = [](const Matrix<double>& V, SamplingOptions options) {
    options.hidden_units = 24;
    options.learning_rate = 0.02;
    options.max_epochs = 150;
    RBM<> rbm(options);
    int shown = 0;
    rbm.fit(V, {}, [&](const ConditionalRBM<float>&) { ++shown; });
    CHECK(shown == 150);
    return rbm;
  };
  const Matrix<double> noise = coins(128);
  const RBM<> chosen = fitted(noise, {.threads = 1});
  const RBM<> weak = fitted(noise, {.weight_decay = 0.01, .threads = 1});
  CHECK(chosen.report().trials.size() == 3);
  CHECK(weak.report().held_out_rows == 0);
  const Matrix<double> test = coins(500);
  // Fair coins have −11.09.
  CHECK(chosen.log_probability(test, chosen.log_partition()).mean() > -11.4);
  CHECK(weak.log_probability(test, weak.log_partition()).mean() < -11.5);
  CHECK(support::same_bytes(fitted(noise, {.threads = 3}), chosen));

  const RBM<> patterns = fitted(bars_and_stripes().replicate(4, 1), {.threads = 1});
  CHECK(patterns.report().trials.front().setting.weight_decay == 0.01);
}

TEST_CASE("CD restores noisy pictures far better than a model without hidden units") {
  Random random(5);
  Matrix<double> clean(640, 64);  // Crosses of 8 × 8 pixels.
  for (Index at = 0; at < clean.size(); ++at) {
    const Index centre = at / 64 % 64;
    clean(at / 64, at % 64) = at % 64 / 8 == centre / 8 || at % 8 == centre % 8 ? 1 : 0;
  }
  const auto noisy = [&]() -> Matrix<double> {
    return clean.unaryExpr(
        [&](double pixel) { return random.uniform() < 0.2 ? 1 - pixel : pixel; });
  };
  const Matrix<double> training = noisy();
  const Matrix<double> test = noisy();
  const auto error = [&](int hidden_units) {
    FullCRBM<> model(
        {.hidden_units = hidden_units, .scale_features = false, .copy_weight = 4, .threads = 1});
    model.fit(training, Matrix<int>(clean.cast<int>()));
    return (model.predict(test).cast<double>() - clean).cwiseAbs().mean();
  };
  CHECK(error(64) < 0.35 * error(0));
}

TEST_CASE("an RBM's probabilities, pseudo-likelihood and samples agree with enumeration") {
  RBM<> rbm({.hidden_units = 3, .learning_rate = 0.02, .max_epochs = 100, .threads = 1});
  rbm.fit(Matrix<double>{{1, 1, 0, 0}, {0, 0, 1, 1}, {1, 1, 1, 0}, {0, 0, 0, 1}, {1, 0, 0, 0}});
  const Matrix<double> states = oracle::all_states(4);
  const Vector<double> log_p = rbm.log_probability(states, rbm.log_partition());
  const Vector<double> pseudo = rbm.pseudo_log_likelihood(states);
  const Matrix<double> samples = rbm.sample(10'000, 100);
  Vector<double> shares = Vector<double>::Zero(16);
  for (Index row = 0; row < samples.rows(); ++row) {
    shares(oracle::number(oracle::row(samples, row))) += 1e-4;
  }

  const auto p = [&](Index v) {
    return oracle::weight(rbm.parameters(), oracle::state(v, 4)) /
           oracle::partition(rbm.parameters());
  };
  for (Index v = 0; v < 16; ++v) {
    double expected = 0;
    for (const Index bit : {1, 2, 4, 8}) {
      expected += std::log(p(v) / (p(v) + p(v ^ bit)));
    }
    CHECK_THAT(log_p(v), WithinAbs(std::log(p(v)), 1e-4));
    CHECK_THAT(pseudo(v), WithinAbs(expected, 1e-4));
    CHECK_THAT(shares(v), WithinAbs(p(v), 0.02));
  }

  Random random(1);
  const Matrix<double> twos = Matrix<double>::Constant(1, 3, 2);
  CHECK_THROWS_WITH(rbm.fit(twos), contains("Visible::gaussian"));
  CHECK_THROWS_WITH(rbm.sample_given(twos, random), contains("from 0 to 1"));
  CHECK_THROWS_WITH(rbm.sample_given(states, random), contains("3 hidden units"));
  CHECK_THROWS_WITH(rbm.pseudo_log_likelihood(Matrix<double>(states / 2)), contains("0 or 1"));
}

TEST_CASE("a Gaussian RBM's density integrates to 1 in the data's own units") {
  RBM<> rbm({.hidden_units = 4, .max_epochs = 100, .threads = 1}, Visible::gaussian);
  rbm.fit(clusters(200));
  const Matrix<double> grid = Vector<double>::LinSpaced(601, 200, 800);
  const Vector<double> density = rbm.log_probability(grid, rbm.log_partition()).array().exp();
  CHECK_THAT(density.sum(), WithinAbs(1, 1e-4));
  CHECK_THAT(density.dot(grid.col(0)), WithinAbs(500, 3));
  CHECK_THAT(rbm.sample(4000, 20).mean(), WithinAbs(density.dot(grid.col(0)), 2));
}

TEST_CASE("a constant column of real values stays constant") {
  Matrix<double> X(200, 2);
  X << clusters(200), Matrix<double>::Constant(200, 1, 1e-3);
  const SamplingOptions options{.hidden_units = 4, .max_epochs = 5, .threads = 1};
  RBM<> rbm(options, Visible::gaussian);
  rbm.fit(X);
  CHECK((support::round_trip<RBM<>>(rbm).sample(20, 5).col(1).array() - 1e-3).abs().maxCoeff() <
        1e-12);
  // The constant column is 0 once standardised, and adds nothing to the log of the Jacobian.
  const Vector<double> centred = X.col(0).array() - X.col(0).mean();
  const double deviation = centred.norm() / std::sqrt(200.0);
  const double z = centred(0) / deviation;
  CHECK_THAT(
      rbm.free_energy(X)(0),
      WithinAbs(z * z / 2 - std::log(oracle::weight(rbm.parameters(), {z, 0}) / deviation), 1e-5));
  TimeSeriesCRBM<> series(2, options);
  series.fit(X);
  CHECK((series.forecast(X, 20).col(1).array() - 1e-3).abs().maxCoeff() < 1e-12);
}

TEST_CASE("a deep belief network's samples are mostly bars and stripes") {
  const SamplingOptions layer{.hidden_units = 24, .threads = 1};
  DeepBeliefNetwork<> network({layer, layer});
  const Matrix<double> pictures = bars_and_stripes();
  double done = 0;
  network.fit(pictures, [&](const Progress& now) {
    done = now.fraction;
    return Control::proceed;
  });
  CHECK(done == Approx(1));
  CHECK((network.hidden(pictures) ==
         network.layers()[1].hidden(network.layers()[0].hidden(pictures))));

  std::set<oracle::State> known;
  for (Index row = 0; row < pictures.rows(); ++row) {
    known.insert(oracle::row(pictures, row));
  }
  const Matrix<double> samples = network.sample(300);
  std::multiset<oracle::State> hits;
  for (Index row = 0; row < samples.rows(); ++row) {
    if (known.contains(oracle::row(samples, row))) {
      hits.insert(oracle::row(samples, row));
    }
  }
  // Of 300 random pictures, 0.14 would be.
  CHECK(hits.size() > 150);
  CHECK(std::set(hits.begin(), hits.end()).size() > 20);
}

TEST_CASE("every trainer of a FullCRBM learns at its default rate, as evaluate reports") {
  const Trainer trainer = GENERATE(Trainer::cd, Trainer::pcd, Trainer::percloss);
  CAPTURE(static_cast<int>(trainer));
  const support::Task train = support::sign_task(600, 8, 5, 1);
  const support::Task test = support::sign_task(300, 8, 5, 2);
  FullCRBM<> model({.trainer = trainer, .hidden_units = 16, .threads = 1});
  model.fit(train.X, train.Y);

  const Evaluation evaluation = evaluate(model, test.X, test.Y);
  CHECK(evaluation.rows == 300);
  CHECK(evaluation.candidate_recall == 1);
  CHECK(std::isnan(evaluation.mean_candidates));
  for (const Decision decision : decisions) {
    const double error = support::error_rate(model.predict(test.X, decision), test.Y);
    CHECK(evaluation[decision].hamming_loss == Approx(error));
    CHECK(error < (decision == Decision::f1 ? 0.12 : 0.06));
  }
  const Matrix<int> rounded = (model.predict_proba(test.X).array() > 0.5F).cast<int>();
  CHECK((model.predict(test.X) == rounded));
  CHECK_THROWS_WITH(model.fit(train.X, test.Y), contains("600 rows"));
}

TEST_CASE("a FullCRBM whose features never vary is still validated by squared error") {
  const support::Task task = support::sign_task(100, 4, 3, 1);
  FullCRBM<> model({.hidden_units = 2, .max_epochs = 3});
  model.fit(Matrix<double>::Ones(100, 2), task.Y);
  CHECK_THAT(model.report().trials.front().held_out_score.value_or(0), WithinAbs(0.25, 0.03));
}

TEST_CASE("hidden units beat least squares on a non-linear series, and none match it") {
  const Matrix<double> train = tent_series(2000, 1);
  const Matrix<double> test = tent_series(501, 2);
  const Vector<double> x = train.topRows(1999).array() - train.topRows(1999).mean();
  const double slope = x.dot(train.col(0).tail(1999)) / x.dot(x);
  const double intercept = train.bottomRows(1999).mean() - slope * train.topRows(1999).mean();
  const double linear_error =
      (slope * test.topRows(500).array() + intercept - test.bottomRows(500).array()).square().sum();

  const auto error_ratio = [&](Trainer trainer, int hidden_units) {
    TimeSeriesCRBM<> model(1, {.trainer = trainer, .hidden_units = hidden_units, .threads = 1});
    model.fit(train);
    double error = 0;
    for (Index t = 0; t < 500; ++t) {
      error += std::pow(model.forecast(Matrix<double>(test.row(t)), 1)(0, 0) - test(t + 1, 0), 2);
    }
    return error / linear_error;
  };
  CHECK_THAT(error_ratio(Trainer::cd, 0), WithinAbs(1, 0.02));
  CHECK(error_ratio(Trainer::cd, 32) < 0.5);
  CHECK(error_ratio(Trainer::pcd, 32) < 0.5);
  CHECK(error_ratio(Trainer::percloss, 32) < 0.5);
}

TEST_CASE("a forecast continues a linear series, and refuses to overflow") {
  Matrix<double> waves(260, 2);
  Matrix<double> doubling(20, 1);
  for (int t = 0; t < 260; ++t) {
    waves(t, 0) = 5 + std::sin(0.3 * t);
    waves(t, 1) = 1000 * std::cos(0.11 * t);
    doubling(t % 20, 0) = std::ldexp(1, t % 20);
  }
  TimeSeriesCRBM<> model(3, {.hidden_units = 4, .max_epochs = 5, .threads = 1});
  const Matrix<double> history = waves.topRows(240);
  model.fit(history);
  const Matrix<double> error = (model.forecast(history, 20) - waves.bottomRows(20)).cwiseAbs();
  CHECK(error.col(0).maxCoeff() < 0.01);
  CHECK(error.col(1).maxCoeff() < 10);
  CHECK_THROWS_WITH(model.forecast(Matrix<double>(waves.topRows(2)), 1), contains("needs 3"));
  CHECK_THROWS_WITH(model.fit(Matrix<double>(waves.topRows(4))), contains("needs 5"));

  model.fit(doubling);
  CHECK_THROWS_WITH(model.forecast(doubling, 500), contains("far beyond"));
}

}  // namespace models_test
