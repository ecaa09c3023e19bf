#include <array>
#include <cmath>
#include <hashcrbm/boltzmann/factored_crbm.hpp>
#include <hashcrbm/boltzmann/time_series_crbm.hpp>
#include <vector>

#include "boltzmann/contract.hpp"
#include "boltzmann/oracle.hpp"
#include "support/catch.hpp"
#include "support/synthetic.hpp"

namespace factored_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;
using oracle::State;
using Weights = FactoredRBM<float>;

constexpr Index hidden_units = 3;
constexpr Index style_count = 3;

/// Two factors in each group. The weights of a layer that a group lacks are 0.
Weights tiny_model(Index visible, Index groups) {
  Random random(11);
  Weights model{.weights = {}, .group_size = 2};
  const std::array<Index, 4> units{visible, hidden_units, 3, style_count + 1};
  for (std::size_t which = 0; which < 4; ++which) {
    model.weights[which] = support::random_matrix<float>(units[which], 2 * groups, random, 0.6);
    if (which < 3) {
      model.weights[which].middleCols(2 * static_cast<Index>(which), 2).setZero();
    }
  }
  return model;
}

/// Row i has style i % 3.
Layers<float> tiny_rows(Index visible) {
  Random random(12);
  Layers<float> rows{support::random_matrix<float>(4, visible, random), Matrix<float>(),
                     support::random_matrix<float>(4, 3, random),
                     Matrix<float>::Zero(4, style_count + 1)};
  for (Index row = 0; row < 4; ++row) {
    rows[layer::style](row, row % style_count) = 1;
    rows[layer::style](row, style_count) = 1;
  }
  return rows;
}

/// Σₕ exp(−E), with E by its definition, one factor and one unit at a time.
double weight(const Weights& model, const State& v, const State& u, Index style) {
  State y(style_count + 1);
  y[to_size(style)] = y.back() = 1;
  double sum = 0;
  for (Index h = 0; h < 1 << hidden_units; ++h) {
    const std::array<State, 4> states{v, oracle::state(h, hidden_units), u, y};
    double energy = 0;
    for (const double value : v) {
      energy += value * value / 2;
    }
    for (Index factor = 0; factor < model.factors(); ++factor) {
      double product = 1;
      for (std::size_t which = 0; which < 4; ++which) {
        double load = 0;
        for (Index unit = 0; const double value : states[which]) {
          load += value * static_cast<double>(model.weights[which](unit++, factor));
        }
        const bool is_lacking = which < 3 && to_size(factor / 2) == which;
        product *= is_lacking ? 1 : load;
      }
      energy -= product;
    }
    sum += std::exp(-energy);
  }
  return sum;
}

double weight(const Weights& model, const Layers<float>& rows, Index row, Index style) {
  return weight(model, oracle::row(rows[layer::visible], row), oracle::row(rows[layer::past], row),
                style);
}

Layers<float> zero_like(const Weights& model) {
  Layers<float> zero = model.weights;
  for (Matrix<float>& matrix : zero) {
    matrix.setZero();
  }
  return zero;
}

void check_gradient(Weights& model, const Layers<float>& gradient, auto loss, double tolerance) {
  for (std::size_t which = 0; which < 4; ++which) {
    CAPTURE(which);
    oracle::check_slopes(model.weights[which], gradient[which], loss, tolerance);
  }
}

TEST_CASE("a factored free energy and its gradient agree with enumeration and finite differences") {
  Weights model = tiny_model(2, GENERATE(3, 4));
  const Layers<float> rows = tiny_rows(2);
  const auto [states, energy] = sum_out_hidden(model, rows);
  const Vector<float> shares{{1, -2, 0.5F, 1}};
  const auto loss = [&] {
    double sum = 0;
    for (Index row = 0; row < 4; ++row) {
      sum -=
          static_cast<double>(shares(row)) * std::log(weight(model, rows, row, row % style_count));
    }
    return sum;
  };
  for (Index row = 0; row < 4; ++row) {
    CHECK_THAT(static_cast<double>(energy(row)),
               WithinAbs(-std::log(weight(model, rows, row, row % style_count)), 1e-5));
  }
  Layers<float> gradient = zero_like(model);
  model.add_gradient(states, shares, gradient);
  check_gradient(model, gradient, loss, 1e-3);
}

