#include <cmath>
#include <hashcrbm/model/hash_crbm.hpp>
#include <hashcrbm/model/tagger.hpp>
#include <hashcrbm/text.hpp>
#include <map>
#include <sstream>
#include <string>

#include "support/arff_text.hpp"
#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/tables.hpp"

namespace text_test {

using namespace hashcrbm;
using support::cells_by;
using support::kind_of;
using support::round_of;
using support::Rows;
using support::rows_of;
using support::Strings;
using support::with_column;

Rows encoded(const Strings& training, const Strings& later,
             const ColumnOptions& options = {.text = {"x"}, .ignore = {"z"}}) {
  return rows_of(encode_features(
      with_column("x", later), infer_schema(with_column("x", training), LastColumns{1}, options)));
}

std::string pick(const Strings& choices, Random& random) {
  return choices[random.below(choices.size())];
}

/// The terms of a text of blank-separated lower-case words, spelled out, by kind.
std::array<std::map<std::string, double>, 4> spelled_terms(const std::string& text) {
  std::array<std::map<std::string, double>, 4> terms;
  std::istringstream in(text);
  std::string previous;
  int position = 0;
  for (std::string word; in >> word; previous = word + ' ') {
    ++terms[0][word];
    ++terms[1][word.substr(0, 5)];
    if (!previous.empty()) {
      ++terms[2][previous + word];
    }
    if (position++ < 10) {
      ++terms[3][word];
    }
  }
  return terms;
}

TEST_CASE("a text's features are the manual's tf-idf of its words, stems, pairs and opening") {
  const Strings words{"bake", "baker", "bakery", "bakeries", "a", "bread", "of", "rye"};
  Random random(1);
  const Strings texts = cells_by(12, [&](int row) {
    std::string text = pick(words, random);
    for (int more = 0; more < 1 + 2 * row; ++more) {
      text += ' ' + pick(words, random);
    }
    return text;
  });
  const std::array<double, 4> lengths{1, 1, 0.7, 0.7};
  for (std::size_t row = 0; std::vector<double> features : encoded(texts, texts)) {
    std::vector<double> expected;
    const auto terms = spelled_terms(texts[row++]);
    for (std::size_t kind = 0; kind < terms.size(); ++kind) {
      Eigen::VectorXd block(terms[kind].size());
      for (Index i = 0; const auto& entry : terms[kind]) {
        const auto holders =
            std::count_if(texts.begin(), texts.end(), [&](const std::string& text) {
              return spelled_terms(text)[kind].contains(entry.first);
            });
        block(i++) =
            (1 + std::log(entry.second)) * (1 + std::log(13.0 / static_cast<double>(1 + holders)));
      }
      block *= lengths[kind] / block.norm() / std::sqrt(2.98);
      expected.insert(expected.end(), block.begin(), block.end());
    }
    std::erase(features, 0.0);
    std::sort(features.begin(), features.end());
    std::sort(expected.begin(), expected.end());
    REQUIRE(features.size() == expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i) {
      CHECK(std::abs(features[i] - expected[i]) < 1e-6);
    }
  }
}

TEST_CASE("a term's hash is that of the saved models") {
  detail::TermReader reader;
  REQUIRE(reader.read("Crème"));
  CHECK(reader.terms() ==
        std::vector<std::uint64_t>{0x57C454DF59A2D018U, 0xE23957E9E21EC87DU, 0x5A3C0FA382491133U});
}

TEST_CASE("case, Unicode form and blanks do not change a text or a category") {
  const Strings training{"Café große Straße", "ΟΔΟΣ 12", "tea"};
  const Strings later{" CAFE\u0301\tGROSSE\n stra\u00ADße", "οδος\u00A0１２", "ＴＥＡ"};
  CHECK(encoded(training, later) == encoded(training, training));

  const ColumnOptions category{.nominal = {"x"}, .ignore = {"z"}};
  CHECK(encoded({"Zürich", "ZU\u0308RICH", "Genève", "Bern"}, {"zürich", "GENÈVE"}, category) ==
        Rows{{1, 0, 0}, {0, 1, 0}});
  CHECK(infer_schema(with_column("tags", {"café|thé", "cafe\u0301", "café"}), FirstColumns{1})
            .label_names() == Strings{"café", "thé"});
}

TEST_CASE("text that is not UTF-8 is refused at its place") {
  CHECK_THROWS_WITH(encoded({"good text", "caf\xE9 au lait"}, {"fine", "caf\xE9"}),
                    contains("line 2") && contains("UTF-8"));
}

TEST_CASE("text is told from categories and lists") {
  CHECK(kind_of(round_of({"how do I bake bread, really", "what goes well with rye"})) == "text");
  CHECK(kind_of(cells_by(40, [](int i) { return "blue thing" + std::to_string(i); })) == "text");
  CHECK(kind_of(round_of({"パンの焼き方を教えてください", "ライ麦に合うものは何ですか"})) ==
        "text");
  CHECK(kind_of(round_of({"New York", "Los Angeles", "San Jose"})) == "category");
  CHECK(kind_of(round_of({"東京都", "大阪府"})) == "category");
}

TEST_CASE("a vocabulary keeps the commonest terms up to its limit") {
  const std::vector<std::string_view> texts{"a b", "a c", "a", "b"};
  const Vocabulary kept = detail::learn_vocabulary(texts, 3);
  detail::TermReader reader;
  reader.read("a");
  CHECK(kept.size() == 3);
  for (const std::uint64_t term : reader.terms()) {
    CHECK(kept.find(term));
  }
}

TEST_CASE("a saved model tags new sentences by name, with or without blanks between words") {
  const auto [gap, fillers, cat, rain] =
      GENERATE(table<std::string, Strings, std::string, std::string>({
          {" ", {"we", "saw", "the", "old", "town", "today"}, "kitten", "downpour"},
          {" ", {"мы", "видели", "старый", "город", "сегодня"}, "котёнок", "ливень"},
          {"", {"我们", "今天", "看到", "古老", "城市"}, "小猫", "大雨"},
          {"", {"เรา", "เห็น", "เมือง", "เก่า", "วันนี้"}, "ลูกแมว", "ฝนตก"},
      }));
  Random random(2);
  const auto sentence = [&](const Strings& topics) {
    Strings words = topics;
    while (words.size() < 7) {
      words.push_back(pick(fillers, random));
    }
    random.shuffle(words);
    std::string text;
    for (const std::string& word : words) {
      text += word + gap;
    }
    return text;
  };
  const std::vector<Strings> topics{{}, {cat}, {rain}, {cat, rain}};
  const Strings lists{"[]", "pets", "weather", "pets|weather"};
  std::vector<std::vector<Value>> rows;
  rows.reserve(120);
  for (std::size_t row = 0; row < 120; ++row) {
    rows.push_back({row, sentence(topics[row % 4]), lists[row % 4]});
  }
  HashCRBM<float> model({.tune = false});
  model.fit(make_dataset(make_table({"id", "text", "tags"}, rows), LastColumns{1}));
  CHECK(model.decision() == Decision::f1);

  Tagger tagger(support::round_trip<HashCRBM<float>>(model));
  CHECK(tagger.tags({sentence({rain, cat})}) == Strings{"pets", "weather"});
  CHECK(tagger.tags({sentence({})}).empty());
  CHECK(tagger.top_tags({sentence({rain})}, 1).at(0).name == "weather");
  CHECK_THROWS_WITH(tagger.tags({"one", "two"}), contains("2 values, but needs 1"));
}

/// A column of every kind, a second text, and the tags.
std::vector<Value> mixed_row(Random& random, bool is_later) {
  const auto cell = [&](Strings usual, const Strings& odd) {
    usual.insert(usual.end(), odd.begin(), is_later ? odd.end() : odd.begin());
    return pick(usual, random);
  };
  const Strings words{"rye", "bread", "tea", "green", "hot", "with"};
  const auto text = [&] {
    return pick(words, random) + " and " + pick(words, random) + " or " + pick(words, random);
  };
  return {cell({"1.5", "-2", "40"}, {"NA", "0,5", "1e3"}),
          cell({"3.1", "3.10", "beta", "rc", "dev", "next", "old"}, {"3.100", "BETA", "7", ""}),
          cell({"yes", "no"}, {"1", "ja", ""}),
          cell({"a|b", "b|c", "a|c", "c"}, {"['a']", "d"}),
          cell({"25/12/2023", "01/02/2024", "30/06/2024"}, {"03/04/2024", "2024-05-06", ""}),
          text(),
          cell({text()}, {"", "12"}),
          pick({"p", "q", "p|q"}, random)};
}

TEST_CASE("a row's prediction is the same alone, in any batch, and beside any unused column") {
  const Strings names{"size", "version", "ok", "parts", "day", "title", "body", "tags"};
  Random random(3);
  std::vector<std::vector<Value>> rows(150);
  std::generate(rows.begin(), rows.end(), [&] { return mixed_row(random, false); });
  HashCRBM<float> model({.tune = false});
  const Dataset data = make_dataset(make_table(names, rows), LastColumns{1});
  model.fit(data);
  REQUIRE(data.schema.inputs().size() == 7);
  RowEncoder encode(data.schema, names);
  auto predictor = model.row_predictor();

  for (int trial = 0; trial < 40; ++trial) {
    rows.resize(1 + random.below(6));
    std::generate(rows.begin(), rows.end(), [&] { return mixed_row(random, true); });
    Strings wider_names = names;
    wider_names.insert(wider_names.begin(), "unused");
    auto wider = rows;
    for (std::vector<Value>& row : wider) {
      row.insert(row.begin(), pick({"12,45", "2.500", "word", "", "01/02/2024"}, random));
    }
    const Matrix<float> batch =
        model.predict_proba(encode_features(make_table(wider_names, wider), data.schema));
    for (Index i = 0; const std::vector<Value>& row : rows) {
      const Matrix<float> alone =
          model.predict_proba(encode_features(make_table(names, {row}), data.schema));
      const std::span<const float> reused = predictor.predict_proba(encode(row));
      CHECK(alone == batch.row(i++));
      CHECK(std::equal(reused.begin(), reused.end(), alone.data()));
    }
  }
}

}  // namespace text_test
