// The two image tasks of Mnih, Larochelle and Hinton (2011): restore a digit that has a tenth of
// its pixels flipped, or an 8 × 8 patch zeroed. No clean image repeats, so this is a job for
// FullCRBM.
#include <hashcrbm/hashcrbm.hpp>
#include <iomanip>
#include <iostream>

#include "io/idx.hpp"
#include "io/run_program.hpp"
#include "io/svg.hpp"

namespace {

using hashcrbm::Index;
using Images = hashcrbm::Matrix<std::uint8_t>;

constexpr Index side = 28;

enum class Damage : std::uint8_t { flips, patch };

struct Pictures {
  Images training;
  Images test;
};

Images read_part(const std::filesystem::path& folder, const std::string& part) {
  const std::filesystem::path plain = folder / (part + "-images-idx3-ubyte");
  return hashcrbm::io::read_binary_images(is_regular_file(plain) ? plain.string()
                                                                 : plain.string() + ".gz");
}

// Rings of any size and place.
Images generate_shapes(Index count, hashcrbm::Random& random) {
  Images images(count, side * side);
  for (Index i = 0; i < count; ++i) {
    const double x = 11 + 5 * random.uniform();
    const double y = 11 + 5 * random.uniform();
    const double radius = 5 + 4 * random.uniform();
    for (Index pixel = 0; pixel < side * side; ++pixel) {
      const Index row = pixel / side;
      const double away =
          std::hypot(static_cast<double>(pixel % side) - x, static_cast<double>(row) - y);
      images(i, pixel) = std::abs(away - radius) < 1.5 ? 1 : 0;
    }
  }
  return images;
}

Images damaged(Images images, Damage damage, hashcrbm::Random& random) {
  for (Index i = 0; i < images.rows(); ++i) {
    Eigen::Map<Images> image(&images(i, 0), side, side);
    if (damage == Damage::patch) {
      const auto top = static_cast<Index>(random.below(side - 8 + 1));
      const auto left = static_cast<Index>(random.below(side - 8 + 1));
      image.block<8, 8>(top, left).setZero();
    } else {
      for (std::uint8_t& pixel : std::span(image.data(), side * side)) {
        pixel = (pixel == 1) != (random.uniform() < 0.1) ? 1 : 0;
      }
    }
  }
  return images;
}

void show_error(const char* name, const hashcrbm::LabelMatrix& images, const Images& truth) {
  const double wrong = static_cast<double>((images.array() != truth.cast<int>().array()).count());
  std::cout << "  " << std::left << std::setw(22) << name << std::fixed << std::setprecision(3)
            << 100 * wrong / static_cast<double>(truth.size()) << "%\n"
            << std::flush;
}

void restore(const Pictures& clean, Damage damage, const hashcrbm::SamplingOptions& options,
             hashcrbm::io::Svg& sheet) {
  const char* const title =
      damage == Damage::flips ? "10% of pixels flipped" : "An 8 by 8 patch zeroed";
  hashcrbm::Random random(options.seed);
  const Images noisy = damaged(clean.test, damage, random);
  std::cout << title << ". Test pixels wrong:\n";
  show_error("The input itself", noisy.cast<int>(), clean.test);

  hashcrbm::FullCRBM<float> model(options);
  model.fit(damaged(clean.training, damage, random), clean.training);
  const hashcrbm::LabelMatrix restored = model.predict(noisy);
  show_error("Restored", restored, clean.test);

  double y = damage == Damage::flips ? 30 : 260;
  sheet.text(80, y - 8, title);
  for (const auto& [name, images] :
       {std::pair<const char*, hashcrbm::LabelMatrix>("noisy", noisy.cast<int>()),
        {"restored", restored},
        {"true", clean.test.cast<int>()}}) {
    sheet.text(10, y + 32, name);
    sheet.images(80, y, 56, images, 12);
    y += 64;
  }
}

}  // namespace

int main(int argc, char** argv) {
  return hashcrbm::io::run_program(
      "denoise", "Restores damaged images with a conditional RBM.", [&](CLI::App& app) {
        std::string folder;
        std::string output = "denoise.svg";
        std::string method = "percloss";
        hashcrbm::SamplingOptions options{.trainer = hashcrbm::Trainer::percloss,
                                          .hidden_units = 256,
                                          .max_epochs = 16,
                                          .early_stopping = false,
                                          .scale_features = false,
                                          .copy_weight = 4};
        app.add_option("FOLDER", folder,
                       "A folder with MNIST's IDX files; without it, shapes are generated");
        app.add_option("-o,--output", output, "Where to write the sheet of images")
            ->capture_default_str();
        app.add_option("--method", method, "CD-PercLoss, CD or logistic regression")
            ->check(CLI::IsMember({"percloss", "cd", "logistic"}))
            ->capture_default_str();
        app.add_option("--seed", options.seed, "For the damage and the training");
        app.parse(argc, argv);

        Pictures clean;
        if (folder.empty()) {
          std::cout << "No folder was given, so the images are generated rings.\n";
          hashcrbm::Random random(options.seed, 1);
          clean = {.training = generate_shapes(1500, random), .test = generate_shapes(500, random)};
          options.hidden_units = 64;
          options.learning_rate = 0.005;
        } else {
          clean = {.training = read_part(folder, "train"), .test = read_part(folder, "t10k")};
        }
        if (method != "percloss") {
          options.trainer = hashcrbm::Trainer::cd;
        }
        if (method == "logistic") {
          // Then one Gibbs step is an exact sample, and CD is the likelihood.
          options.hidden_units = 0;
          options.steps = 1;
        }
        {
          const hashcrbm::OutputFile trial(
              output);  // A bad path fails now, not after the training.
        }
        hashcrbm::io::Svg sheet(860, 460);
        restore(clean, Damage::flips, options, sheet);
        restore(clean, Damage::patch, options, sheet);
        sheet.save(output);
        std::cout << "Wrote " << output << ".\n";
      });
}
