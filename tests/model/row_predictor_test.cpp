#include <atomic>
#include <hashcrbm/hashcrbm.hpp>

#include "support/catch.hpp"
#include "support/synthetic.hpp"

// Eigen calls malloc and not operator new, so that is where allocations are counted. A sanitizer
// has a malloc of its own.
#if defined(__GLIBC__) && defined(NDEBUG)
#define HASHCRBM_COUNTS_ALLOCATIONS
static std::atomic<std::size_t> allocations = 0;  // NOLINT

// NOLINTBEGIN: these are the C library's names and types
extern "C" void* __libc_malloc(std::size_t size);
extern "C" void* malloc(std::size_t size) noexcept {
  allocations.fetch_add(1, std::memory_order_relaxed);
  return __libc_malloc(size);
}
// NOLINTEND
#endif

namespace row_predictor_test {

using namespace hashcrbm;

TEST_CASE("one row at a time gives the batch's results, and allocates nothing once warm") {
  const auto [X, Y] = support::sign_task(120, 10, 6, 1, GENERATE(1.0, 0.2));
  HashCRBM<float> model(
      {.min_candidates = 8, .hidden_units = 9, .max_epochs = 3, .open = GENERATE(true, false)});
  CHECK_THROWS_WITH(model.row_predictor(), contains("not been fitted"));
  model.fit(X, Y);
  const Eigen::SparseMatrix<double, Eigen::RowMajor> sparse = X.sparseView();
  const Matrix<float> p = model.predict_proba(X);
  const Labels labels = model.predict(X, Decision::f1);

  auto predictor = model.row_predictor();
  const auto mismatches = [&, &dense = X] {
    int count = 0;
    for (Index row = 0; row < dense.rows(); ++row) {
      count += std::ranges::equal(predictor.predict_proba(dense.row(row)), detail::row_span(p, row))
                   ? 0
                   : 1;
      count += std::ranges::equal(predictor.predict(sparse.row(row), Decision::f1), labels.on(row))
                   ? 0
                   : 1;
      count += predictor.top_labels(dense.row(row), 2).front().probability ==
                       double{p.row(row).maxCoeff()}
                   ? 0
                   : 1;
    }
    return count;
  };
#ifdef HASHCRBM_COUNTS_ALLOCATIONS
  const std::size_t cold = allocations;
  mismatches();
  const std::size_t warm = allocations;
  mismatches();
  const std::size_t after = allocations;
  CHECK(warm > cold);
  CHECK(after == warm);
#endif
  model.fit(X.leftCols(2), Y.leftCols(1));  // The predictor keeps the model that it was made from.
  CHECK(mismatches() == 0);
  const Features<double> rows(X);
  CHECK(std::ranges::equal(predictor.predict_proba(rows.row(7)), detail::row_span(p, 7)));
  const Features<double> wide(support::sign_task(1, 11, 1).X);
  CHECK_THROWS_WITH(predictor.predict(wide.row(0)), contains("wider than the 10 features"));
  CHECK_THROWS_WITH(predictor.predict(X.topRows(2)), contains("one row"));
  CHECK_THROWS_WITH(predictor.predict(X.row(0).head(3)), contains("3 columns"));
}

}  // namespace row_predictor_test
