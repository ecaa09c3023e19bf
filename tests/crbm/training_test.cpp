#include <algorithm>
#include <cmath>
#include <hashcrbm/crbm/restricted_likelihood.hpp>
#include <hashcrbm/crbm/trainable_rbm.hpp>
#include <hashcrbm/fitting/descent/learner.hpp>
#include <vector>

#include "support/catch.hpp"
#include "support/synthetic.hpp"

namespace training_test {

using namespace hashcrbm;
using namespace hashcrbm::detail;
using support::IdVector;
using support::random_matrix;

using Rbm = ConditionalRBM<double>;
using Likelihood = RestrictedLikelihood<double>;

struct WithoutHeldOutScore {
  void shuffle(IdVector&, Random&);
  double differentiate(const Rbm&, Ids, Matrix<double>&, Matrix<double>&, ThreadPool&);
};

static_assert(Objective<Likelihood, double>);
static_assert(!Objective<Likelihood, float> && !Objective<WithoutHeldOutScore, double>);

/// Returns the ids it was made with, whatever it is fitted on.
struct FixedRetriever {
  IdVector ids;

  void fit(const StoredRows<double>&, const RetrievalOptions&) {}
  void retrieve(FeatureRow<double>, IdSet& found) const {
    found.clear();
    found.insert(ids);
  }
};

/// 37 rows to train on, which is two parts of a batch and a short one, and 8 held out.
struct Problem {
  Random random{1};
  TrainingData<double> data;
  FoldSupports fold;
  Rbm rbm;
  LabelMatrix unknown;

  /// Each row's support is its own label set and a share `breadth` of all 16.
  Problem(Storage storage, double breadth, double coupling = 1, double share_unknown = 0) {
    auto [X, Y] = support::sign_task(45, 6, 4, 1, 0.6);
    X.col(4).setZero();
    Random masks(3);
    unknown = (random_matrix(45, 4, masks, 1, share_unknown).array() != 0).cast<int>();
    Y.array() *= 1 - unknown.array();
    data = {X, Labels::partly_known(Y, unknown), support::all_subsets(4), {}};
    if (storage == Storage::sparse) {
      data.X = data.X.transposed().transposed();
    }
    for (Id row = 0; row < 45; ++row) {
      data.set_of_row.push_back(
          static_cast<Id>(Y(row, 0) + 2 * Y(row, 1) + 4 * Y(row, 2) + 8 * Y(row, 3)));
      IdVector candidates = detail::first_ids(16);
      std::erase_if(candidates, [&](Id set) {
        return set != data.set_of_row[row] && random.uniform() >= breadth;
      });
      fold.supports.push_back(candidates);
      fold.support_of_row.push_back(row);
      (row < 8 ? fold.held_out : fold.training).push_back(row);
    }
    constexpr Index hidden = 19;
    rbm = {.input_weights = random_matrix(6, hidden + 4, random),
           .bias = random_matrix(1, hidden + 4, random),
           .coupling = random_matrix(4, hidden, random, coupling)};
  }

  Likelihood objective() const { return {data, fold}; }

  /// −log p(set | row), from the free energy's formula.
  double surprise(const Rbm& weights, Id row, Id set) const {
    std::vector<double> energies;
    for (const Id candidate : fold.candidates(row)) {
      energies.push_back(weights.free_energy(data.sets[candidate], data.X.row(row)));
    }
    const double lowest = std::ranges::min(energies);
    double total = 0;
    for (const double energy : energies) {
      total += std::exp(lowest - energy);
    }
    return weights.free_energy(data.sets[set], data.X.row(row)) - lowest + std::log(total);
  }

  double loss(const Rbm& weights) const {
    double sum = 0;
    for (const Id row : fold.training) {
      // A set's id is the bit mask of its labels.
      const auto hidden = static_cast<Id>(unknown.row(row).dot(Eigen::RowVector4i(1, 2, 4, 8)));
      const double own = surprise(weights, row, data.set_of_row[row]);
      double relative = 0;
      for (const Id set : fold.candidates(row)) {
        if ((set & ~hidden) == data.set_of_row[row]) {
          relative += set == data.set_of_row[row] ? 1 : std::exp(own - surprise(weights, row, set));
        }
      }
      sum += own - std::log(relative);
    }
    return sum / static_cast<double>(fold.training.size());
  }

  /// The central difference of the loss by each number of one block of `rbm`.
  Matrix<double> finite_differences(auto& block) {
    constexpr double step = 1e-5;
    Matrix<double> slopes(block.rows(), block.cols());
    for (Index i = 0; i < block.size(); ++i) {
      const double original = block(i);
      block(i) = original + step;
      const double above = loss(rbm);
      block(i) = original - step;
      slopes(i) = (above - loss(rbm)) / (2 * step);
      block(i) = original;
    }
    return slopes;
  }

