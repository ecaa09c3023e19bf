#include <set>
#include <string>

#include "model/version_1/recorded.hpp"
#include "support/catch.hpp"
#include "support/round_trip.hpp"
#include "support/synthetic.hpp"

namespace options_test {

using namespace hashcrbm;
using Model = HashCRBM<float>;

static_assert(NamedEnum<Retrieval> && !NamedEnum<int> && !NamedEnum<Storage>);

template <NamedEnum Enum>
std::string last_name(Enum last) {
  CHECK(value_names(last).size() == static_cast<std::size_t>(last) + 1);
  return value_names(last).back();
}

TEST_CASE("each value of an enumeration has a name") {
  CHECK(last_name(Decision::precision) == "precision");
  CHECK(last_name(Descent::sgd) == "sgd");
  CHECK(last_name(Inputs::tables) == "tables");
  CHECK(last_name(Ranges::min_max) == "min_max");
  CHECK(last_name(Retrieval::both) == "both");
  CHECK(last_name(Trainer::percloss) == "percloss");
  CHECK(last_name(FitWarning::Kind::too_few_predictions) == "too_few_predictions");
}

TEST_CASE("each option is declared once, with help that names no flag") {
  const auto count = []<class AnyOptions>(const AnyOptions& options) {
    std::set<std::string> names;
    AnyOptions::for_each(options, [&](const OptionInfo& info, const auto& /*field*/) {
      CHECK(names.insert(info.name).second);
      CHECK_THAT(info.help, contains(" ") && !contains("--"));
    });
    return names.size();
  };
  CHECK(count(Options{}) == 23);
  CHECK(count(SamplingOptions{}) == 14);
}

TEST_CASE("an option out of range is refused by its name") {
  CHECK_THROWS_WITH(Model({.code_bits = 300}), "code_bits must be from 0 to 256, but is 300");
  CHECK_THROWS_WITH(Model({.max_epochs = 0}), contains("from 1 to 2147483647"));
  CHECK_THROWS_WITH(Model({.dropout = NAN}), contains("dropout must be from 0 to 0.99"));
  CHECK_THROWS_WITH(Model({.inputs = static_cast<Inputs>(3)}), "inputs has no value 3");
  CHECK_THROWS_WITH(SamplingOptions{.steps = 0}.validate(), contains("steps must be from 1"));
  CHECK_NOTHROW(Model({.seed = UINT64_MAX}));
}

TEST_CASE("an option that would have no effect is refused, and can be reset") {
  auto [options, name] = GENERATE(table<Options, std::string>({
      {{.blend = false, .open = false}, "blend"},
      {{.blend = false, .retriever = Retrieval::shortlist}, "blend"},
      {{.code_bits = 8, .retriever = Retrieval::all}, "code_bits"},
      {{.radius = 2, .retriever = Retrieval::shortlist}, "radius"},
      {{.ranges = Ranges::min_max, .retriever = Retrieval::all}, "ranges"},
      {{.inputs = Inputs::kernel, .open = false}, "inputs"},
      {{.inputs = Inputs::tables, .open = false}, "inputs"},
      {{.folds = 3, .early_stopping = false, .open = false}, "folds"},
      {{.min_candidates = 9, .retriever = Retrieval::all}, "min_candidates"},
      {{.min_candidates = 0, .retriever = Retrieval::shortlist}, "min_candidates"},
  }));
  CHECK_THROWS_WITH(Model(options), StartsWith(name + " needs ") && !contains("--"));
  options.reset_idle();
  CHECK_NOTHROW(Model(options));
}

TEST_CASE("the paper's options stay valid in an open model, and with a retriever part") {
  Options options = Options::paper();
  options.open = GENERATE(false, true);
  options.early_stopping = GENERATE(false, true);
  options.max_epochs = 2;
  CHECK_NOTHROW(Model(options));
  HashCRBM<float, Dynamic, ExhaustiveRetriever> model(options);
  const auto [X, Y] = support::sign_task(60, 4, 2);
  model.fit(X, Y);
  CHECK_NOTHROW(Model(model.options()));
  CHECK(support::round_trip<Model>(model).predict(X) == model.predict(X));
}

TEST_CASE("the options of a model from an older file make a new model") {
  const std::string name =
      GENERATE("1/recorded_all", "1/recorded_kernel_vote", "2/recorded_paper",
               "2/recorded_closed_shortlist", "2/recorded_closed_idle_options");
  CHECK_NOTHROW(
      Model(support::released<version_1::Recorded<Model>>("version_" + name).model.options()));
}

}  // namespace options_test
