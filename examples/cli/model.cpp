#include "model.hpp"

#include <hashcrbm/instances.hpp>
#include <hashcrbm/model/model_file.hpp>

#include "io/file_arguments.hpp"
#include "make_model.hpp"

namespace hashcrbm::cli {
namespace {

/// Loads whichever kind the file holds.
struct EitherModel {
  Model model;

  template <Archive A>
  static void fields(auto& self, A& archive) {
    if constexpr (A::loading) {
      if (archive.upcoming_name() == "FullCRBM") {
        self.model = FullModel{};
      }
    }
    std::visit([&](auto& held) { archive(held); }, self.model);
  }
};

}  // namespace

void fit_model(Model& model, const Dataset& data, const ProgressCallback& on_progress) {
  std::visit([&](auto& held) { held.fit(data, on_progress); }, model);
}

void save_model(const Model& model, const std::filesystem::path& path) {
  io::Output output(path);
  try {
    std::visit([&](const auto& held) { save(held, output.stream()); }, model);
  } catch (const FileError&) {
    output.check();  // Its message has the file's name and the cause.
    throw;
  }
  output.commit();
}

Model load_any_model(InputFile& file) {
  file.beginning();  // A file that cannot be read says so in its own words.
  try {
    Model model = load<EitherModel>(file.stream()).model;
    if (file.stream().peek() != std::istream::traits_type::eof()) {
      throw FileError("the model is damaged: bytes follow its end");
    }
    return model;
  } catch (const Error& error) {
    throw FileError(file.name() + ": " + error.what());
  }
}

Model load_model(const std::filesystem::path& path, int threads) {
  check_options(Options{.threads = threads});
  InputFile file = io::open_input(path);
  Model model = load_any_model(file);
  std::visit([&](auto& held) { held.set_threads(threads); }, model);
  return model;
}

const Schema& schema_of(const Model& model) {
  const auto& schema =
      std::visit([](const auto& held) -> const auto& { return held.schema(); }, model);
  if (!schema) {
    throw FileError("the model was fitted on matrices, so it has no column names to match");
  }
  return *schema;
}

void for_each_posterior(const HashModel& model, const Features<double>& X,
                        const std::optional<Labels>& known, const PosteriorVisitor& visit) {
  if (known) {
    model.for_each_posterior(X, *known, visit);
  } else {
    model.for_each_posterior(X, visit);
  }
}

LabelMatrix predict_labels(const FullModel& model, const Features<double>& X, Decision decision) {
  return model.predict(X, decision);
}

Matrix<float> predict_probabilities(const FullModel& model, const Features<double>& X) {
  return model.predict_proba(X);
}

Evaluation cross_validate_model(const Model& model, const Table& table,
                                const LabelSelection& labels, const FoldOptions& folds,
                                const ProgressCallback& on_progress) {
  return std::visit(
      [&](const auto& held) { return cross_validate(held, table, labels, folds, on_progress); },
      model);
}

Evaluation evaluate_model(const Model& model, const Dataset& data) {
  return std::visit([&](const auto& held) { return evaluate(held, data.X, data.Y); }, model);
}

}  // namespace hashcrbm::cli