TEST_CASE(
    "the label layer's posterior and its gradient agree with enumeration and finite differences") {
  Weights model = tiny_model(2, 4);
  const Layers<float> rows = tiny_rows(2);
  const RowVector<double> priors{{0.5, 0.2, 0.3}};
  const Matrix<float> offsets{{0.5F, 0}, {-0.3F, 0.2F}, {0, 1}};
  const auto posterior = [&](Index row, Index style) {
    RowVector<double> joint = priors;
    for (Index other = 0; other < style_count; ++other) {
      const Matrix<float> v =
          rows[layer::visible].row(row) + offsets.row(row % style_count) - offsets.row(other);
      joint(other) *= weight(model, oracle::row(v, 0), oracle::row(rows[layer::past], row), other);
    }
    return joint(style) / joint.sum();
  };
  const auto loss = [&] {
    return -std::log(posterior(0, 0) * posterior(1, 1) * posterior(2, 2) * posterior(3, 0));
  };
  const LabelLayer<float> labels{priors.array().log().cast<float>(), offsets};
  const Matrix<float> log_p = labels.log_posterior(model, rows);
  for (Index i = 0; i < log_p.size(); ++i) {
    CHECK_THAT(static_cast<double>(log_p(i / 3, i % 3)),
               WithinAbs(std::log(posterior(i / 3, i % 3)), 1e-5));
  }
  Layers<float> gradient = zero_like(model);
  CHECK_THAT(static_cast<double>(labels.add_gradient(model, rows, gradient)),
             WithinAbs(loss(), 1e-4));
  check_gradient(model, gradient, loss, 1e-3);
}

