// The classic test of an RBM: 4 × 4 images whose rows, or whose columns, are each all on or all
// off. The model is small enough for its likelihood to be exact.
#include <hashcrbm/hashcrbm.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "io/run_program.hpp"
#include "io/svg.hpp"

namespace {

using hashcrbm::Index;
using Images = hashcrbm::Matrix<double>;

// 16 of stripes and 16 of bars. The empty and the full image are among both.
Images all_patterns() {
  Images patterns(32, 16);
  for (Index i = 0; i < 32; ++i) {
    for (Index pixel = 0; pixel < 16; ++pixel) {
      patterns(i, pixel) = static_cast<double>((i >> (i < 16 ? pixel / 4 : pixel % 4)) & 1);
    }
  }
  return patterns;
}

double log_likelihood(const hashcrbm::ConditionalRBM<float>& rbm, const Images& patterns) {
  const hashcrbm::GibbsChains<float> at(rbm, hashcrbm::Visible::binary, patterns.cast<float>());
  return -at.free_energy().cast<double>().sum() -
         32 * exact_log_partition(rbm, hashcrbm::Visible::binary).value;
}

void save_parameters(const hashcrbm::ConditionalRBM<float>& rbm, const std::string& path) {
  const auto list = [](const hashcrbm::RowVector<float>& row) {
    return std::vector(row.begin(), row.end());
  };
  nlohmann::json json{{"visible_bias", list(rbm.visible_bias())},
                      {"hidden_bias", list(rbm.hidden_bias())}};
  for (Index unit = 0; unit < rbm.visible(); ++unit) {
    json["weights"].push_back(list(rbm.coupling.row(unit)));
  }
  hashcrbm::OutputFile file(path);
  file.stream() << json << '\n';
  file.commit();
}

// Flips one pixel of each pattern, and lets the model mend it.
void show_repairs(const hashcrbm::RBM<float>& rbm, const Images& patterns,
                  hashcrbm::io::Svg& picture) {
  hashcrbm::Random random(1);
  Images distorted = patterns;
  for (Index i = 0; i < distorted.rows(); ++i) {
    double& pixel = distorted(i, static_cast<Index>(random.below(16)));
    pixel = 1 - pixel;
  }
  const Images repaired = rbm.reconstruct(distorted, 10).array().round();
  std::cout << "Repaired " << (repaired.array() == patterns.array()).rowwise().all().count()
            << " of 32 patterns that had one pixel flipped.\n";
  double y = 300;
  for (const auto& [name, images] :
       {std::pair("distorted", distorted), {"repaired", repaired}, {"true", patterns}}) {
    picture.text(10, y + 25, name);
    picture.images(80, y, 40, images.middleRows(10, 12), 12);
    y += 50;
  }
}

void run(std::uint64_t seed, const std::string& picture_path, const std::string& parameters_path) {
  const Images patterns = all_patterns();
  constexpr int epochs_per_point = 125;
  hashcrbm::RBM<float> rbm({.hidden_units = 16, .seed = seed});
  std::vector<double> curve;
  int epoch = 0;
  rbm.fit(patterns, {}, [&](const hashcrbm::ConditionalRBM<float>& weights) {
    if (++epoch % epochs_per_point == 0) {
      curve.push_back(log_likelihood(weights, patterns));
    }
  });
  // Each pattern has probability 1/32 at best, and the two that occur twice 2/32.
  const double optimum = 28 * std::log(1.0 / 32) + 4 * std::log(2.0 / 32);
  std::cout << "The total log-likelihood is "
            << rbm.log_probability(patterns, rbm.log_partition()).sum() << ". The best possible is "
            << optimum << ".\n";

  hashcrbm::io::Svg picture(680, 460);
  picture.plot(
      80, 30, 570, 230,
      {{"best possible", std::vector(curve.size(), optimum)}, {"total log-likelihood", curve}},
      "rounds of " + std::to_string(epochs_per_point) + " epochs");
  show_repairs(rbm, patterns, picture);
  if (!parameters_path.empty()) {
    save_parameters(rbm.parameters(), parameters_path);
  }
  picture.save(picture_path);
  std::cout << "Wrote " << picture_path << ".\n";
}

}  // namespace

int main(int argc, char** argv) {
  return hashcrbm::io::run_program(
      "bars_and_stripes", "Trains an RBM on 4 by 4 bars and stripes.", [&](CLI::App& app) {
        std::uint64_t seed = 0;
        std::string picture = "bars_and_stripes.svg";
        std::string parameters;
        app.add_option("--seed", seed, "The same seed gives the same model");
        app.add_option("-o,--output", picture, "Where to write the picture")->capture_default_str();
        app.add_option("--save-parameters", parameters,
                       "Where to write the biases and weights, as JSON");
        app.parse(argc, argv);
        run(seed, picture, parameters);
      });
}
