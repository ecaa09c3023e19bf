// Recommends items. The inputs are a user's features, the labels are items, and the items that the
// user already has are known labels: "these are set, which others?"
#include <algorithm>
#include <hashcrbm/hashcrbm.hpp>
#include <iomanip>
#include <iostream>

namespace {

using hashcrbm::Index;
using hashcrbm::LabelMatrix;

constexpr Index hobbies = 6;
constexpr Index items_per_hobby = 4;
constexpr Index items = hobbies * items_per_hobby;

struct Users {
  Eigen::MatrixXf features;
  LabelMatrix owned;
};

// A user has one hobby and most of its items. The features only hint at which.
Users generate(Index count, hashcrbm::Random& random) {
  Users users{Eigen::MatrixXf(count, hobbies), LabelMatrix(count, items)};
  for (Index user = 0; user < count; ++user) {
    const auto hobby = static_cast<Index>(random.below(hobbies));
    for (Index feature = 0; feature < hobbies; ++feature) {
      users.features(user, feature) =
          static_cast<float>(random.centred() + (feature == hobby ? 1 : 0));
    }
    for (Index item = 0; item < items; ++item) {
      users.owned(user, item) =
          random.uniform() < (item / items_per_hobby == hobby ? 0.7 : 0.01) ? 1 : 0;
    }
  }
  return users;
}

// One item of each user who has any.
LabelMatrix one_item_each(const LabelMatrix& owned) {
  LabelMatrix one = LabelMatrix::Zero(owned.rows(), items);
  for (Index user = 0; user < owned.rows(); ++user) {
    Index item = 0;
    const int has_any = owned.row(user).maxCoeff(&item);
    one(user, item) = has_any;
  }
  return one;
}

// How often the most probable of the other items is one that the user does have, in per cent.
double hit_rate(hashcrbm::Matrix<float> p, const LabelMatrix& known, const LabelMatrix& owned) {
  p -= known.cast<float>();
  double hits = 0;
  for (Index user = 0; user < p.rows(); ++user) {
    Index item = 0;
    p.row(user).maxCoeff(&item);
    hits += owned(user, item) - known(user, item);
  }
  return 100 * hits / static_cast<double>(p.rows());
}

}  // namespace

int main() {
  hashcrbm::Random random(1);
  const Users training = generate(1000, random);
  const Users test = generate(1000, random);
  const LabelMatrix known = one_item_each(test.owned);

  hashcrbm::HashCRBM<float, 7> model;
  model.fit(training.features, training.owned);
  const auto from_features = model.predict_proba(test.features);
  const auto given_an_item = model.predict_proba(test.features, hashcrbm::Labels::at_least(known));

  std::cout << std::fixed << std::setprecision(1)
            << "Generated users. The top recommendation is an item that the user has:\n"
            << "  from the features alone   " << hit_rate(from_features, known, test.owned) << "%\n"
            << "  given one of their items  " << hit_rate(given_an_item, known, test.owned)
            << "%\n";
}
