#include <algorithm>
#include <hashcrbm/hashcrbm.hpp>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace fit_warnings_test {

using namespace hashcrbm;
using Kind = FitWarning::Kind;
using Strings = std::vector<std::string>;

const Options quick{.tune = false, .hidden_units = 2, .max_epochs = 2};

std::vector<Kind> kinds(const HashCRBM<float>& model) {
  std::vector<Kind> all;
  for (const FitWarning& warning : model.report().warnings) {
    CHECK_THAT(warning.message, !contains("--"));
    all.push_back(warning.kind);
  }
  return all;
}

TEST_CASE("validation rows that would mislead a fit are in its report") {
  const auto [X, Y] = support::sign_task(200, 4, 3);
  const auto [X_new, Y_new] = support::sign_task(100, 4, 3, 2);
  HashCRBM<float> model(quick);
  model.fit(X, Y, X_new, Y_new);
  CHECK(kinds(model).empty());

  LabelMatrix Y_few = Y.topRows(30);
  Y_few.col(1).setZero();
  model.fit(X, Y, X.topRows(30), Y_few);
  REQUIRE(kinds(model) ==
          std::vector{Kind::few_validation_rows, Kind::unvalidated_labels, Kind::shared_inputs});
  const std::vector<FitWarning>& warnings = model.report().warnings;
  CHECK((warnings[0].count == 30 && warnings[1].names == Strings{"1"} && warnings[2].count == 30));
  CHECK(support::round_trip<HashCRBM<float>>(model).report().warnings.empty());
}

TEST_CASE("a target precision that no held-out row confirms is in the report") {
  const auto X = support::sign_task(400, 4, 2, 1).X;
  const auto noise = support::sign_task(400, 4, 2, 2).Y;
  HashCRBM<float> unchecked(
      {.max_epochs = 2, .early_stopping = false, .open = false, .precision = 0.9});
  unchecked.fit(X, noise);
  CHECK(kinds(unchecked) == std::vector{Kind::unchecked_precision});
  HashCRBM<float> unreached({.max_epochs = 2, .precision = 0.99});
  unreached.fit(X, noise);
  CHECK(kinds(unreached) == std::vector{Kind::unreached_precision});
}

TEST_CASE(
    "a target precision that too few predictions confirm is in the report, with their count") {
  const auto [X, Y] = support::sign_task(50, 2, 1);
  HashCRBM<float> model({.max_epochs = 2, .precision = 0.9});
  model.fit(X, Y);
  REQUIRE(kinds(model) == std::vector{Kind::too_few_predictions});
  const FitReport saved = support::round_trip<HashCRBM<float>>(model).report();
  CHECK(saved.held_out_predictions == model.report().warnings[0].count);
  CHECK((saved.held_out_predictions > 0U && !saved.held_out_precision));
}

TEST_CASE("tags that look alike are in the report") {
  const Table rows = make_table({"x", "tags"}, {{1.5, "Sun|sea"}, {0.5, "sun."}, {2.5, "sea"}});
  HashCRBM<float> model(quick);
  model.fit(make_dataset(rows, NamedColumns{{"tags"}}));
  REQUIRE(kinds(model) == std::vector{Kind::lookalike_tags});
  CHECK(model.report().warnings[0].names == Strings{"Sun", "sun."});
}

TEST_CASE("the groups that two tables share are found by name") {
  const Table training = make_table({"who"}, {{"Ann"}, {"Bo"}, {"?"}});
  const auto warning = [&](const Table& validation) {
    return group_warning(training, validation, {.groups = "who"});
  };
  CHECK(warning(make_table({"who"}, {{"Cy"}, {"BO"}, {"BO"}, {"?"}})).value().names ==
        Strings{"BO"});
  CHECK_FALSE(warning(make_table({"who"}, {{"Cy"}, {"?"}})));
  CHECK_FALSE(warning(make_table({"other"}, {{"Bo"}})));
}

}  // namespace fit_warnings_test
