// Replaces the label tree with per-label scores of your own: here, those of a nearest-mean rule.
// The model calibrates them, and learns which labels go together.
#include <hashcrbm/hashcrbm.hpp>
#include <iostream>

namespace {

class NearestMean {
 public:
  // It is fitted once for each fold, and must read the labels of `data.rows` only.
  void fit(const hashcrbm::LabelledRows<float>& data) {
    sums_.setZero(data.X.cols(), data.Y.cols());
    for (const hashcrbm::Id row : data.rows) {
      for (const hashcrbm::Id label : data.Y.on(row)) {
        data.X.row(row).for_each_non_zero(
            [&](hashcrbm::Id feature, float x) { sums_(feature, label) += x; });
      }
    }
    sums_ /= static_cast<float>(data.rows.size());
  }

  // Any scale will do, as long as a likelier label scores higher.
  void score(hashcrbm::FeatureRow<float> row, hashcrbm::Shortlist<float>& shortlist) const {
    shortlist.numbers.assign(static_cast<std::size_t>(sums_.cols()), 0);
    row.add_product(sums_, shortlist.numbers);
    for (hashcrbm::Id label = 0; const float score : shortlist.numbers) {
      shortlist.labels.push_back({.label = label++, .score = score});
    }
  }

 private:
  hashcrbm::Matrix<float> sums_;
};

static_assert(hashcrbm::LabelModel<NearestMean, float>);

}  // namespace

int main() {
  // Generated data: a label for each of five features that is above 0.3.
  const Eigen::MatrixXf X = Eigen::MatrixXf::Random(1500, 8);
  const hashcrbm::LabelMatrix Y = (X.leftCols(5).array() > 0.3F).cast<int>();

  hashcrbm::HashCRBM<float, hashcrbm::Dynamic, NearestMean> model;
  model.fit(X.topRows(1000), Y.topRows(1000));

  const hashcrbm::Evaluation result = evaluate(model, X.bottomRows(500), Y.bottomRows(500));
  std::cout << "Hamming loss on new rows: " << result[hashcrbm::Decision::marginal].hamming_loss
            << '\n';
  const auto top = model.top_labels(X.bottomRows(1), 3);
  for (const auto& [label, probability] : top.front()) {
    std::cout << "Label " << label << " of the last row: " << probability << '\n';
  }
}
