// Four generated gaits of three joints, which differ in pace, in the shape of a stride and in how
// the joints follow each other. Factored CRBMs forecast them and name them. Writes styles.svg.
#include <array>
#include <hashcrbm/hashcrbm.hpp>
#include <iostream>
#include <numbers>

#include "io/svg.hpp"

namespace {

using hashcrbm::Index;
using hashcrbm::StyledSeries;
using Frames = hashcrbm::Matrix<double>;

struct Gait {
  double pace;    // Radians in a frame.
  double lag;     // Of each joint behind the last.
  double second;  // The size of the second harmonic.
};

constexpr std::array<Gait, 4> gaits{
    {{0.3, 0.8, 0.1}, {0.4, 0.8, 0.4}, {0.4, 1.2, 0.2}, {0.55, 1.0, 0.3}}};
constexpr Index styles = 4;
constexpr Index joints = 3;

// Series i has gait i % 4, with a size, a start and a slight change of pace of its own.
std::vector<StyledSeries> walks(Index count, Index frames, hashcrbm::Random& random) {
  std::vector<StyledSeries> all;
  for (Index i = 0; i < count; ++i) {
    const Gait& gait = gaits[all.size() % gaits.size()];
    const double size = 1 + 0.15 * random.centred();
    const double pace = gait.pace * (1 + 0.02 * random.centred());
    double phase = 2 * std::numbers::pi * random.uniform();
    Frames series(frames, joints);
    for (Index frame = 0; frame < frames; ++frame, phase += pace) {
      for (Index joint = 0; joint < joints; ++joint) {
        const double angle = phase - gait.lag * static_cast<double>(joint);
        series(frame, joint) =
            size * (std::sin(angle) + gait.second * std::sin(2 * angle)) + 0.05 * random.centred();
      }
    }
    all.push_back({series, hashcrbm::one_style(i % styles, styles)});
  }
  return all;
}

constexpr Index seen = 10;
constexpr Index ahead = 20;

Frames forecast(const auto& model, const StyledSeries& walk) {
  return model.forecast(walk.frames.topRows(seen), ahead, walk.style);
}

double error_of(const auto& model, const std::vector<StyledSeries>& test) {
  double square = 0;
  for (const StyledSeries& walk : test) {
    square += (forecast(model, walk) - walk.frames.bottomRows(ahead)).array().square().mean();
  }
  return std::sqrt(square / static_cast<double>(test.size()));
}

std::vector<double> first_joint(const Frames& frames) {
  const Eigen::VectorXd values = frames.col(0).tail(ahead);
  return {values.begin(), values.end()};
}

}  // namespace

int main() {
  hashcrbm::Random random(1);
  const std::vector<StyledSeries> training = walks(24, 80, random);
  const std::vector<StyledSeries> test = walks(200, seen + ahead, random);

  constexpr int order = 3;
  const hashcrbm::SamplingOptions options{.hidden_units = 32, .learning_rate = 0.005};
  hashcrbm::TimeSeriesCRBM<float> plain(order, options);
  hashcrbm::FactoredCRBM<float> three_way({.order = order}, options);
  hashcrbm::FactoredCRBM<float> four_way({.order = order, .factors = hashcrbm::Factors::four_way},
                                         options);
  plain.fit(training);
  three_way.fit(training);
  four_way.fit(training);

  Index named = 0;
  for (Index i = 0; const StyledSeries& walk : test) {
    named += four_way.classify(walk.frames.topRows(seen)) == i++ % styles ? 1 : 0;
  }
  std::cout << "The walks are generated. Root mean square error over the next " << ahead
            << " frames of new ones:\n"
            << "  the style as an input  " << error_of(plain, test) << "\n"
            << "  three-way factors      " << error_of(three_way, test) << "\n"
            << "  four-way factors       " << error_of(four_way, test) << "\n"
            << "From " << seen << " frames, the four-way model names the gait of " << named
            << " of " << test.size() << ".\n";

  hashcrbm::io::Svg picture(680, 620);
  for (std::size_t gait = 0; gait < gaits.size(); ++gait) {
    picture.plot(70, 30 + 150 * static_cast<double>(gait), 580, 100,
                 {{"gait " + std::to_string(gait + 1), first_joint(test[gait].frames)},
                  {"three-way factors", first_joint(forecast(three_way, test[gait]))},
                  {"the style as an input", first_joint(forecast(plain, test[gait]))}},
                 "frames ahead");
  }
  picture.save("styles.svg");
  std::cout << "Wrote styles.svg.\n";
}
