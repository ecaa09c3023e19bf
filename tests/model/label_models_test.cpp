#include <algorithm>
#include <array>
#include <cmath>
#include <hashcrbm/hashcrbm.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace label_models_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;
using support::error_rate;

/// Lists one label where an input is beyond ±1, and says nothing otherwise.
struct FarOut {
  Id label = 0;

  void fit(const LabelledRows<float>& /*rows*/) {}

  void score(FeatureRow<float> row, Shortlist<float>& shortlist) const {
    if (std::abs(row.values[label]) > 1) {
      shortlist.labels.push_back({label, 1});
    }
  }

  static void fields(auto& self, Archive auto& archive) { archive(self.label); }
};

/// What each fit of a `Spy` was given.
struct Seen {
  std::vector<Id> rows;
  std::vector<Id> held_out;
  std::vector<Block> blocks;
  std::uint64_t seed = 0;
  Index threads = 0;
};

struct Spy {
  std::shared_ptr<std::mutex> mutex = std::make_shared<std::mutex>();
  std::shared_ptr<std::vector<Seen>> seen = std::make_shared<std::vector<Seen>>();

  void fit(const LabelledRows<float>& data) const {
    const std::scoped_lock lock(*mutex);
    seen->push_back({support::to_vector(data.rows),
                     support::to_vector(data.held_out),
                     {data.blocks.begin(), data.blocks.end()},
                     data.seed,
                     data.workers->threads()});
  }

  void score(FeatureRow<float> /*row*/, Shortlist<float>& /*shortlist*/) const {}
};

static_assert(TunedLabelModel<LabelTree<float>, float> &&
              TunedLabelModel<KernelMachine<float>, float> &&
              TunedLabelModel<BoostedTables<float>, float>);
static_assert(LabelModel<FarOut, float> && !TunedLabelModel<FarOut, float>);
static_assert(!SavedModel<HashCRBM<float, Dynamic, FarOut, Spy>>);
static_assert(!std::constructible_from<HashCRBM<float>, Options, SpectralHash<float, Dynamic>>);

/// Labels 0 and 1 are on where their input is beyond ±1, and label 2 where its input is positive.
support::Task far_out_task(std::uint64_t seed) {
  support::Task task = support::sign_task(400, 3, 3, seed);
  task.Y.leftCols(2) = (task.X.leftCols(2).array().abs() > 1).cast<int>();
  return task;
}

TEST_CASE("several label models each add what they know, and are saved together") {
  using Model = HashCRBM<float, Dynamic, FarOut, LabelTree<float>, FarOut>;
  const auto [X, Y] = far_out_task(1);
  const auto [X_new, Y_new] = far_out_task(2);
  const Options options{.scale_features = false, .blend = false, .inputs = Inputs::features};
  Model model(options, FarOut{0}, FarOut{1});
  model.fit(X, Y);
  HashCRBM<float> alone(options);
  alone.fit(X, Y);
  CHECK(error_rate(model.predict(X_new), Y_new) < 0.01);
  CHECK(error_rate(alone.predict(X_new), Y_new) > 0.15);
  CHECK(std::ranges::count(model.report().trials, "part 2", &TrialReport::label_model) == 1);

  CHECK(support::round_trip<Model>(model).predict_proba(X_new) == model.predict_proba(X_new));
  CHECK_THROWS_WITH(support::round_trip<HashCRBM<float>>(model),
                    contains("label model of your own"));
  CHECK_THROWS_WITH(support::round_trip<Model>(alone),
                    contains("of your own is 0") && contains("as 2"));
}

TEST_CASE("with no rows to calibrate on, a further label model changes nothing") {
  const auto [X, Y] = support::sign_task(20, 3, 3);
  HashCRBM<float, Dynamic, FarOut, LabelTree<float>> both;
  HashCRBM<float> alone;
  both.fit(X, Y);
  alone.fit(X, Y);
  CHECK(both.predict_proba(X).isApprox(alone.predict_proba(X)));
}

TEST_CASE("a label is predicted even if the first label model does not list it") {
  const auto [X, Y] = far_out_task(1);
  HashCRBM<float, Dynamic, FarOut, FarOut> model({.scale_features = false}, FarOut{0}, FarOut{1});
  model.fit(X, Y.leftCols(2));
  const auto [X_new, Y_new] = far_out_task(2);
  CHECK(model.predict(X_new) == Y_new.leftCols(2));
}

