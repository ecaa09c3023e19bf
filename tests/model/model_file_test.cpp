#include <filesystem>
#include <fstream>
#include <hashcrbm/hashcrbm.hpp>
#include <random>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace model_file_test {

using namespace hashcrbm;
using support::from_bytes;
using support::round_trip;
using support::same_bytes;
using support::saved_bytes;
namespace fs = std::filesystem;

using Flexible = HashCRBM<float>;
using Fixed = HashCRBM<float, 7>;
using Precise = HashCRBM<double, 70>;

static_assert(SavedModel<Fixed> && !SavedModel<Matrix<float>>);

template <class Model>
Model fitted(int code_bits = 0, double density = 1) {
  const auto [X, Y] = support::sign_task(60, 8, 5, 1, density);
  Model model({.code_bits = code_bits, .min_candidates = 4, .hidden_units = 5, .max_epochs = 2});
  model.fit(X, Y);
  return model;
}

bool predict_alike(const auto& a, const auto& b) {
  const Features<double> X(support::sign_task(50, 8, 1, 2).X);
  return a.predict_proba(X) == b.predict_proba(X) &&
         a.predict(X, Decision::f1) == b.predict(X, Decision::f1);
}

struct ScratchFolder {
  fs::path path =
      fs::temp_directory_path() / ("hashcrbm-" + std::to_string(std::random_device{}()));

  ScratchFolder() { fs::create_directory(path); }
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
};

TEMPLATE_TEST_CASE("a loaded model predicts and saves bit for bit as the original", "", Flexible,
                   Fixed, Precise) {
  const auto model = fitted<TestType>(0, GENERATE(1.0, 0.15));
  const auto loaded = round_trip<TestType>(model);
  CHECK(predict_alike(loaded, model));
  CHECK(same_bytes(loaded, model));
}

TEST_CASE("a model keeps the schema of the data set that it was last fitted on") {
  const auto [X, Y] = support::sign_task(40, 2, 1);
  Dataset data{.schema = {}, .X = X, .Y = Y};
  data.schema.add_input({.name = "sky",
                         .encoding = Encoding::one_hot,
                         .values = {"blue", "grey"},
                         .fill = {0.25, 0.75}});
  Flexible model({.hidden_units = 5, .max_epochs = 2});
  CHECK_THROWS_WITH(model.fit(data), contains("schema does not describe"));
  data.schema.add_label("rain");
  model.fit(data);

  const auto loaded = round_trip<Flexible>(model);
  REQUIRE(loaded.schema().has_value());
  CHECK(loaded.schema()->label_names() == std::vector<std::string>{"rain"});
  CHECK(same_bytes(*loaded.schema(), data.schema));
  CHECK(loaded.predict_proba(X) == model.predict_proba(X));
  model.fit(X, Y);
  CHECK_FALSE(model.schema().has_value());
}

TEST_CASE("fixed and Dynamic types load each other's models of one width") {
  const auto fixed = fitted<Fixed>();
  const auto flexible = fitted<Flexible>(7);
  CHECK(predict_alike(fixed, flexible));
  CHECK(predict_alike(round_trip<Flexible>(fixed), fixed));
  CHECK(predict_alike(round_trip<Fixed>(flexible), fixed));
}

TEST_CASE("the plain type opens a model with any of the library's retrievers") {
  const auto check = [](const auto& model) {
    CHECK(predict_alike(round_trip<Flexible>(model), model));
  };
  const auto shortlist = fitted<HashCRBM<float, Dynamic, ShortlistRetriever<float>>>();
  check(shortlist);
  check(fitted<HashCRBM<float, Dynamic, ExhaustiveRetriever>>());
  check(fitted<HashCRBM<float, 32, HashtronDirectory>>());

  // The option and the part are the same retriever.
  Options options = shortlist.options();
  options.retriever = Retrieval::shortlist;
  Flexible by_option(options);
  const auto [X, Y] = support::sign_task(60, 8, 5);
  by_option.fit(X, Y);
  CHECK(predict_alike(by_option, shortlist));
  CHECK(predict_alike(round_trip<std::remove_const_t<decltype(shortlist)>>(by_option), shortlist));
}

