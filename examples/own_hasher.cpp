// Replaces the spectral hash with a hasher of your own: here, the signs of random projections.
#include <algorithm>
#include <hashcrbm/hashcrbm.hpp>
#include <iostream>

namespace {

constexpr int bits = 12;

class HyperplaneHash {
 public:
  // The model has scaled the inputs, so dense ones are centred and the planes can pass through 0.
  void fit(const hashcrbm::Features<float>& X, const hashcrbm::HashOptions& options) {
    hashcrbm::Random random(options.seed);
    normals_.resize(X.cols(), bits);
    std::generate_n(normals_.data(), normals_.size(),
                    [&] { return static_cast<float>(random.centred()); });
  }

  [[nodiscard]] hashcrbm::Code<bits> encode(hashcrbm::FeatureRow<float> row) const {
    std::array<float, bits> sides{};
    row.add_product(normals_, sides);
    hashcrbm::Code<bits> code;
    for (int bit = 0; const float side : sides) {
      if (side > 0) {
        code.set(bit);
      }
      ++bit;
    }
    return code;
  }

  // Needed only to save and load a model.
  static void fields(auto& self, hashcrbm::Archive auto& archive) {
    archive.expect("hasher", "HyperplaneHash");
    archive(self.normals_);
    archive.require(self.normals_.cols() == bits, "the hash has the wrong number of planes");
  }

 private:
  hashcrbm::Matrix<float> normals_;
};

static_assert(hashcrbm::Hasher<HyperplaneHash, float, bits>);

}  // namespace

int main() {
  // Generated data: a label for the sign of each of five features.
  const Eigen::MatrixXf X = Eigen::MatrixXf::Random(1500, 5);
  const hashcrbm::LabelMatrix Y = (X.array() > 0).cast<int>();

  using Model = hashcrbm::HashCRBM<float, bits, HyperplaneHash>;
  Model model({.min_candidates = 12, .hidden_units = 16});
  model.fit(X.topRows(1000), Y.topRows(1000));
  hashcrbm::save(model, "hyperplanes.model");

  const auto labels = hashcrbm::load<Model>("hyperplanes.model").predict(X.bottomRows(500));
  std::cout << "Buckets in use: " << model.retriever().store().bucket_count() << '\n'
            << "Hamming loss on new rows: "
            << (labels - Y.bottomRows(500)).cwiseAbs().cast<double>().mean() << '\n';
}
