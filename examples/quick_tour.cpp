// The README's sample: fit, predict, rank label sets, save and load.
#include <hashcrbm/hashcrbm.hpp>
#include <iostream>

int main() {
  // Rows are examples. Here the two labels say whether each of two features is positive.
  const Eigen::MatrixXf X = Eigen::MatrixXf::Random(500, 2);
  const Eigen::MatrixXi Y = (X.array() > 0).cast<int>();
  const Eigen::MatrixXf X_new{{0.5F, -0.5F}, {0.8F, 0.01F}};

  hashcrbm::HashCRBM<float, 7> model;  // float arithmetic, 7-bit codes
  model.fit(X, Y);
  std::cout << model.predict(X_new) << '\n';        // 0 or 1 for each row and label
  std::cout << model.predict_proba(X_new) << '\n';  // their probabilities

  for (const auto& [labels, probability] : model.posterior(X_new.row(1), 2)) {
    std::cout << labels.size() << " label(s) with probability " << probability << '\n';
  }

  hashcrbm::save(model, "tags.model");
  const auto again = hashcrbm::load<hashcrbm::HashCRBM<float, 7>>("tags.model");
  std::cout << again.predict(X_new, hashcrbm::Decision::joint) << '\n';
}