TEST_CASE("loading as another type says how the two differ") {
  const auto model = fitted<Flexible>(9);
  CHECK_THROWS_WITH(round_trip<Fixed>(model),
                    contains("is 9 bits") && contains("as 7 bits") && contains("Dynamic"));
  CHECK_THROWS_WITH(round_trip<Precise>(model), contains("is float") && contains("as double"));
  CHECK_THROWS_WITH(round_trip<Fixed>(model.retriever()),
                    contains("is HashRetriever") && contains("as HashCRBM"));
  CHECK_THROWS_WITH(Fixed({.code_bits = 9}), contains("the type has 7 bits"));
}

TEST_CASE("the checksum is CRC-32") {
  CHECK(detail::crc32("123456789") == 0xCBF43926U);
  CHECK(detail::crc32("The quick brown fox jumps over the lazy dog") == 0x414FA339U);
}

TEST_CASE("every cut and every changed byte of a model is refused") {
  const std::string old = support::released_bytes("version_1/hash");
  const std::string bytes = GENERATE(true, false) ? old : saved_bytes(from_bytes<Flexible>(old));
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    CAPTURE(at);
    CHECK_THROWS_AS(from_bytes<Flexible>(bytes.substr(0, at)), FileError);
    for (const char bits : {'\x01', '\x80', '\xFF'}) {
      std::string changed = bytes;
      changed[at] = static_cast<char>(changed[at] ^ bits);
      CHECK_THROWS_AS(from_bytes<Flexible>(changed), FileError);
    }
  }
  CHECK_THROWS_WITH(from_bytes<Flexible>("@relation yeast"), contains("not a hashcrbm model"));
  std::string newer = bytes;
  newer[8] = 99;
  CHECK_THROWS_WITH(from_bytes<Flexible>(newer), contains("format version 99"));
}

TEST_CASE("a damaged model with a right checksum is refused or safe to use") {
  // Small, since every byte costs a load.
  const support::Task task = support::sign_task(30, 4, 3, 1, GENERATE(1.0, 0.15));
  Flexible original({.min_candidates = 4,
                     .folds = 2,
                     .inputs = GENERATE(Inputs::features, Inputs::kernel, Inputs::tables),
                     .hidden_units = 2,
                     .max_epochs = 2});
  original.fit(task.X, task.Y);
  const std::string bytes = saved_bytes(original);
  const Features<double> X(support::sign_task(4, 4, 1).X);
  constexpr std::size_t checksum_at = 12;
  constexpr std::size_t body_at = 24;
  for (std::size_t at = body_at; at < bytes.size(); ++at) {
    CAPTURE(at);
    std::string changed = bytes;
    changed[at] = static_cast<char>(changed[at] ^ 0x81);
    ArchiveWriter checksum;
    checksum(detail::crc32(changed.substr(body_at)));
    changed.replace(checksum_at, 4, checksum.bytes());
    Flexible model;
    try {
      model = from_bytes<Flexible>(changed);
    } catch (const FileError&) {
      continue;
    }
    if (model.feature_count() != X.cols()) {
      CHECK_THROWS_AS(model.predict_proba(X), InvalidInput);
      continue;
    }
    const Matrix<float> p = model.predict_proba(X);
    REQUIRE((p.array() >= 0 && p.array() <= 1).all());
  }
}

TEST_CASE("a file is replaced whole or not at all") {
  const ScratchFolder folder;
  const fs::path path = folder.path / "tags.model";
  const auto model = fitted<Flexible>();
  save(fitted<Flexible>(9), path);
  save(model, path);
  CHECK_THROWS_WITH(save(Flexible(), path), contains("not been fitted"));
  CHECK(same_bytes(load<Flexible>(path), model));
  CHECK(std::distance(fs::directory_iterator(folder.path), {}) == 1);
}

TEST_CASE("a fault with a file names the file") {
  const ScratchFolder folder;
  const auto model = fitted<Flexible>();
  CHECK_THROWS_WITH(save(model, folder.path / "absent" / "a.model"),
                    contains("cannot write") && contains("a.model"));
  CHECK_THROWS_WITH(load<Flexible>(folder.path / "b.model"),
                    contains("cannot read") && contains("b.model"));
  CHECK_THROWS_AS(load<Flexible>(folder.path), FileError);
  std::ofstream(folder.path / "c.model", std::ios::binary) << saved_bytes(model) << '\n';
  CHECK_THROWS_WITH(load<Flexible>(folder.path / "c.model"),
                    contains("c.model") && contains("bytes follow its end"));
  std::ofstream unopened;
  CHECK_THROWS_AS(save(model, unopened), FileError);
}

}  // namespace model_file_test
