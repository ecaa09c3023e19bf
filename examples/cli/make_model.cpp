#include "make_model.hpp"

namespace hashcrbm::cli {
namespace {

void apply(auto& option, const auto& flag) {
  if (flag) {
    const auto value = *flag;  // The option may itself be optional, or not.
    option = value;
  }
}

/// Applies the flags that every method has, and checks the result.
template <class AnyOptions>
AnyOptions completed(AnyOptions options, const OptionFlags& flags) {
  apply(options.scale_features, flags.scale_features);
  apply(options.hidden_units, flags.hidden_units);
  apply(options.learning_rate, flags.learning_rate);
  apply(options.dropout, flags.dropout);
  apply(options.weight_decay, flags.weight_decay);
  apply(options.batch_size, flags.batch_size);
  apply(options.max_epochs, flags.max_epochs);
  apply(options.early_stopping, flags.early_stopping);
  apply(options.seed, flags.seed);
  apply(options.threads, flags.threads);
  check_options(options);
  return options;
}

HashModel make_hash_model(const OptionFlags& flags) {
  if (flags.steps) {
    throw UsageError("--steps is for --method cd, pcd or percloss");
  }
  Options options = flags.paper ? Options::paper() : Options{};
  apply(options.open, flags.open);
  apply(options.code_bits, flags.code_bits);
  apply(options.radius, flags.radius);
  apply(options.min_candidates, flags.min_candidates);
  apply(options.ranges, flags.ranges);
  apply(options.tune, flags.tune);
  apply(options.folds, flags.folds);
  apply(options.blend, flags.blend);
  apply(options.inputs, flags.inputs);
  apply(options.smoothing, flags.smoothing);
  apply(options.precision, flags.precision);
  apply(options.descent, flags.descent);
  apply(options.retriever, flags.retrieval);
  options.cluster = flags.cluster;

  if (options.retriever == Retrieval::shortlist && flags.min_candidates == 0) {
    throw UsageError("--min-candidates is the length of the shortlist, and must be at least 1");
  }
  if ((options.retriever == Retrieval::shortlist || options.retriever == Retrieval::all) &&
      (flags.code_bits || flags.radius || flags.ranges || flags.paper)) {
    throw UsageError("--bits, --radius, --ranges and --paper are for --retriever hash or both");
  }
  if (!options.open && options.inputs == Inputs::kernel) {
    throw UsageError("--inputs kernel is for the open model");
  }
  return HashModel(completed(options, flags));
}

FullModel make_full_model(const OptionFlags& flags, Trainer trainer) {
  if (flags.paper || flags.open || flags.retrieval || flags.code_bits || flags.radius ||
      flags.min_candidates || flags.ranges || flags.tune || flags.folds || flags.blend ||
      flags.inputs || flags.smoothing || flags.descent || flags.precision) {
    throw UsageError(
        "--paper, --open, --descent, --precision and the flags for finding candidates and tuning "
        "are for --method hash");
  }
  return FullModel(completed(SamplingOptions{.trainer = trainer, .steps = flags.steps}, flags));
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
  if (flags.cluster != nullptr &&
      (flags.method.value_or(Method::hash) != Method::hash || !flags.open.value_or(!flags.paper))) {
    throw UsageError("only the open model, the default, trains on several ranks");
  }
  switch (flags.method.value_or(Method::hash)) {
    case Method::cd:
      return make_full_model(flags, Trainer::cd);
    case Method::pcd:
      return make_full_model(flags, Trainer::pcd);
    case Method::percloss:
      return make_full_model(flags, Trainer::percloss);
    case Method::hash:
      break;
  }
  return make_hash_model(flags);
}

}  // namespace hashcrbm::cli
