// Uses the library's public surface as another project would.

#include <Eigen/Core>
#include <exception>
#include <hashcrbm/hashcrbm.hpp>
#include <iostream>
#include <stdexcept>

static_assert(HASHCRBM_VERSION >= 100);

namespace {

void expect(bool condition, const char* fault) {
  if (!condition) {
    throw std::runtime_error(fault);
  }
}

void train_predict_and_reload() {
  // Points near the corners of a square, with a label for each coordinate's sign.
  constexpr int rows = 200;
  Eigen::MatrixXf X = 0.2F * Eigen::MatrixXf::Random(rows, 2);
  Eigen::MatrixXi Y(rows, 2);
  for (int row = 0; row < rows; ++row) {
    for (int label = 0; label < 2; ++label) {
      Y(row, label) = (row >> label) & 1;
      X(row, label) += Y(row, label) == 1 ? 1.0F : -1.0F;
    }
  }

  hashcrbm::HashCRBM<float, 7> model;
  model.fit(X, Y);
  const auto labels = model.predict(X);
  const auto sets = model.predict(X, hashcrbm::Decision::joint);
  const auto p = model.predict_proba(X);
  for (int row = 0; row < rows; ++row) {
    for (int label = 0; label < 2; ++label) {
      const bool on = Y(row, label) == 1;
      expect((labels(row, label) == 1) == on, "a marginal decision is wrong");
      expect((sets(row, label) == 1) == on, "a joint decision is wrong");
      expect((p(row, label) > 0.5F) == on, "a probability is on the wrong side of one half");
    }
  }

  hashcrbm::save(model, "tags.model");
  const auto again = hashcrbm::load<hashcrbm::HashCRBM<float, 7>>("tags.model");
  expect(again.predict_proba(X) == p, "the loaded model differs from the saved one");
}

// This program does not include <hashcrbm/text.hpp>, so it needs no utf8proc.
void read_a_table_without_text() {
  const hashcrbm::Table table = hashcrbm::make_table(
      {"note", "key", "tags"}, {{"a slow song for the evening", "Minor", "calm"},
                                {"a fast song for a party", "major", "loud|happy"}});
  const hashcrbm::Schema schema = infer_schema(table, hashcrbm::LastColumns{1});
  expect(schema.why_left_out(0) == hashcrbm::LeftOut::text, "text is not left out");
  hashcrbm::RowEncoder encode(schema);
  expect(encode({"MINOR"}).values[0] == 1, "a category is not found in another case");
}

}  // namespace

int main() {
  try {
    train_predict_and_reload();
    read_a_table_without_text();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
