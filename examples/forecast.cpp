// Forecasts a generated three-channel series, the Lorenz system read with noise, with a time-series
// CRBM and with a linear autoregression. Writes forecast.svg.
#include <hashcrbm/hashcrbm.hpp>
#include <iostream>

#include "io/svg.hpp"

namespace {

using hashcrbm::Index;
using Series = hashcrbm::Matrix<double>;

Series lorenz(Index frames) {
  hashcrbm::Random random(1);
  Series series(frames, 3);
  Eigen::RowVector3d at(1, 1, 20);
  for (Index frame = 0; frame < frames; ++frame) {
    for (int step = 0; step < 10; ++step) {
      at += 0.005 * Eigen::RowVector3d(10 * (at.y() - at.x()), at.x() * (28 - at.z()) - at.y(),
                                       at.x() * at.y() - 8 * at.z() / 3);
    }
    for (Index channel = 0; channel < 3; ++channel) {
      series(frame, channel) = at(channel) + 0.2 * random.centred();
    }
  }
  return series;
}

// The root mean square error of forecasts `ahead` frames long, from every fifth frame.
double error_of(const hashcrbm::TimeSeriesCRBM<float>& model, const Series& test, Index ahead) {
  double square = 0;
  double count = 0;
  for (Index start = model.order(); start + ahead <= test.rows(); start += 5, ++count) {
    square += (model.forecast(test.topRows(start), ahead) - test.middleRows(start, ahead))
                  .array()
                  .square()
                  .mean();
  }
  return std::sqrt(square / count);
}

}  // namespace

int main() {
  const Series series = lorenz(4000);
  const Series training = series.topRows(3000);
  const Series test = series.bottomRows(1000);

  constexpr int order = 3;
  hashcrbm::TimeSeriesCRBM<float> crbm(order, {.hidden_units = 64, .learning_rate = 0.005});
  // Without hidden units, what is left is the least-squares autoregression that the CRBM starts
  // from.
  hashcrbm::TimeSeriesCRBM<float> linear(order, {.hidden_units = 0, .learning_rate = 1e-12});
  crbm.fit(training);
  linear.fit(training);

  std::cout << "The series is generated. Root mean square error on its last 1000 frames:\n";
  for (const Index ahead : {1, 10}) {
    std::cout << "  the next " << ahead << ": CRBM " << error_of(crbm, test, ahead)
              << ", linear autoregression " << error_of(linear, test, ahead) << '\n';
  }

  constexpr Index shown = 40;
  hashcrbm::io::Svg picture(680, 540);
  for (Index channel = 0; channel < 3; ++channel) {
    const auto curve = [&](const Series& frames) {
      const Eigen::VectorXd values = frames.col(channel).head(shown);
      return std::vector(values.begin(), values.end());
    };
    picture.plot(70, 30 + 175 * static_cast<double>(channel), 580, 125,
                 {{"channel " + std::to_string(channel + 1), curve(test)},
                  {"CRBM", curve(crbm.forecast(training, shown))},
                  {"linear autoregression", curve(linear.forecast(training, shown))}},
                 "frames ahead");
  }
  picture.save("forecast.svg");
  std::cout << "Wrote forecast.svg.\n";
}
