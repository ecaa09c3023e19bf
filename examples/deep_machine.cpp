// Trains a stack of two RBMs on generated pictures of stripes, then all its layers together as a
// deep Boltzmann machine, and draws samples. Writes deep_machine.svg.
#include <hashcrbm/hashcrbm.hpp>
#include <iostream>

#include "io/svg.hpp"

namespace {

using hashcrbm::Index;
using Images = hashcrbm::Matrix<double>;

constexpr Index side = 6;

// Lines that all run across or all run down, with one pixel in fifty flipped. The lower layer can
// learn the lines, and the upper one that they share a direction.
Images stripes(Index count, hashcrbm::Random& random) {
  Images images(count, side * side);
  for (Index i = 0; i < count; ++i) {
    const std::uint64_t lines = random.bits();
    for (Index pixel = 0; pixel < images.cols(); ++pixel) {
      const bool on = ((lines >> (i % 2 == 0 ? pixel / side : pixel % side)) & 1U) != 0;
      images(i, pixel) = on != (random.uniform() < 0.02) ? 1 : 0;
    }
  }
  return images;
}

}  // namespace

int main() {
  hashcrbm::Random random(1);
  const Images training = stripes(500, random);
  const Images test = stripes(500, random);

  hashcrbm::DeepBeliefNetwork<float> stack({{.hidden_units = 12}, {.hidden_units = 8}});
  stack.fit(training);
  hashcrbm::DeepBoltzmannMachine<float> machine;
  machine.fit(training, stack);

  const hashcrbm::RBM<float>& bottom = stack.layers().front();
  std::cout << "The pictures are generated. Mean log-probability of new ones:\n"
            << "  the stack's bottom RBM  "
            << bottom.log_probability(test, bottom.log_partition()).mean() << "\n"
            << "  the deep machine        "
            << machine.log_probability_bound(test, machine.log_partition()).mean() << " or more\n";

  hashcrbm::io::Svg picture(700, 190);
  double y = 15;
  for (const auto& [name, images] : {std::pair("data", test),
                                     {"bottom RBM", bottom.sample(12)},
                                     {"deep machine", machine.sample(12)}}) {
    picture.text(10, y + 25, name);
    picture.images(115, y, 40, images, 12);
    y += 60;
  }
  picture.save("deep_machine.svg");
  std::cout << "Wrote deep_machine.svg.\n";
}