  Rbm trained(const Setting& setting, int epochs) const {
    ThreadPool pool;
    Learner learner(TrainableRBM(data.X, objective(), rbm, setting), fold.training, setting,
                    Random(2));
    for (int epoch = 0; epoch < epochs; ++epoch) {
      learner.run_epoch(pool);
    }
    return learner.model().result();
  }
};

bool all_close(const Matrix<double>& a, const Matrix<double>& b) {
  return ((a - b).array().abs() < 1e-6).all();
}

TEST_CASE("the loss and the gradient of every parameter block match finite differences") {
  const Storage storage = GENERATE(Storage::dense, Storage::sparse);
  const double breadth = GENERATE(0.3, 1.0);
  const double coupling = GENERATE(1.0, 25.0);  // The larger sends some sets down the slow path.
  const double share_unknown = GENERATE(0.0, 0.5);
  CAPTURE(storage, breadth, coupling, share_unknown);
  Problem problem(storage, breadth, coupling, share_unknown);
  Rbm& rbm = problem.rbm;
  Likelihood objective = problem.objective();
  ThreadPool pool(2);
  Backpropagation<double> backpropagate;
  Gradient<double> gradient;
  const auto differentiate = [&](Ids rows) {
    return backpropagate(objective, rbm, problem.data.X.select(rows), rows, gradient, pool);
  };
  // An earlier batch at other weights must leave no trace.
  differentiate(detail::first_ids(45));
  rbm.coupling *= -1;
  CHECK_THAT(differentiate(problem.fold.training), WithinRel(problem.loss(rbm), 1e-12));

  Matrix<double> by_input = Matrix<double>::Zero(rbm.inputs(), rbm.bias.size());
  for (Index i = 0; const Id input : gradient.inputs) {
    by_input.row(input) = gradient.input_weights.row(i++);
  }
  CHECK(gradient.inputs.size() == (storage == Storage::dense ? 6 : 5));
  CHECK(all_close(by_input, problem.finite_differences(rbm.input_weights)));
  CHECK(all_close(gradient.bias, problem.finite_differences(rbm.bias)));
  CHECK(all_close(gradient.coupling, problem.finite_differences(rbm.coupling)));
}

TEST_CASE("thinning keeps the total, and each probability on average") {
  Random random(5);
  Buffer<double> p(300);
  std::ranges::generate(p, [&] { return 8 * random.uniform() * random.uniform(); });
  softmax<double>(p);
  constexpr int offsets = 2000;
  constexpr double threshold = 1.0 / 32;
  std::vector<double> mean(p.size());
  for (int step = 0; step < offsets; ++step) {
    double total = 0;
    int visits = 0;
    detail::for_each_thinned<double>(p, threshold, (step + 0.5) / offsets,
                                     [&](std::size_t i, double w) {
                                       mean[i] += w / offsets;
                                       total += w;
                                       ++visits;
                                     });
    REQUIRE((std::abs(total - 1) < 1e-12 && visits <= 33));
  }
  CHECK((detail::as_array(mean) - detail::as_array(p)).abs().maxCoeff() < threshold / offsets);
}

TEST_CASE("a thinned gradient varies, and its mean is the exact one") {
  Problem problem(Storage::dense, 1, 1, GENERATE(0.0, 0.5));
  Likelihood objective(problem.data, problem.fold, 0.25);
  ThreadPool pool;
  Backpropagation<double> backpropagate;
  Gradient<double> gradient;
  const Ids rows = problem.fold.training;
  const Matrix<double> exact = problem.finite_differences(problem.rbm.coupling);
  Matrix<double> mean = Matrix<double>::Zero(exact.rows(), exact.cols());
  constexpr int draws = 1000;
  double loss = 0;
  for (int draw = 0; draw < draws; ++draw) {
    loss = backpropagate(objective, problem.rbm, problem.data.X.select(rows), rows, gradient, pool);
    mean += gradient.coupling / draws;
  }
  CHECK_THAT(loss, WithinRel(problem.loss(problem.rbm), 1e-12));
  CHECK((gradient.coupling - exact).norm() > 0.01);
  CHECK((mean - exact).norm() < 0.004);
}

TEST_CASE("gathering by support keeps every row, and puts most beside one of the same support") {
  Random random(6);
  FoldSupports fold;
  for (Id support = 0; support < 50; ++support) {
    fold.supports.push_back(IdVector{support});
  }
  std::generate_n(std::back_inserter(fold.support_of_row), 1000, [&] { return random.below(50); });
  IdVector rows = detail::first_ids(1000);
  fold.gather_by_support(rows, 8, random);
  CHECK_THAT(rows, UnorderedEquals(detail::first_ids(1000)));
  int runs = 1;
  for (std::size_t i = 1; i < rows.size(); ++i) {
    runs += fold.support_of_row[rows[i]] != fold.support_of_row[rows[i - 1]] ? 1 : 0;
  }
  CHECK((runs > 1000 / 9 && runs <= 1000 / 8 + 50));
}

TEST_CASE("the held-out score is the mean squared error of the known labels") {
  Problem problem(Storage::dense, 0.5, 1, GENERATE(0.0, 0.3));
  Matrix<double> error = -problem.data.Y.to_dense().topRows(8).cast<double>();
  for (const Id row : problem.fold.held_out) {
    for (const Id set : problem.fold.candidates(row)) {
      for (const Id label : problem.data.sets[set]) {
        error(row, label) += std::exp(-problem.surprise(problem.rbm, row, set));
      }
    }
  }
  ThreadPool pool;
  const auto score = [&] {
    return problem.objective().held_out_score(problem.rbm, problem.data.X, pool);
  };
  const Matrix<double> known = 1 - problem.unknown.topRows(8).cast<double>().array();
  CHECK_THAT(score().value(),
             WithinRel(error.cwiseProduct(known).squaredNorm() / known.sum(), 1e-12));
  problem.fold.held_out.clear();
  CHECK_FALSE(score().has_value());
}

TEST_CASE("a step of plain SGD is the learning rate times the gradient") {
  Problem problem(GENERATE(Storage::dense, Storage::sparse), 0.5);
  Rbm& rbm = problem.rbm;
  const Rbm after = problem.trained({.descent = Descent::sgd, .learning_rate = 0.25}, 1);
  CHECK(all_close(4 * (rbm.input_weights - after.input_weights),
                  problem.finite_differences(rbm.input_weights)));
  CHECK(all_close(4 * (rbm.bias - after.bias), problem.finite_differences(rbm.bias)));
  CHECK(all_close(4 * (rbm.coupling - after.coupling), problem.finite_differences(rbm.coupling)));
}

TEST_CASE("descent lowers the loss and weight decay shrinks the weights") {
  const Problem problem(GENERATE(Storage::dense, Storage::sparse), 1);
  Setting setting{.descent = GENERATE(Descent::adaptive, Descent::sgd),
                  .learning_rate = 0.05,
                  .dropout = GENERATE(0.0, 0.2),
                  .batch_size = 8};
  const Rbm undecayed = problem.trained(setting, 40);
  CHECK(problem.loss(undecayed) < problem.loss(problem.rbm) / 4);
  setting.weight_decay = 10;
  const Rbm decayed = problem.trained(setting, 40);
  CHECK(decayed.input_weights.norm() < undecayed.input_weights.norm() / 2);
  CHECK(decayed.coupling.norm() < undecayed.coupling.norm() / 2);
}

TrainingData<double> rows_with_own_sets() {
  const support::Task task = support::sign_task(4, 2, 2);
  const LabelMatrix Y{{0, 0}, {1, 0}, {0, 1}, {1, 1}};
  return {task.X, Y, support::all_subsets(2), {0, 1, 2, 3}};
}

TEST_CASE("a fold stores only its training rows") {
  ThreadPool pool;
  const FoldSupports fold =
      find_supports(rows_with_own_sets(), {{3, 1}, {0, 2}}, ExhaustiveRetriever{}, {}, pool);
  for (Id row = 0; row < 4; ++row) {
    CHECK(support::to_vector(fold.candidates(row)) == IdVector{1, 3});
  }
  CHECK(fold.supports.size() == 1);
}

TEST_CASE("a training row always has its own set and a held-out row is never given it") {
  ThreadPool pool;
  const FoldSupports fold =
      find_supports(rows_with_own_sets(), {{3, 1}, {0, 2}}, FixedRetriever{{1}}, {}, pool);
  CHECK(support::to_vector(fold.candidates(3)) == IdVector{1, 3});
  CHECK(support::to_vector(fold.candidates(2)) == IdVector{1});
}

TEST_CASE("a retriever that returns nothing or an unknown id is reported") {
  ThreadPool pool;
  for (const FixedRetriever& retriever : {FixedRetriever{}, FixedRetriever{{4}}}) {
    CHECK_THROWS_WITH(find_supports(rows_with_own_sets(), {{3, 1}, {0, 2}}, retriever, {}, pool),
                      contains("the retriever must return"));
  }
}

}  // namespace training_test