TEST_CASE("a label model is given the seed, the workers, the held-out rows and the blocks") {
  std::vector<std::vector<Value>> rows;
  rows.reserve(100);
  for (int i = 0; i < 100; ++i) {
    rows.push_back({std::array{"red", "green", "blue"}.at(to_size(i % 3)), std::sin(i), i % 2});
  }
  const Spy spy;
  HashCRBM<float, Dynamic, Spy> model({.seed = 5, .threads = 2}, spy);
  const Dataset data = make_dataset(make_table({"colour", "size", "odd"}, rows), LastColumns{1});
  model.fit(data);
  REQUIRE(spy.seen->size() == 6);
  std::size_t held_out = 0;
  for (Seen fit : *spy.seen) {
    CHECK((fit.seed == 5 && fit.threads == 2));
    CHECK(fit.blocks ==
          std::vector<Block>{{BlockKind::numbers, 0, 1}, {BlockKind::categories, 1, 3}});
    held_out += fit.held_out.size();
    fit.rows.insert(fit.rows.end(), fit.held_out.begin(), fit.held_out.end());
    CHECK_THAT(fit.rows, UnorderedEquals(first_ids(100)));
  }
  CHECK(held_out == 100);
}

TEST_CASE(
    "a label model is kept only if it adds to the others, and the report says what it added") {
  Random random(1);
  const Matrix<double> X = support::random_matrix(1500, 8, random);
  const auto fit = [&](const Vector<double>& log_odds) {
    const Vector<double> chances = (1 + (-log_odds.array()).exp()).inverse();
    HashCRBM<float> model;
    model.fit(X, chances.unaryExpr([&](double p) { return random.uniform() < p ? 1 : 0; }).eval());
    std::map<std::string, double> gains;
    REQUIRE(model.report().label_models.size() == 3);
    for (const auto& [name, gain, is_kept] : model.report().label_models) {
      CHECK(is_kept ==
            (std::ranges::count(model.report().trials, name, &TrialReport::label_model) > 0));
      if (is_kept) {
        gains[name] = gain;
      }
    }
    return gains;
  };
  // Log-odds of deviation 2 leave a loss of 0.46 nats, of the 0.69 that the frequency has.
  const auto linear = fit(X.rowwise().sum() / std::sqrt(2));
  REQUIRE(linear.size() == 1);
  CHECK_THAT(linear.at("tree"), WithinAbs(1 - 0.46 / 0.693, 0.05));
  CHECK(fit(20 * (X.col(1).array() * X.col(2).array()).sign()).at("tables") > 0.8);
  // Which of 40 rows is nearest has no useful threshold on any one column.
  Vector<double> by_nearest(X.rows());
  for (Index row = 0, nearest = 0; row < X.rows(); ++row) {
    (X.topRows(40).rowwise() - X.row(row)).cwiseAbs().rowwise().sum().minCoeff(&nearest);
    by_nearest(row) = nearest % 2 == 0 ? 6 : -6;
  }
  CHECK(fit(by_nearest).at("kernel") > 0.1);
}

/// Can be sketched, and notes whether it was then fitted.
struct Sketched {
  bool is_useful = false;
  std::shared_ptr<bool> was_fitted = std::make_shared<bool>(false);

  struct Tuned;
  void fit(const LabelledRows<float>& /*rows*/) {}
  [[nodiscard]] Tuned tune(std::span<const LabelledRows<float>> folds) const;

  void score(FeatureRow<float> row, Shortlist<float>& shortlist) const {
    shortlist.labels.push_back({0, std::abs(row.values[is_useful ? 0 : 1])});
  }
};

struct Sketched::Tuned {
  Sketched model;
  std::size_t folds = 0;

  [[nodiscard]] std::vector<Sketched> sketch(std::size_t count) const { return {count, model}; }
  [[nodiscard]] static std::vector<TrialReport> trials() { return {}; }
  [[nodiscard]] std::vector<Sketched> fit() const {
    *model.was_fitted = true;
    return sketch(folds);
  }
};

Sketched::Tuned Sketched::tune(std::span<const LabelledRows<float>> folds) const {
  return {*this, folds.size()};
}

TEST_CASE("a label model whose sketch adds nothing is never fitted") {
  const auto [X, Y] = far_out_task(1);
  const Sketched part{.is_useful = GENERATE(false, true)};
  HashCRBM<float, Dynamic, LabelTree<float>, Sketched> model({.inputs = Inputs::features}, part);
  model.fit(X, Y);
  CHECK(*part.was_fitted == part.is_useful);
  CHECK(model.report().label_models.back().is_kept == part.is_useful);
}

TEST_CASE("options that only the library's own parts read are refused without them") {
  using Own = HashCRBM<float, Dynamic, FarOut>;
  CHECK_THROWS_WITH(Own({.weight_decay = 1}), contains("weight_decay") && contains("LabelTree"));
  const auto [X, Y] = far_out_task(1);
  CHECK_THROWS_WITH(HashCRBM<float>({.folds = 3}).fit(X, Y, X, Y),
                    contains("folds") && contains("validation"));
}

}  // namespace label_models_test
