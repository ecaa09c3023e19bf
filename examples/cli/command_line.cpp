#include <CLI/CLI.hpp>
#include <charconv>
#include <concepts>
#include <hashcrbm/version.hpp>
#include <iostream>

#include "commands.hpp"
#include "io/text.hpp"

namespace hashcrbm::cli {
namespace {

template <class Enum>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, std::optional<Enum>& target,
                        const Names<Enum>& names, const std::string& help) {
  const auto choose = [&target, names](const std::string& chosen) {
    target = std::ranges::find(names, chosen, &Names<Enum>::value_type::first)->second;
  };
  return app.add_option_function<std::string>(flag, choose, help)
      ->type_name("NAME")
      ->check(CLI::IsMember(names));
}

/// CLI11's own conversion reads 010 as eight, and -1 as the largest unsigned number.
template <std::integral Number, class Target>
CLI::Option* add_count(CLI::App& app, const std::string& flag, Target& target,
                       const std::string& help) {
  const auto convert = [&target, flag](const std::string& text) {
    Number number = 0;
    const char* const last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, number);
    if (error != std::errc{} || end != last) {
      throw CLI::ValidationError(flag, '"' + text + "\" is not a whole number within its range");
    }
    target = number;
  };
  return app.add_option_function<std::string>(flag, convert, help)->type_name("N");
}

void add_switch(CLI::App& app, const std::string& name, std::optional<bool>& target,
                const std::string& help) {
  app.add_flag_function(
      "--" + name + ",!--no-" + name, [&target](std::int64_t count) { target = count > 0; }, help);
}

void add_threads(CLI::App& app, auto& target) {
  add_count<int>(app, "--threads", target, "Threads to use, or 0 for one for each core");
}

CLI::Validator at_least(int low) { return CLI::Range(low, INT32_MAX).description(""); }

/// The flag may be repeated.
void add_names(CLI::App& app, const std::string& flag, std::vector<std::string>& names,
               const std::string& help) {
  const auto add = [&names, flag](const std::string& list) {
    std::ranges::copy(split_names(list, flag), std::back_inserter(names));
  };
  app.add_option_function<std::string>(flag, add, help)->type_name("COLS")->trigger_on_parse();
}

void add_column_flags(CLI::App& app, ColumnFlags& flags) {
  app.option_defaults()->group("Columns");
  app.add_option("--labels", flags.labels,
                 "A Mulan XML file, first:N, last:N, or column names with commas between")
      ->type_name("SPEC");
  add_names(app, "--text", flags.options.text, "Read these as text");
  add_names(app, "--nominal", flags.options.nominal, "Read these as categories");
  add_names(app, "--numeric", flags.options.numeric, "Read these as numbers");
  add_names(app, "--ignore", flags.options.ignore, "Leave these out");
  app.add_option_function<std::string>(
         "--tag-separator",
         [&flags](const std::string& mark) { flags.options.tag_separator = mark; },
         "What stands between the tags of a list")
      ->type_name("S")
      ->check([](const std::string& mark) { return mark.empty() ? "it is empty" : ""; });
  app.option_defaults()->group("Options");
}

void add_report_flags(CLI::App& app, ReportFlags& flags) {
  app.add_flag("--json", flags.json, "Write JSON, not a table");
  app.add_flag("--per-label", flags.per_label, "Add a line for each label to the table");
}

void add_option_flags(CLI::App& app, OptionFlags& flags) {
  add_choice(app, "--method", flags.method, method_names(),
             "HashCRBM, or a sampled model of all label sets");
  app.add_flag("--paper", flags.paper, "Start from the published method, not from the defaults");
  add_switch(app, "open", flags.open, "Predict new label sets too; without it, only stored ones");
  add_count<std::uint64_t>(app, "--seed", flags.seed, "The same seed gives the same model");
  add_threads(app, flags.threads);

  app.option_defaults()->group("Finding candidates");
  add_choice(app, "--retriever", flags.retrieval, retrieval_names(), "Where candidates come from");
  add_count<int>(app, "--bits", flags.code_bits, "Width of the hash code, or 0 to choose it");
  add_count<int>(app, "--radius", flags.radius,
                 "Bit flips that are always within the Hamming ball");
  add_count<int>(app, "--min-candidates", flags.min_candidates,
                 "About how many stored sets to score for a row");
  add_choice(app, "--ranges", flags.ranges, ranges_names(), "How the hash measures each axis");
  add_switch(app, "scale-features", flags.scale_features, "Bring the features to one scale");

  app.option_defaults()->group("Tuning");
  add_switch(app, "tune", flags.tune, "Choose among settings; without it, a single plain fit");
  // Checked here as well, because the library's message would call it folds, as cv does its own.
  add_count<int>(app, "--models", flags.folds,
                 "Models to train that each hold out a part of the rows")
      ->check(CLI::Range(1, 100));
  add_switch(app, "blend", flags.blend, "Count the votes of the nearest training rows");
  add_choice(app, "--inputs", flags.inputs, inputs_names(), "What the label tree reads");
  app.add_option("--smoothing", flags.smoothing, "How far probabilities are kept off 0 and 1");

  app.option_defaults()->group("Training");
  add_count<int>(app, "--hidden-units", flags.hidden_units, "Hidden units of the RBM");
  add_choice(app, "--descent", flags.descent, descent_names(), "The optimiser");
  app.add_option("--learning-rate", flags.learning_rate, "Size of a step");
  app.add_option("--dropout", flags.dropout, "Share of the inputs hidden in training");
  app.add_option("--weight-decay", flags.weight_decay, "Strength of the L2 penalty");
  add_count<int>(app, "--steps", flags.steps, "Gibbs steps for each update of a sampled model");
  add_count<int>(app, "--batch-size", flags.batch_size, "Rows in a step");
  add_count<int>(app, "--max-epochs", flags.max_epochs, "Most passes over the rows");
  add_switch(app, "early-stopping", flags.early_stopping, "Stop when held-out rows gain no more");
}

