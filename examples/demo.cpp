// Reads noisy seven-segment displays. Only 10 of the 128 patterns are digits, so a model of whole
// label sets has something to know that seven separate classifiers cannot express.
#include <algorithm>
#include <array>
#include <hashcrbm/hashcrbm.hpp>
#include <iomanip>
#include <iostream>
#include <string>
#include <string_view>

namespace {

using hashcrbm::Index;
using hashcrbm::LabelMatrix;

constexpr Index segments = 7;

// Segments a to g: the top, then clockwise, then the middle.
constexpr std::array<std::string_view, 10> digits{"abcdef", "bc",     "abdeg", "abcdg",   "bcfg",
                                                  "acdfg",  "acdefg", "abc",   "abcdefg", "abcdfg"};

struct Displays {
  Eigen::MatrixXf readings;
  LabelMatrix lit;
};

Displays generate(Index count, hashcrbm::Random& random) {
  Displays displays{Eigen::MatrixXf(count, segments), LabelMatrix::Zero(count, segments)};
  for (Index row = 0; row < count; ++row) {
    for (const char segment : digits[random.below(digits.size())]) {
      displays.lit(row, segment - 'a') = 1;
    }
    for (Index segment = 0; segment < segments; ++segment) {
      const double noise = 0.25 * (random.centred() + random.centred() + random.centred());
      displays.readings(row, segment) = static_cast<float>(displays.lit(row, segment) + noise);
    }
  }
  return displays;
}

// One logistic regression for each segment, each on all seven readings, trained to convergence.
LabelMatrix predict_independently(const Displays& training, const Eigen::MatrixXf& readings) {
  const auto with_constant = [](const Eigen::MatrixXf& X) {
    Eigen::MatrixXf inputs = Eigen::MatrixXf::Ones(X.rows(), segments + 1);
    inputs.leftCols(segments) = X.array() - 0.5F;
    return inputs;
  };
  const Eigen::MatrixXf X = with_constant(training.readings);
  const Eigen::MatrixXf Y = training.lit.cast<float>();
  Eigen::MatrixXf weights = Eigen::MatrixXf::Zero(segments + 1, segments);
  for (int step = 0; step < 1000; ++step) {
    const Eigen::MatrixXf error = X.lazyProduct(weights).array().logistic() - Y.array();
    weights -= X.transpose().lazyProduct(error) * (4.0F / static_cast<float>(X.rows()));
  }
  return (with_constant(readings).lazyProduct(weights).array() > 0).cast<int>();
}

// The digit that a row of segments shows, or '?'.
char digit_of(const LabelMatrix& lit, Index row) {
  std::string letters;
  for (Index segment = 0; segment < segments; ++segment) {
    if (lit(row, segment) == 1) {
      letters += static_cast<char>('a' + segment);
    }
  }
  const auto* const digit = std::ranges::find(digits, letters);
  return digit == digits.end() ? '?' : static_cast<char>('0' + (digit - digits.begin()));
}

// Draws the rows of `lit` side by side, each above its caption.
void draw(const LabelMatrix& lit, const std::vector<std::string>& captions) {
  constexpr int width = 14;
  for (const std::string_view line : {" a ", "fgb", "edc"}) {
    for (Index row = 0; row < lit.rows(); ++row) {
      std::string text = "  ";
      for (std::size_t i = 0; i < line.size(); ++i) {
        const char stroke = i == 1 ? '_' : '|';
        text += line[i] != ' ' && lit(row, line[i] - 'a') == 1 ? stroke : ' ';
      }
      std::cout << std::left << std::setw(width) << text;
    }
    std::cout << '\n';
  }
  for (const std::string& caption : captions) {
    std::cout << std::setw(width) << "  " + caption;
  }
  std::cout << "\n\n";
}

void show_case(const Displays& test, const LabelMatrix& independent, Index row,
               const std::vector<hashcrbm::RankedSet>& ranking) {
  LabelMatrix shown = LabelMatrix::Zero(2 + std::ssize(ranking), segments);
  shown.row(0) = test.lit.row(row);
  shown.row(1) = independent.row(row);
  std::vector<std::string> captions{"true", "per label"};
  for (const auto& [labels, probability] : ranking) {
    for (const hashcrbm::Id label : labels) {
      shown(std::ssize(captions), label) = 1;
    }
    captions.push_back((captions.size() == 2 ? "ranked: " : "") +
                       std::to_string(std::lround(100 * probability)) + "%");
  }
  draw(shown, captions);
}

void show_errors(std::string_view method, const LabelMatrix& predicted, const LabelMatrix& truth) {
  const Eigen::ArrayXXd wrong = (predicted - truth).cwiseAbs().cast<double>();
  double impossible = 0;
  for (Index row = 0; row < truth.rows(); ++row) {
    impossible += digit_of(predicted, row) == '?' ? 1 : 0;
  }
  std::cout << std::left << std::setw(32) << method << std::right << std::fixed
            << std::setprecision(1);
  for (const double share : {wrong.mean(), wrong.rowwise().maxCoeff().mean(),
                             impossible / static_cast<double>(truth.rows())}) {
    std::cout << std::setw(15) << 100 * share << '%';
  }
  std::cout << '\n';
}

}  // namespace

int main() {
  hashcrbm::Random random(1);
  const Displays training = generate(3000, random);
  const Displays test = generate(3000, random);
  std::cout << "The data is generated: seven-segment digits, each segment read with noise.\n"
            << "The inputs are the 7 readings, and the labels say which segments are lit.\n"
            << training.lit.rows() << " displays train, and " << test.lit.rows() << " test.\n\n";

  hashcrbm::HashCRBM<float, 7> model;
  model.fit(training.readings, training.lit);
  const LabelMatrix independent = predict_independently(training, test.readings);

  std::cout << "The first displays that per-label logistic regression reads as no digit,\n"
            << "and HashCRBM's three most probable label sets for them:\n\n";
  for (Index row = 0, shown = 0; row < test.lit.rows() && shown < 3; ++row) {
    if (digit_of(independent, row) == '?') {
      show_case(test, independent, row, model.posterior(test.readings.row(row), 3));
      ++shown;
    }
  }

  std::cout << std::string(32, ' ') << "  wrong segments  wrong displays     not a digit\n";
  show_errors("Logistic regression per label", independent, test.lit);
  show_errors("HashCRBM, marginal decision", model.predict(test.readings), test.lit);
  show_errors("HashCRBM, joint decision", model.predict(test.readings, hashcrbm::Decision::joint),
              test.lit);
}
