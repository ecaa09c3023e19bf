#include "model.hpp"

#include <hashcrbm/instances.hpp>
#include <hashcrbm/model/model_file.hpp>

#include "options.hpp"

namespace hashcrbm::cli {

Model fit_model(const Dataset& data, const Options& options, const ProgressCallback& on_progress) {
  Model model(options);
  model.fit(data, on_progress);
  return model;
}

void save_model(const Model& model, const std::filesystem::path& path) { save(model, path); }

Model load_any_model(const std::filesystem::path& path) { return load<Model>(path); }

Model load_model(const std::filesystem::path& path, int threads) {
  check_options({.threads = threads});
  Model model = load_any_model(path);
  if (!model.schema()) {
    throw FileError(path.string() +
                    ": the model was fitted on matrices, so it has no column names to match");
  }
  model.set_threads(threads);
  return model;
}

void for_each_posterior(const Model& model, const Features<double>& X,
                        const std::optional<Labels>& known, const PosteriorVisitor& visit) {
  if (known) {
    model.for_each_posterior(X, *known, visit);
  } else {
    model.for_each_posterior(X, visit);
  }
}

Evaluation cross_validate_model(const Table& table, const LabelSelection& labels,
                                const Options& options, const FoldOptions& folds,
                                const ProgressCallback& on_progress) {
  return cross_validate(Model(options), table, labels, folds, on_progress);
}

Evaluation evaluate_model(const Model& model, const Dataset& data) {
  return evaluate(model, data.X, data.Y);
}

}  // namespace hashcrbm::cli
