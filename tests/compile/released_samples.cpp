// The C++ samples of version 0.1.0's manual, which must go on compiling. Do not edit them.

#include <hashcrbm/hashcrbm.hpp>
#include <iostream>

// What the samples use without defining it.
namespace released {

extern Eigen::MatrixXf X, X_new, X_test, V, x, scores, p;
extern Eigen::MatrixXi Y, Y_test, unknown, tags, predicted;
extern hashcrbm::HashCRBM<float> model;
extern hashcrbm::Options options;
extern bool stop_requested;

}  // namespace released

// clang-format off

// README.md
namespace released::sample_1 {
void run() {
hashcrbm::HashCRBM<float, 7> model;           // float arithmetic, 7-bit codes
model.fit(X, Y);                              // Eigen matrices, dense or sparse; rows are examples
auto labels = model.predict(X_new);           // 0 or 1 for each row and label
auto p = model.predict_proba(X_new);          // their probabilities
auto best = model.posterior(X_new.row(0), 3); // the 3 most probable label sets
hashcrbm::save(model, "tags.model");
}
}

// README.md
namespace released::sample_2 {
int main() {
  const auto model = hashcrbm::load<hashcrbm::HashCRBM<float>>("songs.model");
  const hashcrbm::Schema& columns = model.schema().value();
  const auto rows = hashcrbm::make_table({"tempo", "key"}, {{128, "minor"}, {72.5, "major"}});
  const auto p = model.predict_proba(encode_features(rows, columns));
  for (int label = 0; label < p.cols(); ++label) {
    std::cout << columns.label_names()[label] << ": " << p.col(label).transpose() << '\n';
  }
}
}

// docs/evaluation.md
namespace released::sample_3 {
void run() {
using namespace hashcrbm;

Evaluation result = evaluate(model, X_test, Y_test);
std::cout << result[Decision::joint].subset_accuracy << '\n'
          << result.ranking.precision_at(3) << '\n'
          << result.probabilities.log_loss << '\n'
          << result.per_label[0].counts.f1() << '\n';
}
}

// docs/evaluation.md
namespace released::sample_4 {
void run() {
using namespace hashcrbm;

SetMeasures sets = set_measures(Y, predicted);           // 0 and 1
RankingMeasures ranks = ranking_measures(Y, scores);     // any numbers, higher for likelier
ProbabilityMeasures odds = probability_measures(Y, p);   // from 0 to 1
}
}

// docs/evaluation.md
namespace released::sample_5 {
void run() {
using namespace hashcrbm;

Evaluation result = cross_validate(HashCRBM<float>(options), X, Y, {.folds = 10, .seed = 1});
Evaluation of_file = cross_validate(HashCRBM<float>(), read_arff("yeast.arff"), LastColumns{14});
}
}

// docs/extending.md
namespace released::sample_6 {
void run() {
using namespace hashcrbm;

HashCRBM<float, Dynamic, ShortlistRetriever<float>> learned_support;
HashCRBM<float, 32, HashtronDirectory, SoftplusScorer<float>> two_parts;
}
}

// docs/extending.md
namespace released::sample_7 {
class SomeSets {
 public:
  void fit(const hashcrbm::StoredRows<float>& rows, const hashcrbm::RetrievalOptions& options) {
    const auto count = std::min<std::size_t>(options.ball.min_candidates, rows.set_of_row.size());
    ids_.assign(rows.set_of_row.begin(), rows.set_of_row.begin() + count);
  }

  void retrieve(hashcrbm::FeatureRow<float> /*row*/, hashcrbm::IdSet& found) const {
    found.clear();
    found.insert(ids_);  // It keeps each id once.
  }

  // Needed only to save and load the model.
  static void fields(auto& self, hashcrbm::Archive auto& archive) {
    archive.expect("retriever", "SomeSets");
    archive(self.ids_);
  }

 private:
  std::vector<hashcrbm::Id> ids_;
};

static_assert(hashcrbm::Retriever<SomeSets, float>);

void train() {
  hashcrbm::HashCRBM<float, hashcrbm::Dynamic, SomeSets> model;
  model.fit(X, Y);
  hashcrbm::save(model, "some.model");
}
}

// docs/hashtron.md
namespace released::sample_8 {
void run() {
const std::vector<std::uint32_t> primes{2, 3, 5, 7}, others{1, 4, 6, 8, 9};
const hashcrbm::Hashtron is_prime = hashcrbm::learn_hashtron({primes, others});
std::cout << is_prime.classify(7);  // 1
}
}

// docs/options.md
namespace released::sample_9 {
void run() {
hashcrbm::HashCRBM<float, 7> model({.dropout = 0.3, .seed = 1});
}
}

// docs/options.md
namespace released::sample_10 {
void run() {
model.fit(X, hashcrbm::Labels::partly_known(Y, unknown));  // unknown(row, label) is 0 or 1
}
}

// docs/options.md
namespace released::sample_11 {
void run() {
// These tags are set. Which others?
auto p = model.predict_proba(X_new, hashcrbm::Labels::at_least(tags));
}
}

// docs/options.md
namespace released::sample_12 {
void run() {
auto predictor = model.row_predictor();  // one for each thread
for (const hashcrbm::Id label : predictor.predict(x)) { /* the labels that are on */ }
}
}

// docs/options.md
namespace released::sample_13 {
void run() {
model.fit(X, Y, [&](const hashcrbm::Progress& progress) {
  std::cerr << progress.fraction << '\n';
  return stop_requested ? hashcrbm::Control::cancel : hashcrbm::Control::proceed;
});
}
}

// docs/rbm.md
namespace released::sample_14 {
void run() {
hashcrbm::RBM<float> rbm({.hidden_units = 64});
rbm.fit(V);                                  // rows of 0 and 1
const auto log_z = rbm.log_partition();      // .value and .standard_error
const auto log_p = rbm.log_probability(V, log_z);
}
}

// docs/tutorial.md
namespace released::sample_15 {
int main() {
  using namespace hashcrbm;

  HashCRBM<float> model;  // Or load<HashCRBM<float>>("moods.model").
  model.fit(make_dataset(read_arff("emotions-train.arff"), LastColumns{6}));

  // The schema finds a later file's columns by name.
  const Dataset test = make_dataset(read_arff("emotions-test.arff"), model.schema().value());
  const Evaluation result = evaluate(model, test.X, test.Y);
  std::cout << "Hamming loss: " << result[Decision::marginal].hamming_loss << '\n';

  const Labels moods = model.predict(test.X, Decision::joint);
  for (const Id label : moods.on(0)) {
    std::cout << test.schema.label_names()[label] << '\n';
  }
}
}
