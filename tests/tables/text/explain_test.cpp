#include <hashcrbm/boltzmann/full_crbm.hpp>
#include <hashcrbm/model/explain.hpp>
#include <hashcrbm/model/hash_crbm.hpp>
#include <hashcrbm/tables/make_dataset.hpp>
#include <hashcrbm/tables/make_table.hpp>
#include <hashcrbm/text.hpp>
#include <string>

#include "support/catch.hpp"
#include "support/tables.hpp"

namespace explain_test {

using namespace hashcrbm;
using support::Strings;

/// Each label has the name of the one word or column that decides it.
Table planted(std::size_t count, std::uint64_t seed) {
  Random random(seed);
  std::vector<std::vector<Value>> rows;
  while (rows.size() < count) {
    const bool has_word = random.below(3) == 0;
    Strings words{has_word ? "Saffron" : "rice"};
    while (words.size() < 6) {
      words.push_back("w" + std::to_string(random.below(30)));
    }
    random.shuffle(words);
    std::string text;
    for (const std::string& word : words) {
      text += word + ' ';
    }
    const double size = random.centred();
    const bool is_red = random.below(5) < 3;  // It is the commonest, and so has no feature.
    const bool is_member = random.below(3) < 2;
    rows.push_back({text, size,
                    is_red                 ? "red"
                    : random.below(2) == 0 ? "blue"
                                           : "green",
                    is_member, random.centred(), has_word, size > 0.5, is_red, is_member});
  }
  return make_table(
      {"note", "size", "colour", "member", "noise", "y saffron", "y size", "y colour", "y member"},
      rows);
}

void check_planted(auto model) {
  model.fit(make_dataset(planted(500, 1), LastColumns{4}));
  std::vector<double> first(4);
  std::vector<double> all(4);
  for (const auto& [row, label, probability, inputs] :
       explain(model, planted(60, 2), {.inputs = 3})) {
    REQUIRE((inputs.size() == 3 && inputs[0].effect >= inputs[1].effect &&
             inputs[1].effect >= inputs[2].effect));
    if (probability < 0.75) {
      continue;  // At the boundary, a weak model really is tipped by noise.
    }
    first[label] += "y " + inputs[0].input == model.schema()->label_names()[label]
                        ? 1
                        : 0;  // NOLINT(*-optional-access)
    ++all[label];
  }
  for (std::size_t label = 0; label < all.size(); ++label) {
    CAPTURE(label, first, all);
    CHECK((all[label] > 10 && first[label] >= 0.95 * all[label]));
  }
}

TEST_CASE("the planted word or column comes first, for every kind of model") {
  check_planted(HashCRBM<float>());
  check_planted(HashCRBM<float>({.tune = false, .open = false}));
  check_planted(FullCRBM<float>({.learning_rate = 0.01, .dropout = 0, .max_epochs = 40}));
}

TEST_CASE("a column's effect is the probability less its mean over the column's quantiles") {
  std::vector<std::vector<Value>> rows;
  Random random(1);
  for (int row = 0; row <= 100; ++row) {
    rows.push_back({row + 0.5, random.centred(), row + 20 * random.centred() > 50});
  }
  HashCRBM<double> model({.tune = false});
  const Dataset data = make_dataset(make_table({"x", "z", "y"}, rows), LastColumns{1});
  model.fit(data);
  const Matrix<double> p = model.predict_proba(
      Matrix<double>{{95, 1}, {10.5, 1}, {30.5, 1}, {50.5, 1}, {70.5, 1}, {90.5, 1}});
  const auto found = explain(model, make_table({"z", "x"}, {{1, 2}, {1, 95}}), {.inputs = 1});
  REQUIRE((found.size() == 1 && found[0].row == 1 && found[0].inputs.at(0).input == "x"));
  CHECK(found[0].probability == p(0, 0));
  CHECK_THAT(found[0].inputs[0].effect, WithinAbs(p(0, 0) - p.bottomRows(5).mean(), 1e-12));
}

}  // namespace explain_test
