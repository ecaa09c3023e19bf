#include <algorithm>
#include <array>
#include <cmath>
#include <hashcrbm/hashcrbm.hpp>
#include <memory>
#include <mutex>
#include <set>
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
              TunedLabelModel<KernelMachine<float>, float>);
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

TEST_CASE("the library keeps only those of its own label models that some label needs") {
  support::Task task = support::sign_task(600, 8, 2);
  const auto kept = [&] {
    HashCRBM<float> model;
    model.fit(task.X, task.Y);
    std::set<std::string> names;
    for (const TrialReport& trial : model.report().trials) {
      names.insert(trial.weight > 0 ? trial.label_model : "");
    }
    names.erase("");
    return names;
  };
  CHECK(kept() == std::set<std::string>{"tree"});
  task.Y.col(0) = (task.X.rowwise().sum().array() > 0).cast<int>();
  task.Y.col(1) = (task.X.col(1).array() * task.X.col(2).array() > 0).cast<int>();
  CHECK(kept() == std::set<std::string>{"kernel", "tree"});
}

TEST_CASE("options that only the library's own parts read are refused without them") {
  using Own = HashCRBM<float, Dynamic, FarOut>;
  CHECK_THROWS_WITH(Own({.weight_decay = 1}), contains("weight_decay") && contains("LabelTree"));
  const auto [X, Y] = far_out_task(1);
  CHECK_THROWS_WITH(HashCRBM<float>({.folds = 3}).fit(X, Y, X, Y),
                    contains("folds") && contains("validation"));
}

}  // namespace label_models_test
