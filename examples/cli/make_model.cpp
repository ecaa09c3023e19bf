#include "make_model.hpp"

namespace hashcrbm::cli {
namespace {

constexpr const char* only_open_on_ranks =
    "only the open model, the default, trains on several ranks";

/// `options` with the flags that were given. `methods` are those that take any other flag.
template <class AnyOptions>
AnyOptions with_flags(AnyOptions options, const OptionFlags& flags, const std::string& methods) {
  auto unused = flags.given;
  AnyOptions::for_each(options, [&]<class Field>(const OptionInfo& info, Field& field) {
    if (const auto flag = unused.extract(info.name)) {
      field = std::any_cast<ValueOf<Field>>(flag.mapped());
    }
  });
  if (!unused.empty()) {
    throw UsageError(flag_of(unused.begin()->first) + " is for --method " + methods);
  }
  return options;
}

HashModel make_hash_model(const OptionFlags& flags) {
  Options options =
      with_flags(flags.paper ? Options::paper() : Options{}, flags, "cd, pcd or percloss");
  if (flags.cluster != nullptr && !options.open) {
    throw UsageError(only_open_on_ranks);
  }
  options.cluster = flags.cluster;
  // The library cannot tell a flag that repeats the default from no flag.
  options.for_each_idle([&](const std::string& name, auto member, const std::string& need) {
    if (flags.given.contains(name)) {
      throw UsageError(flag_of(name) + " needs " + need);
    }
    if (flags.paper && Options::paper().*member != Options{}.*member) {
      throw UsageError("--paper needs " + need);
    }
  });
  check_options(options);
  return HashModel(options);
}

FullModel make_full_model(const OptionFlags& flags) {
  if (flags.cluster != nullptr) {
    throw UsageError(only_open_on_ranks);
  }
  if (flags.paper) {
    throw UsageError("--paper is for --method hash");
  }
  const SamplingOptions options =
      with_flags(SamplingOptions{.trainer = flags.trainer}, flags, "hash");
  check_options(options);
  return FullModel(options);
}

}  // namespace

DecisionRule rule_of(const RuleFlags& flags) {
  try {
    return flags.threshold  ? DecisionRule(Threshold{*flags.threshold})
           : flags.decision ? DecisionRule(*flags.decision)
                            : DecisionRule();
  } catch (const InvalidInput& error) {
    throw UsageError(error.what());
  }
}

Model make_model(const OptionFlags& flags) {
  return flags.trainer ? Model(make_full_model(flags)) : Model(make_hash_model(flags));
}

}  // namespace hashcrbm::cli