TEST_CASE("a factored model's sampled gradient is that of the likelihood by integration") {
  Weights model = tiny_model(1, 4);
  const Layers<float> rows = tiny_rows(1);
  Layers<float> many = rows;
  for (Matrix<float>& matrix : many) {
    matrix = Matrix<float>(matrix.replicate(10'000, 1));
  }
  TrainableFactors<float> trainable(many, {}, model, {.steps = 15}, {});
  Random random(13);
  ThreadPool pool;
  trainable.differentiate(first_ids(40'000), random, pool);
  Layers<float> gradient = zero_like(model);
  for (std::size_t which = 0; const ParameterBlock<float>& block : trainable.blocks()) {
    std::copy(block.gradient.begin(), block.gradient.end(), gradient[which++].data());
  }
  const auto loss = [&] {
    double sum = 0;
    for (Index row = 0; row < 4; ++row) {
      double integral = 0;
      for (int i = -16; i <= 16; ++i) {
        integral += 0.75 * weight(model, {0.75 * i}, oracle::row(rows[layer::past], row),
                                  row % style_count);
      }
      sum -= std::log(weight(model, rows, row, row % style_count) / integral);
    }
    return sum / 4;
  };
  check_gradient(model, gradient, loss, 0.02);
}

/// Waves of two channels, in units far from 0 and 1. Series i has style i % 3, which decides its
/// pace and the lag between its channels, but not its size or its mean.
std::vector<StyledSeries> waves(Index count, Index frames, Random& random) {
  std::vector<StyledSeries> all;
  for (Index i = 0; i < count; ++i) {
    const auto style = static_cast<double>(i % style_count);
    const double size = 50 + 10 * random.centred();
    const double start = 7 * random.uniform();
    Matrix<double> series(frames, 2);
    for (Index at = 0; at < series.size(); ++at) {
      const Index frame = at / 2;
      const double angle = start + (0.4 + 0.25 * style) * static_cast<double>(frame) +
                           (1.5 - 0.5 * style) * static_cast<double>(at % 2);
      series(frame, at % 2) = 1000 + size * std::sin(angle) + 2 * random.centred();
    }
    all.push_back({series, one_style(i % style_count, style_count)});
  }
  return all;
}

TEST_CASE(
    "factors forecast better than a style as an input, and the four-way form names the style") {
  Random random(14);
  const std::vector<StyledSeries> training = waves(18, 50, random);
  const std::vector<StyledSeries> test = waves(60, 16, random);
  const SamplingOptions options{.hidden_units = 16, .learning_rate = 0.005, .threads = 1};
  const auto error_of = [&](auto& model) {
    model.fit(training);
    double square = 0;
    for (const StyledSeries& series : test) {
      square += (model.forecast(series.frames.topRows(6), 10, series.style) -
                 series.frames.bottomRows(10))
                    .squaredNorm();
    }
    return square;
  };
  TimeSeriesCRBM<> plain(2, options);
  FactoredCRBM<> three_way({.order = 2, .group_size = 16}, options);
  FactoredCRBM<> four_way({.order = 2, .factors = Factors::four_way, .group_size = 16}, options);
  const double plain_error = error_of(plain);
  CHECK(error_of(three_way) < 0.7 * plain_error);
  CHECK(error_of(four_way) < 0.7 * plain_error);

  Index named = 0;
  for (Index i = 0; const StyledSeries& series : test) {
    named += four_way.classify(series.frames.topRows(6)) == i++ % style_count ? 1 : 0;
  }
  CHECK(named >= 57);
  const Matrix<float> p = four_way.style_probabilities(test[1].frames);
  CHECK(p.rows() == 14);
  CHECK((p.rowwise().sum().array() - 1).abs().maxCoeff() < 1e-4F);
  CHECK(p.col(1).mean() > 0.8F);
  CHECK((four_way.forecast(test[2].frames, 5) ==
         four_way.forecast(test[2].frames, 5, test[2].style)));
  CHECK_THROWS_WITH(three_way.classify(test[0].frames), contains("four_way"));
}

TEST_CASE("by default a factored model learns what is not linear, and ignores what never varied") {
  Matrix<double> frames = Matrix<double>::Constant(600, 2, 5);  // The logistic map, and a constant.
  frames(0, 0) = 0.3;
  for (Index t = 1; t < frames.rows(); ++t) {
    frames(t, 0) = 3.9 * frames(t - 1, 0) * (1 - frames(t - 1, 0));
  }
  FactoredCRBM<> model({.order = 1}, {.hidden_units = 32, .seed = GENERATE(0U, 1U)});
  model.fit({{frames.topRows(500), {70}}});
  double square = 0;
  for (Index t = 500; t < 600; ++t) {
    square += (model.forecast(frames.topRows(t), 1, {70}) - frames.row(t)).squaredNorm();
  }
  CHECK(std::sqrt(square / 100) < 0.1);  // Least squares has 0.24.

  Matrix<double> changed = frames;
  changed.col(1).setConstant(6);
  CHECK((model.forecast(changed, 5, {80}) == model.forecast(frames, 5, {70})));
}

TEST_CASE("styles whose means are far apart are named with confidence") {
  Random random(16);
  const auto around = [&](double mean) -> Matrix<double> {
    return support::random_matrix(200, 1, random).array() + mean;
  };
  FactoredCRBM<> model({.factors = Factors::four_way}, {.hidden_units = 8, .max_epochs = 20});
  model.fit({{around(0), one_style(0, 2)}, {around(100), one_style(1, 2)}});
  CHECK(model.style_probabilities(around(0)).col(0).minCoeff() > 0.99F);
  CHECK(model.style_probabilities(around(100)).col(1).minCoeff() > 0.99F);
}

TEST_CASE("a factored model is the same on any threads, saves, loads and survives bad input") {
  const Factors factors = GENERATE(Factors::three_way, Factors::four_way);
  contract::check_contract(
      [&](const SamplingOptions& options) {
        return FactoredCRBM<>({.order = 2, .factors = factors, .group_size = 3}, options);
      },
      [](FactoredCRBM<>& model, const Matrix<double>& X, const ProgressCallback& on_progress) {
        model.fit({{X, one_style(0, 2)}, {X.colwise().reverse(), one_style(1, 2)}}, on_progress);
      },
      [](const FactoredCRBM<>& model, const Matrix<double>& X) {
        return model.forecast(X, 3, {0.5, 0.5});
      });
}

TEST_CASE("series and styles that do not go together are refused by name") {
  Random random(15);
  const Matrix<double> X = support::random_matrix(9, 2, random);
  FactoredCRBM<> model({.factors = Factors::four_way}, {.hidden_units = 2, .max_epochs = 1});
  CHECK_THROWS_WITH(model.fit({}), contains("no series"));
  CHECK_THROWS_WITH(model.fit({{X, {1, 0}}, {X.leftCols(1), {0, 1}}}),
                    contains("series 1 has 1 channels"));
  CHECK_THROWS_WITH(model.fit({{X, {1, 0}}, {X.topRows(3), {0, 1}}}), contains("series 1 has 3"));
  CHECK_THROWS_WITH(model.fit({{X, {1, 0}}, {X, {1}}}), contains("style of series 1 has 1"));
  CHECK_THROWS_WITH(model.fit({{X, {1, 0}}, {X, {0, HUGE_VAL}}}), contains("not finite"));
  CHECK_THROWS_WITH(model.fit({{X, {1, 0}}, {X, {0.5, 0.5}}}),
                    contains("series 1 has another kind"));
  CHECK_THROWS_WITH(model.fit({{X, {1, 0}}, {X, {1, 0}}}), contains("no series has style 1"));
  model.fit({{X, {1, 0}}, {X, {0, 1}}});
  CHECK_THROWS_WITH(model.forecast(X, 1, {1}), contains("the style has 1"));
  CHECK_THROWS_WITH(model.classify(X.topRows(3)), contains("needs 4"));
  CHECK_THROWS_WITH(model.classify(X * 1e100), contains("far beyond"));
  CHECK_THROWS_WITH(one_style(2, 2), contains("style's number"));
  CHECK_THROWS_WITH(FactoredCRBM<>({}, {.dropout = 0.5}), contains("no dropout"));
}

}  // namespace factored_test
