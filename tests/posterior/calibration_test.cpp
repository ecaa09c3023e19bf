#include <array>
#include <cmath>
#include <hashcrbm/fitting/logistic.hpp>
#include <hashcrbm/hashcrbm.hpp>
#include <limits>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace calibration_test {

using namespace hashcrbm;

TEST_CASE("logistic regression on a flag gives the log-odds of its two groups") {
  detail::LogisticRegression<double> regression(2);
  for (int i = 0; i < 200; ++i) {
    regression.add(std::array{1.0, 0.0}, i < 50);
    regression.add(std::array{1.0, 1.0}, i < 180);
  }
  std::vector<double> weights{8, -8};
  regression.fit(std::vector<detail::Prior>(2, {0, 1e3}), weights);
  CHECK_THAT(weights[0], WithinAbs(std::log(50.0 / 150), 0.03));
  CHECK_THAT(weights[0] + weights[1], WithinAbs(std::log(180.0 / 20), 0.03));
}

/// Takes feature i, times a factor, as the score of label i.
struct ScoresInColumns {
  float factor = 1;
  Id first_label = 0;

  void fit(const LabelledRows<float>& /*rows*/) {}
  void score(FeatureRow<float> row, Shortlist<float>& shortlist) const {
    for (Id i = 0; i < row.size(); ++i) {
      shortlist.labels.push_back({first_label + i, factor * row.values[i]});
    }
  }
  static void fields(auto& self, Archive auto& archive) {
    archive.expect("label model", "ScoresInColumns");
    archive(self.factor, self.first_label);
  }
};

using Model = HashCRBM<float, Dynamic, ScoresInColumns>;
static_assert(LabelModel<ScoresInColumns, float> && LabelModel<LabelTree<float>, float>);

TEST_CASE("a user's scores, on any scale, become the true probabilities") {
  Random random(1);
  const Matrix<float> X = support::random_matrix<float>(4000, 3, random);
  const Matrix<float> truth = (1 + (1 - 3 * X.array()).exp()).inverse();
  const LabelMatrix Y =
      truth.unaryExpr([&](float p) { return random.uniform() < double{p} ? 1 : 0; });
  Model model({.scale_features = false, .threads = 2}, ScoresInColumns{GENERATE(1e-3F, 500.0F)});
  model.fit(X.topRows(3000), Y.topRows(3000));
  const Matrix<float> p = model.predict_proba(X.bottomRows(1000));
  CHECK((p - truth.bottomRows(1000)).cwiseAbs().mean() < 0.025F);
  CHECK(support::round_trip<Model>(model).predict_proba(X.bottomRows(1000)) == p);
  CHECK_THROWS_WITH(support::round_trip<HashCRBM<float>>(model),
                    contains("label model of your own"));
}

TEST_CASE("a user's scores are checked") {
  const auto [X, Y] = support::sign_task(50, 2, 2);
  CHECK_THROWS_WITH(Model({}, ScoresInColumns{1, 1}).fit(X, Y),
                    contains("lists label 2, but there are 2"));
  CHECK_THROWS_WITH(Model({}, ScoresInColumns{std::numeric_limits<float>::quiet_NaN()}).fit(X, Y),
                    contains("must be finite"));
  CHECK_THROWS_WITH(Model(Options::paper()), contains("open model only"));
}

}  // namespace calibration_test
