#include <algorithm>
#include <hashcrbm/label_models/kernel/kernel_machine.hpp>
#include <hashcrbm/label_models/tree/label_tree.hpp>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace node_weights_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;
using support::random_matrix;

/// The bytes of a label model for 40 rows, each with `each` labels of its own in no order.
template <class Model>
std::size_t saved_size(const Features<float>& X, Id each) {
  const std::vector<Id> rows = first_ids(to_size(X.rows()));
  std::vector<Id> labels = first_ids(rows.size() * each);
  Random(1).shuffle(labels);
  Labels Y(std::ssize(labels));
  for (const std::size_t row : rows) {
    const std::span<Id> own = std::span(labels).subspan(row * each, each);
    std::ranges::sort(own);
    Y.push_back(own);
  }
  Model model;
  model.fit({X, Y, rows});
  return support::saved_bytes(model).size();
}

TEST_CASE("labels that are on in the same rows take little more room than one") {
  constexpr Index rows = 40;
  constexpr Id each = 50;
  // A label's own number, its column's and a share of its node. A column alone has 160 or more.
  constexpr std::size_t bytes_for_a_label = 100;
  constexpr std::size_t limit = rows * each * bytes_for_a_label;
  Random random(1);
  const Matrix<double> dense = random_matrix(rows, 100, random);
  Matrix<double> three_inputs(rows, dense.cols());
  for (Index row = 0; row < rows; ++row) {
    three_inputs.row(row) = dense.row(row % 3);
  }
  CHECK(saved_size<LabelTree<float>>(Features<float>(dense), each) < limit);
  CHECK(saved_size<LabelTree<float>>(Features<float>(three_inputs), each) < limit);
  CHECK(saved_size<KernelMachine<float>>(Features<float>(dense), each) < limit);
}

/// Child i has the weights and the bias of child i mod `distinct`.
Matrix<double> repeated_columns(Index features, Index distinct, Random& random) {
  const Matrix<double> columns = random_matrix(features + 1, distinct, random);
  Matrix<double> weights(features + 1, max_children);
  for (Index child = 0; child < weights.cols(); ++child) {
    weights.col(child) = columns.col(child % distinct);
  }
  return weights;
}

TEST_CASE("a node's margins are the plain product, whether or not its children share columns") {
  constexpr Index features = 20;
  constexpr std::size_t children = 61;
  const Index distinct = GENERATE(1, 7, 30, 31, 61);
  const Index width = GENERATE(20, 500);  // Among 500 features, the weights are kept sparsely.
  Random random(2);
  Matrix<double> weights = repeated_columns(features, distinct, random);
  weights(0, children - 1) += 1;  // An equal bias does not make an equal column.
  const auto node = support::round_trip<NodeWeights<double>>(
      NodeWeights<double>(weights, first_ids(features), width, std::vector<double>(children)));
  CHECK((node.accepts(width, children) && !node.accepts(width, children - 1)));

  const Matrix<double> x = random_matrix(1, width, random);
  std::vector<double> margins(children);
  node.write_margins(Features<double>(x).row(0), margins);
  for (Index child = 0; const double margin : margins) {
    const double product = x.row(0).head(features).dot(weights.col(child).head(features));
    CHECK_THAT(margin, WithinAbs(product + weights(features, child++), 1e-3));
  }
}

TEST_CASE("a node whose child has no column, or a later child's, is not accepted") {
  Random random(3);
  ArchiveWriter writer;
  writer(
      NodeWeights<double>(repeated_columns(3, 2, random), first_ids(3), 3, std::vector<double>(4)));
  std::string bytes = writer.bytes();
  const std::string damaged = GENERATE(std::string("\0\1\0\2", 4), std::string("\1\1\0\1", 4));
  bytes.replace(bytes.find(std::string("\0\1\0\1", 4)), 4, damaged);
  NodeWeights<double> node;
  ArchiveReader{bytes}(node);
  CHECK_FALSE(node.accepts(3, 4));
}

}  // namespace node_weights_test
