#include "model.hpp"

#include "io/file_arguments.hpp"
#include "make_model.hpp"

namespace hashcrbm::cli {

void fit_model(Model& model, const Dataset& data, const std::optional<Dataset>& validation,
               const ProgressCallback& on_progress) {
  if (!validation) {
    std::visit([&](auto& held) { held.fit(data, on_progress); }, model);
  } else if (auto* const held = std::get_if<HashModel>(&model)) {
    held->fit(data, *validation, on_progress);
  } else {
    throw UsageError("--validation is for --method hash");
  }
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

ModelFile read_model_file(InputFile& file) {
  file.beginning();  // A file that cannot be read says so in its own words.
  return {file.stream(), file.name()};
}

Model load_any_model(const ModelFile& file) {
  return file.kind() == "FullCRBM" ? Model(file.load<FullModel>()) : file.load<HashModel>();
}

Model load_model(const std::filesystem::path& path, int threads) {
  check_options(Options{.threads = threads});
  InputFile file = io::open_input(path);
  Model model = load_any_model(read_model_file(file));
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

Evaluation cross_validate_model(const Model& model, const Table& table,
                                const LabelSelection& labels, const ColumnOptions& columns,
                                const FoldOptions& folds, const ProgressCallback& on_progress) {
  return std::visit(
      [&](const auto& held) {
        return cross_validate(held, table, labels, columns, folds, on_progress);
      },
      model);
}

Evaluation evaluate_model(const Model& model, const Dataset& data,
                          const EvaluationOptions& options) {
  return std::visit([&](const auto& held) { return evaluate(held, data.X, data.Y, options); },
                    model);
}

}  // namespace hashcrbm::cli