void define(CLI::App& app, TrainCommand& train) {
  app.add_option("DATA", train.data, "A CSV, fastText, ARFF or LIBSVM file")->required();
  app.add_option("-o,--output", train.model, "Where to save the model")
      ->type_name("MODEL")
      ->required();
  add_column_flags(app, train.columns);
  add_option_flags(app, train.flags);
}

void define(CLI::App& app, PredictCommand& predict) {
  app.add_option("MODEL", predict.model, "A model that train saved")->required();
  app.add_option("DATA", predict.data,
                 "A CSV, fastText, ARFF or LIBSVM file, with or without labels")
      ->required();
  app.add_option("-o,--output", predict.output, "Write here, not to standard output")
      ->type_name("FILE");
  CLI::Option* const decision =
      add_choice(app, "--decision", predict.decision, decision_names(),
                 "Aim at Hamming loss, subset accuracy or example F1; by default the last for a "
                 "model of tags, and else the first");
  CLI::Option* const proba =
      app.add_flag("--proba", predict.probabilities, "Write each label's probability")
          ->excludes(decision);
  CLI::Option* const tags =
      app.add_flag("--tags", predict.tags, "List each row's labels in one cell")->excludes(proba);
  const auto add_top = [&](const char* flag, std::optional<int>& count, const char* help) {
    return add_count<int>(app, flag, count, help)
        ->type_name("K")
        ->check(at_least(1))
        ->excludes(decision, proba, tags);
  };
  CLI::Option* const top =
      add_top("--top", predict.top, "Write the K most probable label sets of each row");
  add_top("--top-labels", predict.top_labels, "Write the K most probable labels of each row")
      ->excludes(top);
  add_names(app, "--keep", predict.keep, "Put these columns of DATA in front of each line");
  app.add_flag("--given", predict.given, "Keep the labels that DATA knows, and predict the others");
  add_threads(app, predict.threads);
}

void define(CLI::App& app, EvaluateCommand& evaluate) {
  app.add_option("MODEL", evaluate.model, "A model that train saved")->required();
  app.add_option("DATA", evaluate.data, "A CSV, fastText, ARFF or LIBSVM file with labels")
      ->required();
  add_report_flags(app, evaluate.report);
  add_threads(app, evaluate.threads);
}

void define(CLI::App& app, CrossValidateCommand& cv) {
  app.add_option("DATA", cv.data, "A CSV, fastText, ARFF or LIBSVM file")->required();
  add_column_flags(app, cv.columns);
  add_count<int>(app, "--folds", cv.folds, "Parts to cut the rows into; 5 by default")
      ->check(at_least(2));
  add_report_flags(app, cv.report);
  add_option_flags(app, cv.flags);
}

void define(CLI::App& app, InfoCommand& info) {
  app.add_option("FILE", info.file, "A data file or a model")->required();
  add_column_flags(app, info.columns);
  app.add_flag("--json", info.json, "Write JSON, not a table");
}

}  // namespace

Command parse_command(int argc, const char* const* argv) {
  CLI::App app("Multi-label prediction with hashed conditional RBMs.", "hashcrbm");
  app.require_subcommand(0, 1);
  app.footer("A file named - is standard input or output.");
  app.set_version_flag(
      "--version", io::concatenate("hashcrbm ", HASHCRBM_VERSION_MAJOR, '.', HASHCRBM_VERSION_MINOR,
                                   '.', HASHCRBM_VERSION_PATCH));
  std::optional<Command> chosen;
  const auto add_command = [&](const char* name, auto& command, const char* help) {
    CLI::App* const subcommand = app.add_subcommand(name, help);
    define(*subcommand, command);
    subcommand->callback([&] { chosen = command; });
  };
  TrainCommand train;
  PredictCommand predict;
  EvaluateCommand evaluate;
  CrossValidateCommand cv;
  InfoCommand info;
  add_command("train", train, "Learn a model from labelled rows");
  add_command("predict", predict, "Write the labels of new rows as CSV");
  add_command("evaluate", evaluate, "Measure a model on labelled rows");
  add_command("cv", cv, "Measure a choice of options by cross-validation");
  add_command("info", info, "Describe a data file or a model");

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return HelpCommand{app.help()};
  } catch (const CLI::CallForVersion&) {
    return HelpCommand{app.version() + '\n'};
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (!chosen) {
    throw UsageError("give a command: train, predict, evaluate, cv or info");
  }
  return *chosen;
}

void run(const HelpCommand& command) { std::cout << command.text; }

}  // namespace hashcrbm::cli
