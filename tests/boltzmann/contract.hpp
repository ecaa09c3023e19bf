#pragma once

#include <hashcrbm/boltzmann/sampling_options.hpp>
#include <hashcrbm/fitting/progress.hpp>
#include <limits>
#include <string>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace contract {

using namespace hashcrbm;

inline Control cancel(const Progress& now) {
  return now.epoch < 2 ? Control::proceed : Control::cancel;
}

/// What every model promises. `make(options)` gives a model, `fit(model, X, on_progress)` fits it
/// to numbers from 0 to 1, and `use(model, X)` gives a matrix that depends on what it learned.
void check_contract(auto make, auto fit, auto use) {
  Random random(3);
  const Matrix<double> X = support::random_matrix(300, 5, random, 0.5).cwiseAbs();
  SamplingOptions options{.trainer = GENERATE(Trainer::cd, Trainer::pcd, Trainer::percloss),
                          .hidden_units = 6,
                          .batch_size = 200,
                          .max_epochs = 3,
                          .threads = 1};
  auto model = make(options);
  using Fitted = decltype(model);
  CHECK_THROWS_WITH(use(model, X), contains("not been fitted"));
  CHECK_THROWS_WITH(support::saved_bytes(model), contains("not been fitted"));
  fit(model, X, {});
  const std::string bytes = support::saved_bytes(model);

  const auto loaded = support::from_bytes<Fitted>(bytes);
  CHECK(support::same_bytes(loaded, model));
  CHECK((use(loaded, X) == use(model, X)));
  CHECK_THROWS_AS(support::from_bytes<Fitted>(bytes.substr(0, bytes.size() / 2)), FileError);

  options.threads = 3;
  auto threaded = make(options);
  fit(threaded, X, {});
  CHECK(support::same_bytes(threaded, model));

  options.seed = 1;
  auto reseeded = make(options);
  fit(reseeded, X, {});
  CHECK((use(reseeded, X) != use(model, X)));

  Matrix<double> with_nan = X;
  with_nan(7, 1) = std::numeric_limits<double>::quiet_NaN();
  CHECK_THROWS_WITH(fit(model, with_nan, {}), contains("row 7, column 1"));
  CHECK_THROWS_WITH(fit(model, X.topRows(0), {}), contains("no rows"));
  CHECK_THROWS_WITH(fit(model, X.leftCols(0), {}), contains("no columns"));
  CHECK_THROWS_AS(fit(model, X.leftCols(3), cancel), Cancelled);
  CHECK_THROWS_WITH(use(model, X.leftCols(4)), contains("4 columns"));
  CHECK_THROWS_WITH(make(SamplingOptions{.steps = 0}), contains("steps"));
  CHECK((support::saved_bytes(model) == bytes));
}

}  // namespace contract
