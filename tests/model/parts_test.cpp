#include <cmath>
#include <hashcrbm/hashcrbm.hpp>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace parts_test {

using namespace hashcrbm;

/// The signs of two neighbouring features. It has a setting, and cannot be saved.
struct SignHash {
  std::size_t first = 0;

  void fit(const Features<double>&, const HashOptions&) {}
  Code<2> encode(FeatureRow<double> row) const {
    return {{(row.values[first] > 0 ? 1U : 0U) | (row.values[first + 1] > 0 ? 2U : 0U)}};
  }
};

using Signed = HashCRBM<double, 2, HashDirectory, SignHash>;
using Exhaustive = HashCRBM<double, 2, ExhaustiveRetriever>;
using Plain = HashCRBM<double, 2, SoftplusScorer<double>, ExhaustiveRetriever>;

static_assert(Part<SignHash, double, 2> && !Part<SignHash, double, 3> && !Part<int, double, 2>);
static_assert(
    std::same_as<Signed::RetrieverType, HashRetriever<double, 2, SignHash, HashDirectory>>);
static_assert(std::same_as<Plain::ScorerType, SoftplusScorer<double>>);
static_assert(SavedModel<Plain> && !SavedModel<Signed>);

TEST_CASE("a user's hasher, with its settings, chooses the support") {
  const support::Task task = support::sign_task(80, 4, 4);
  const LabelMatrix Y = task.Y.rightCols(2);
  Signed model({.radius = 0,
                .min_candidates = 1,
                .scale_features = false,
                .smoothing = 0.0,
                .hidden_units = 4,
                .max_epochs = 1,
                .open = false},
               SignHash{.first = 2});
  const Signed moved = std::move(model);
  model.fit(task.X, Y);  // NOLINT(*-use-after-move, *.Move): it keeps its parts
  CHECK(model.predict_proba(task.X).isApprox(Y.cast<double>(), 1e-15));
}

TEST_CASE("with every label set stored, the model is the full conditional RBM") {
  const auto [X, Y] = support::sign_task(100, 5, 3);
  Exhaustive model({.scale_features = false,
                    .inputs = Inputs::features,
                    .hidden_units = 9,
                    .max_epochs = 5,
                    .open = false});
  model.fit(X, Y);
  const LabelSets everything = support::all_subsets(3);
  const auto& members = model.ensemble().members;
  const Features<double> x(X.row(0));
  const std::vector<RankedSet> ranking = model.posterior(x);
  REQUIRE(ranking.size() == everything.size());
  for (const auto& [labels, probability] : ranking) {
    double sum = 0;
    for (const auto& [rbm, inputs, weight] : members) {
      double normaliser = 0;
      for (std::size_t set = 0; set < everything.size(); ++set) {
        normaliser += std::exp(-rbm.free_energy(everything[set], x.row(0)));
      }
      sum += weight * std::exp(-rbm.free_energy(labels, x.row(0))) / normaliser;
    }
    CHECK_THAT(probability, WithinRel(sum, 1e-12));
  }
}

TEST_CASE("another scorer trains the same model and loads its file") {
  const auto [X, Y] = support::sign_task(100, 5, 3);
  const Options options{
      .hidden_units = 9, .max_epochs = 5, .early_stopping = false, .open = GENERATE(true, false)};
  Exhaustive product(options);
  Plain plain(options);
  product.fit(X, Y);
  plain.fit(X, Y);
  CHECK(plain.predict_proba(X).isApprox(product.predict_proba(X), 1e-8));
  CHECK(support::round_trip<Exhaustive>(plain).predict_proba(X).isApprox(plain.predict_proba(X)));
}

TEST_CASE("in the open model a user's hasher chooses whose sets and votes count") {
  const support::Task task = support::sign_task(1200, 4, 4);
  const auto candidates = [&](std::size_t first) {
    Signed model({.radius = 0,
                  .min_candidates = 200,
                  .tune = false,
                  .max_epochs = 1,
                  .retriever = Retrieval::hash},
                 SignHash{first});
    model.fit(task.X, task.Y.rightCols(2));
    return evaluate(model, task.X.topRows(50), task.Y.topRightCorner(50, 2)).mean_candidates;
  };
  CHECK(candidates(2) < 2.5);
  CHECK(candidates(0) == 4);
}

}  // namespace parts_test
